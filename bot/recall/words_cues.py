"""Signs in a text's wording of what it tells or asks. Those that are words are English."""

import re
from datetime import UTC, datetime
from typing import NamedTuple

_SPECIFIC = re.compile(r"(?<=[a-z] )[A-Z][a-z]+|\d+")
_TIME = re.compile(
    r"\b(yesterday|today|tonight|tomorrow|last|next|ago|since|just|recently|weekend|week|month"
    r"|years?)\b",
    re.IGNORECASE,
)
_WHEN = re.compile(r"\b(when (did|do|does|is|was|were|will|are|has)|how long)\b", re.IGNORECASE)
_ACTION = re.compile(r"\*[^*]*\*")
_QUESTION_WORD = re.compile(r"(who|what|when|where|which|why|how)\b", re.IGNORECASE)
_MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July", "August"),
    *("September", "October", "November", "December"),
)
_DAY = r"(\d\d?)(?:st|nd|rd|th)?\b"
_DATE = re.compile(rf"(?:\b{_DAY} (?:of )?)?\b({'|'.join(_MONTHS)})\b(?: {_DAY})?,? ?(20\d\d)?")


class Cues(NamedTuple):
    specifics: int  # names and numbers
    asks: bool
    ends_asking: bool
    tells_time: bool


class Date(NamedTuple):
    start: float
    whole_month: bool


def of(text: str) -> Cues:
    return Cues(
        specifics=len(_SPECIFIC.findall(text)),
        asks="?" in text or "？" in text,
        ends_asking=text.rstrip('"”*_」').endswith(("?", "？")),
        tells_time=bool(_TIME.search(text)),
    )


def question_in(text: str) -> str:
    """What is said, less its *actions*, if that is a question."""
    said = _ACTION.sub(" ", text).strip()
    return said if said.endswith(("?", "？")) or _QUESTION_WORD.match(said) else ""


def asks_when(text: str) -> bool:
    return bool(_WHEN.search(text))


def date_in(text: str, now: float) -> Date | None:
    """The first day or month named. Without a year, it is the latest one up to `now`."""
    for found in _DATE.finditer(text):
        day, year = found[1] or found[3], found[4]
        if not (day or year or text[: found.start()].lower().endswith("in ")):
            continue  # May and April are people too
        try:
            today = datetime.fromtimestamp(now, UTC)
            month = _MONTHS.index(found[2]) + 1
            start = datetime(int(year or today.year), month, int(day or 1), tzinfo=UTC)
            if not year and start > today:
                start = start.replace(year=start.year - 1)
        except ValueError:
            continue
        return Date(start.timestamp(), whole_month=not day)
    return None
