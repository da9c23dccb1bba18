"""Tells `Alice: 7/10`, a row of a status block, from `Alice: I agree.`, a line written for her.

Punctuation, figures and the lines around decide in any language. A few English words help.
"""

from collections.abc import Callable, Sequence

import regex

from bot.domain.message_splitting import FENCE

LONGEST_VALUE = 160  # any more is not read
FEW_WORDS = 6

_SPEECH = regex.compile(
    r"""
      \A[\s*_]*+(?:["“„«「『] | [»‘'—–]\ ?[*_.…]*+\w | \p{Pd}\ \p{Lu} | hello
        | (?:hi|hey|yes|yeah|yep|nope|oh|ah|um+|hm+|sure|thanks|thank|please|sorry|wait|lol|what
            |why|who|how|where|when|let['’]?s|we|you)\W)
    | (?<![\w/])I['’\ ]\p{L} | [\p{L}\d][?!？！] | [¿¡] | [.*]\ ["“„«]
    """,
    regex.VERBOSE | regex.IGNORECASE,
)
# Speech or narration too, except in a block, which may well say "wary of you".
_TALK = regex.compile(r"""\b(?:my|me|us|we|you|he|she|they)\W|["“„«]""", regex.IGNORECASE)
_ASIDE = regex.compile(r"\([^()\n]*+\)?")
_GAUGE = regex.compile(
    r"""
      \d[*_]*+\ ?(?:[/／]\ ?\d|[%％](?!\ \p{L}++\ \w)) | \A\s*+[+-]\d
    | \b(?:hp|mp|sp|xp|lvl?|level)\W{0,4}\d | \d\ ?[hmsx]p\b
    | [█▓▒░■□▰▱●○★☆♥♡❤]\uFE0F?[█▓▒░■□▰▱●○★☆♥♡❤] | \ \|\ \w
    """,
    regex.VERBOSE | regex.IGNORECASE,
)
_CONDITION = regex.compile(
    r"""[^\w\n]*+(?:\w+ly\ |very\ |still\ )?
    (?: (?:wounded|injured|unharmed|poisoned|exhausted|tired|healthy|hurt|unhurt|alive|dead|asleep
          |awake|unconscious|bleeding|resting|sleeping|hungry|thirsty|sick|ill|weak|stable|critical
          |wary|neutral|friendly|hostile|nervous|angry|afraid|curious|suspicious|drunk)\b
      | (?:(?!agreed|indeed|noted|smiled|nodded|laughed|sighed|shrugged|grinned)\w{3,}ed
          |calm|happy|sad|normal)(?![\w'’]|\ (?!and\b)\p{L}) )""",
    regex.VERBOSE | regex.IGNORECASE,
)
_DESCRIPTION = regex.compile(r"\W*+(?:\w{3,}ing|at|in|on|by|near)\b", regex.IGNORECASE)
_FULL_STOP = regex.compile(r"(?<!\d|\b[Ll]vl?)[.…。।؟]|\d\.\s")
_OPENING_WORDS = regex.compile(rf"\s*+(?:\S++\s++){{{FEW_WORDS}}}(?=\S)|[^\n]{{60}}")
_ACTION = regex.compile(r"\s*+[*_](?![*_])")

_ROW = regex.compile(r"[^\w\n\"“„«「]*+\w[^:：\n\"“.!?]{0,30}[:：][*_]*+(?P<value>[^\n]*+)")
_HEADING = regex.compile(
    r"""
    (?:>\ )?(?:
      \#{1,6}\ .+ | (?:\*\*|__)[^.!?。"“]{1,60} | [\[【][^\p{Ll}][^.!?。]{0,40}[\]】]
    | [^\w"“*]{3,} | [^\w"“*\[(]*+(?:\w++|[\p{Lu}\ ]++)[^\w.!?…。！？"”」*]*+
    | (?:\w++\ ){0,3}\w++[:：] )
    """,
    regex.VERBOSE,
)
_BULLET = regex.compile(r"\s*+[-•*] ")


def is_row(
    text: str,
    start: int,
    above: Sequence[str],
    is_named: Callable[[str], object],
    *,
    in_code: bool,
    complete: bool,
) -> bool | None:
    """Whether what follows a name's label at `start` is a row's value. None: it cannot be told yet.

    The answer is the same whenever it is asked. `is_named` tells a line with someone's label.
    """
    line_end = text.find("\n", start)
    value = text[start : line_end + 1 or None][:LONGEST_VALUE]
    in_block = in_code or _is_in_block(above)
    if _is_speech(value) or (not in_block and _opens_as_prose(value)):
        return False
    if line_end < 0 and len(value) < LONGEST_VALUE:
        return None
    if _GAUGE.search(value):
        return True
    is_sentence, is_talk = _FULL_STOP.search(value), _TALK.search(value)
    if is_talk and (not in_block or (is_sentence and not in_code)):
        return False
    if _CONDITION.match(value):
        return True
    if is_sentence:
        line_above = "".join(above[-1:]).strip()
        if not in_code:
            return bool(line_above and _DESCRIPTION.match(value))
        if _DESCRIPTION.match(value) or not line_above.startswith(FENCE):
            return True
    elif value.strip(" *_\n"):
        if _ACTION.match(value):
            return False
        if in_block or any(map(str.isdigit, value)):
            return True
    return line_end >= 0 and _heads_rows(text, line_end + 1, is_named, complete=complete)


def _is_speech(value: str) -> bool:
    return bool(_SPEECH.search(_ASIDE.sub("", value)))


def _opens_as_prose(value: str) -> bool:
    """A sentence, or many words, before any figure."""
    ends = [
        found.end() for found in (_FULL_STOP.search(value), _OPENING_WORDS.match(value)) if found
    ]
    if not ends:
        return False
    opening = value[: min(ends)]
    is_listed = _CONDITION.match(opening) and not _FULL_STOP.search(opening)
    return not (_GAUGE.search(opening) or is_listed)


def _is_in_block(above: Sequence[str]) -> bool:
    """Under a heading or another row, with a blank line between or not."""
    line = next((each.strip() for each in reversed(above[-2:]) if each.strip()), "")
    line = line[:LONGEST_VALUE]
    if line.endswith(":") and _TALK.match(line):
        return False  # "She says:"
    return bool(_HEADING.fullmatch(line)) or _looks_like_row(line)


def _looks_like_row(line: str) -> bool:
    row = _ROW.match(line[:LONGEST_VALUE])
    if not row or _is_speech(value := row["value"]):
        return False
    return bool(_GAUGE.search(value) or not _FULL_STOP.search(value))


def _heads_rows(
    text: str, start: int, is_named: Callable[[str], object], *, complete: bool
) -> bool | None:
    """Whether the next line is plainly a row. Two names with a few words each may be a chat."""
    end = text.find("\n", start)
    line = text[start : end if end >= 0 else None][:LONGEST_VALUE]
    if end < 0 and not complete and len(line) < LONGEST_VALUE:
        return None
    if line.lstrip("*_ ").startswith("["):
        return False  # perhaps an echo of the prompt's notes
    if is_named(line):
        value = row["value"] if (row := _ROW.match(line)) else ""
        return _looks_like_row(line) and bool(_CONDITION.match(value) or regex.search(r"\d", value))
    return _looks_like_row(line) or bool(_BULLET.match(line) and not _is_speech(line[2:]))
