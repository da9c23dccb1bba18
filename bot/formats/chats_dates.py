"""The many ways SillyTavern has written a message's date. One with no zone is taken as UTC."""

import re
from datetime import UTC, datetime
from typing import Any

from bot.formats.documents_fields import as_number

_LATEST = 32_503_680_000  # the year 3000
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_STAMP = re.compile(r"(\d{4})-(\d\d?)-(\d\d?) ?@(\d\d?)h ?(\d\d?)m ?(\d\d?)s ?(?:(\d{1,3})ms)?")
# Not strptime, whose month names follow the machine's locale.
_SPOKEN = re.compile(r"([a-z]{3})[a-z]* (\d\d?), (\d{4}),? (\d\d?):(\d\d)\s?([ap])m")


def read_date(value: Any) -> float | None:
    """Unix seconds, or None if the value is no date."""
    if (number := as_number(value)) is not None:
        seconds = number / 1000 if number > _LATEST else number
    else:
        try:
            moment = _parse(value.strip() if isinstance(value, str) else "")
            seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        except (ValueError, OverflowError):
            return None
    return seconds if 0 <= seconds <= _LATEST else None


def write_date(seconds: float) -> str:
    moment = datetime.fromtimestamp(seconds, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _parse(text: str) -> datetime:
    if stamp := _STAMP.fullmatch(text):
        year, month, day, hour, minute, second, milliseconds = map(int, stamp.groups("0"))
        return datetime(year, month, day, hour, minute, second, milliseconds * 1000)
    if spoken := _SPOKEN.fullmatch(text.lower()):
        day, year, hour, minute = map(int, spoken.group(2, 3, 4, 5))
        hour = hour % 12 + (12 if spoken[6] == "p" else 0)
        return datetime(year, _MONTHS.index(spoken[1]) + 1, day, hour, minute)
    return datetime.fromisoformat(text)
