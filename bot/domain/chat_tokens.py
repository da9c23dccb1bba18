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


def clip_tokens(text: str, tokens: int) -> str:
    """Keeps the beginning and the end, where writers put what matters."""
    if estimate_tokens(text) <= tokens:
        return text
    keep = min(len(text), tokens * 4)
    while keep > 0:
        clipped = f"{text[: keep * 2 // 3]} … {text[len(text) - keep // 3 :]}"
        if (size := estimate_tokens(clipped)) <= tokens:
            return clipped
        keep = min(keep - 1, keep * tokens // size)
    return ""
