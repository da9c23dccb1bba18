"""Quotation marks, as the world's languages pair them."""

import re

# Each opening mark, and those that may close it, the usual one first.
_CLOSERS = {
    '"': '"”',
    "“": '”"',
    "„": '“”"',
    "”": "”",
    "«": "»",
    "»": "«»",
    "‹": "›",
    "›": "‹",
    "‚": "‘’",
    "‘": "’'",
    "'": "'’",
    "「": "」",
    "『": "』",
    "｢": "｣",
    "《": "》",
    "〝": "〞〟",
    "＂": "＂",
}
OPENERS = "".join(_CLOSERS)
MARKS = "".join(sorted({*OPENERS, *"".join(_CLOSERS.values())}))
MOST_NESTED = 4

_MARK = re.compile(f"`[^`]*`|[{MARKS}]")
_WORDS_FOLLOW = re.compile(r"[*_.…¿¡(\['‘—]{0,6}[^\W_]")
_CLOSES_HIGH = re.compile("[ąęłńśźżőűășț]", re.IGNORECASE)  # Polish, Hungarian, Romanian: „so”


def closing_quotes(text: str) -> str:
    """The marks that would close what the last line of `text` leaves open."""
    line = text.rpartition("\n")[2]
    return "".join(_closer(line, at, text) for at in reversed(_open_quotes(line)))


def _open_quotes(line: str) -> list[int]:
    opened: list[int] = []
    for found in _MARK.finditer(line):
        mark, at = found[0], found.start()
        before, after = line[at - 1 : at] or " ", line[at + 1 : at + 2] or " "
        if len(mark) > 1 or (mark in "'’" and before.isalnum() and after.isalnum()):
            continue
        closed = [index for index, each in enumerate(opened) if mark in _CLOSERS[line[each]]]
        if closed:
            del opened[closed[-1] :]
        elif mark in _CLOSERS and _opens(line, at, before, after) and len(opened) < MOST_NESTED:
            opened.append(at)
    return opened


def _opens(line: str, at: int, before: str, after: str) -> bool:
    mark = line[at]
    if mark in "'‘":  # not 'em or the ‘90s
        begins = after.isupper() and not line.startswith(("Tis ", "Twas ", "Cause "), at + 1)
        return begins and not before.isalnum()
    if mark in '"”»›':  # each also closes, or stands for inches
        is_spaced = before in " *_([—–-:：，。" or before >= "\u3040"
        return is_spaced and bool(_WORDS_FOLLOW.match(line, at + 1))
    return at + 1 < len(line)


def _closer(line: str, at: int, text: str) -> str:
    mark, after = line[at], line[at + 1 : at + 2]
    if mark == "„" and "“" not in text and ("”" in text or _CLOSES_HIGH.search(text)):
        return "”"
    return (after if mark in "«‹" and after.isspace() else "") + _CLOSERS[mark][0]
