"""The time that some English words name, such as "in 20 minutes" or "on Friday at 6"."""

import re
from dataclasses import dataclass, fields, replace
from datetime import datetime, timedelta

from dateutil import parser
from dateutil.relativedelta import relativedelta

from bot.domain.base import DAY, HOUR
from bot.domain.local_time import local, zone_named
from bot.domain.quiet_hours import OpenHours

SMALL_HOURS = 4  # before this hour, "tomorrow" is the day that has just begun
SOON = 3 * HOUR

_ONES = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
_NUMBERS = {word: n for n, word in enumerate(_ONES.split(), 1)}
_NUMBERS |= {"twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "ninety": 90}
_UNITS = {"s": 1, "m": 60, "h": HOUR, "d": DAY, "w": 7 * DAY, "mo": 30 * DAY, "y": 365 * DAY}
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_PARTS = {"morning": 9, "lunch": 12, "afternoon": 15, "evening": 18, "night": 20}

_UNIT = r"(?:s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|wks?|weeks?|months?|years?)"
_AMOUNT = re.compile(rf"(\d{{1,4}}(?:\.\d\d?)?) ?({_UNIT})(?![a-z])")
_SPAN = rf"(?:\d{{1,4}}(?:\.\d\d?)? ?{_UNIT}(?![a-z])(?:,? and |,? )?){{1,3}}"
_AFTER = re.compile(
    rf"\b(?:in|after) (?:(?:about|around|like|another|exactly|maybe) |~)?({_SPAN})"
    rf"|(?<![\d.])({_SPAN})(?:from now|later)"
)
_BEFORE = re.compile(rf"(?<![\d.])({_SPAN})(?:before|earlier|early|ahead)")
_HALF = r"(?: ?(?P<half>[ap])\.?m\b)"
_CLOCKS = [
    re.compile(each + r"(?: (?P<zone>utc|gmt|[ecmp][sd]t|bst|ces?t|jst)\b(?![+-]))?")
    for each in (
        rf"(?<![\d:.])(?P<hour>\d\d?)(?:[:.]?(?P<minute>[0-5]\d))?{_HALF}",
        rf"(?<![\d:.])(?P<hour>\d\d?):(?P<minute>[0-5]\d)\b{_HALF}?",
        rf"(?:\b(?:at|around|by) (?:about |around |like )?|@ ?)(?P<hour>\d\d?)"
        rf"(?:[. h]?(?P<minute>[0-5]\d))?(?:ish)?\b(?! ?{_UNIT}\b|[%/:]){_HALF}?",
    )
]
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_NTH = r"\d\d?(?:st|nd|rd|th)"
_DATE = re.compile(
    rf"\b(?:\d{{4}}-\d\d-\d\d|(?:{_MONTH} (?:the )?(?:{_NTH}|\d\d?)|(?:{_NTH}|\d\d?) (?:of )?"
    rf"{_MONTH})(?:,? 20\d\d)?|(?<=on the ){_NTH})\b"
)
_DAY = re.compile(
    r"(?<!for )(?<!about )(?<!until )(?<!last )\b(day after tomorrow|tomorrow|today|tonight"
    r"|weekend|(?:next )?(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|tues|weds|thurs|fri)"
    r"|(?:(?<=on )|next )(?:mon|tue|wed|thu|sat|sun))\b(?!'s)"
)
_PART = re.compile(r"(?<!good )(?<!last )(?:\b|(?<=\bto))(morning|lunch|afternoon|evening|night)")
# What is said in other words, in the order in which it is put plainly.
_PLAINLY = [
    (re.compile(rf"\b{said}\b"), plain)
    for said, plain in (
        (r"(?:tmrw?|tmw|tomoz|tomm?orr?ow|2morrow)", "tomorrow"),
        ("tonite", "tonight"),
        ("first thing", "morning"),
        ("the (night|evening) before", r"\1 1 day before"),
        ("the day before", "1 day before"),
        ("(?:noon|midday)", "12:00 pm"),
        ("midnight", "12:00 am"),
        (r"(?:at )?(\d\d?) o'?clock", r"at \1"),
        (r"half (?:past )?(\d\d?)", r"at \1:30"),
        (r"(?:a )?quarter past (\d\d?)", r"at \1:15"),
        (r"(?:half an?|a half) hour", "30 minutes"),
        (r"(?:a )?quarter (?:of an )?hour", "15 minutes"),
        (r"(?:a )?couple(?: of)?", "2"),
        ("a few", "3"),
        ("a fortnight", "2 weeks"),
        (r"an? (?=min|hour|hr|day|week|month|year)(\w+)", r"1 \1"),
        (r"(\d{1,3}) (?:and a half (hour|day)s?|(hour|day)s? and a half)", r"\1.5 \2\3"),
        (r"(\d{1,2})h(\d\d)(?<!at \dh\d\d)(?<!at \d\dh\d\d)", r"\1h \2m"),
        (r"in (\d{1,3})(?=$|[.!?,]?$| (?:to|please|pls)\b)", r"in \1 minutes"),
        (r"next (week|month)", r"in 1 \1"),
    )
]
_NUMBER = re.compile(rf"\b({'|'.join(_NUMBERS)})(?:(?<=ty)[ -]({'|'.join(_ONES.split()[:9])}))?\b")
_QUARTER_TO = re.compile(r"\b(?:a )?quarter to (\d\d?)\b")


@dataclass(frozen=True)
class TimeWords:
    after: float = 0  # seconds
    day: str = ""
    date: str = ""
    part: str = ""  # of the day
    clock: tuple[int, int, str] | None = None  # the hour, the minute, and "a" or "p" if it is known
    zone: str = ""

    def __bool__(self) -> bool:
        return bool(self.after or self.day or self.date or self.part or self.clock)

    def filled_from(self, other: "TimeWords") -> "TimeWords":
        """With what the other says of things that this leaves open."""
        if 0 < self.after < DAY or (self and 0 < other.after < DAY):
            return self
        if self.after or self.day or self.date:
            other = replace(other, after=0, day="", date="")
        said = {each.name: getattr(self, each.name) for each in fields(self)}
        return replace(other, **{name: value for name, value in said.items() if value})

    @property
    def needs_zone(self) -> bool:
        """A bare "tomorrow" does not: it can be this time tomorrow."""
        if self.zone or 0 < self.after < DAY:
            return False
        return bool(self.clock or self.part or self.date or (self.day and "morrow" not in self.day))


def plainly(text: str) -> str:
    """In lower case, with numbers as figures, for `time_in`."""
    text = " ".join(text.lower().replace("’", "'").split())
    text = re.sub(r"(?<=[\d ])([ap])\.m\.?", r"\1m", text)
    text = _NUMBER.sub(lambda found: str(_NUMBERS[found[1]] + _NUMBERS.get(found[2], 0)), text)
    text = _QUARTER_TO.sub(lambda found: f"at {int(found[1]) - 1 or 12}:45", text)
    for said, plain in _PLAINLY:
        text = said.sub(plain, text)
    return text


def time_in(plain: str) -> TimeWords:
    after, date, day, part = (each.search(plain) for each in (_AFTER, _DATE, _DAY, _PART))
    words = TimeWords(
        after=_seconds(after[1] or after[2]) if after else 0,
        day=day[1] if day else "",
        date=date[0] if date else "",
        part=part[1] if part else "",
    )
    clocks = filter(None, (each.search(plain) for each in _CLOCKS))
    if (found := min(clocks, key=lambda each: each.start("hour"), default=None)) is None:
        return words
    hour, half = int(found["hour"]), found["half"] or ""
    if hour > 23:
        return words
    if hour > 12 or found["hour"].startswith("0"):
        half = "p" if hour >= 12 else half or "a"
    clock = (hour % 12, int(found["minute"] or 0), half)
    return replace(words, clock=clock, zone=zone_named(found["zone"] or ""))


def lead_in(plain: str) -> float:
    """The seconds of "an hour before"."""
    return _seconds(found[1]) if (found := _BEFORE.search(plain)) else 0


def _seconds(span: str) -> float:
    amounts = _AMOUNT.findall(span)
    return sum(float(n) * _UNITS.get(unit[:2], _UNITS[unit[0]]) for n, unit in amounts)


def moment_of(words: TimeWords, said_at: float, hours: OpenHours) -> float | None:
    """The next moment that they name, if there is one."""
    if 0 < words.after < DAY or (words.after and not (words.clock or words.part)):
        return said_at + words.after
    if not (zone := words.zone or hours.zone):
        return said_at + DAY * (1 + ("after" in words.day))
    now = local(said_at, zone)
    days = _days(words, now)
    if words.clock:
        found = [at for day in days for at in _at_clock(words, day, now) if at > said_at]
        return found[0] if found else None
    for day in days:
        at = day.replace(hour=_PARTS[words.part or "morning"]).timestamp()
        if at > said_at:
            return at if words.part == "night" else hours.next_from(at)
        if words.day == "tonight":
            return said_at + HOUR
    return None


def _days(words: TimeWords, now: datetime) -> list[datetime]:
    """Those that may be meant, the likeliest first."""
    today, one = now.replace(hour=0, minute=0, second=0, microsecond=0), timedelta(days=1)
    if words.after:
        return [today + timedelta(days=words.after // DAY)]
    if words.date:
        try:
            day = parser.parse(words.date.replace("the ", ""), default=today)
        except (ValueError, OverflowError):
            return []
        if re.search(r"\d{4}", words.date):
            return [day]
        return [day, day + relativedelta(months=1 if re.fullmatch(_NTH, words.date) else 12)]
    if "tomorrow" in words.day:
        return [today + one * (("after" in words.day) + (now.hour >= SMALL_HOURS))]
    if words.day == "today":
        return [today]
    if words.day in ("", "tonight"):
        return [today, today + one]
    name = "sat" if words.day == "weekend" else words.day.removeprefix("next ")[:3]
    first = (
        today + one * words.day.startswith("next") + relativedelta(weekday=_WEEKDAYS.index(name))
    )
    return [first, first + 7 * one]


def _at_clock(words: TimeWords, day: datetime, now: datetime) -> list[float]:
    """A bare "at 6" is in the evening and "at 8" the next that comes, unless the other is soon."""
    assert words.clock
    hour, minute, half = words.clock
    early, late = (day.replace(hour=h, minute=minute).timestamp() for h in (hour, hour + 12))
    if words.part == "night" and hour < SMALL_HOURS and half != "p":
        return [(day + timedelta(days=1)).replace(hour=hour, minute=minute).timestamp()]
    if half or words.part:
        return [early if half == "a" or (not half and words.part == "morning") else late]
    return [early, late] if hour > 6 or 0 < early - now.timestamp() <= SOON else [late]
