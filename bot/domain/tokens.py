import math


def estimate_tokens(text: str) -> int:
    """A slightly high guess that needs no tokenizer, since the model's own is unknown.

    English runs at about four characters a token. Other scripts cost up to a token for every
    two bytes of UTF-8.
    """
    if text.isascii():
        return math.ceil(len(text) / 3.5)
    plain = len(text.encode("ascii", "ignore"))
    return math.ceil(plain / 3.5 + (len(text.encode("utf-8", "replace")) - plain) / 2)
