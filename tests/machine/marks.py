"""Every piece of text carries a mark of its own, so that any copy of it can be traced."""

import re


def mark(number):
    return f"zq{number}x"


def marks_in(*texts):
    return set(re.findall(r"zq\d+x", " ".join(texts)))


def text_of(request):
    return "\n\n".join(message.content for message in request.messages)
