"""Takes from a prompt whatever a picture server would read as an order, not as words."""

import re

LONGEST = 8000
# With no angle bracket left, no tag can survive or form anew: <sd_cpp_extra_args>, <lora:…>,
# a tokenizer's <|im_end|>. Round and square brackets and backslashes are the syntax of weights,
# and braces that of wildcards.
_SYNTAX = re.compile(r"[<>\[\]{}\\\x00-\x09\x0b-\x1f\ud800-\udfff]")
_ASIDE = re.compile(r" ?[()]")
_LEFT_OVER = re.compile(r", (?=[,.;:!?\n])")
_EMBEDDING = re.compile(r"(?<=embedding):+", re.IGNORECASE)  # ComfyUI would open a file
_BREAK = re.compile(r"\bBREAK\b")


def plain(prompt: str) -> str:
    text = _ASIDE.sub(", ", _SYNTAX.sub(" ", prompt[:LONGEST]))
    text = _LEFT_OVER.sub("", re.sub(" +", " ", text))
    # Last, since closing a gap could have formed one of these.
    return _BREAK.sub("break", _EMBEDDING.sub(" ", text)).strip(" ,\n")
