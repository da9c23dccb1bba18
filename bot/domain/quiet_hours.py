"""The hours at which a character may write first."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from bot.domain.base import DAY, HOUR
from bot.domain.local_time import local
from bot.errors import Refusal

USUAL = "22:00-09:00"
NONE = "none"
STEP = 15 * 60  # seconds

_CLOCK = r"(\d\d?)(?:[:.]([0-5]\d))? ?(?:([ap])\.?m?\.?)?"
_SPAN = re.compile(rf"(?:from )?{_CLOCK} ?(?:-|\N{{EN DASH}}|to|until|till) ?{_CLOCK}")


def quiet_hours_named(typed: str) -> str:
    """As they are stored: “23:00-07:30”, “none”, or blank for the usual ones."""
    typed = " ".join(typed[:60].lower().split())
    if typed in ("", "auto", "usual", "default"):
        return ""
    if typed in (NONE, "off"):
        return NONE
    said = typed.replace("midnight", "0:00").replace("noon", "12:00")
    if found := _SPAN.fullmatch(said):
        first, last = _minutes(*found.groups()[:3]), _minutes(*found.groups()[3:])
        if first is not None and last is not None and first != last:
            # "11-7" would leave the night open, and is never what was meant.
            if not (found[2] or found[3] or found[6]) and last < first <= 12 * 60:
                first = (first + 12 * 60) % (24 * 60)
            span = "-".join(f"{each // 60:02}:{each % 60:02}" for each in (first, last))
            return "" if span == USUAL else span
    raise Refusal(
        f"“{typed}” is not a span of hours. Give two different times, such as 23:00-07:30 or "
        "11pm-8am, or “none”."
    )


def _minutes(hours: str, minutes: str | None, half: str | None) -> int | None:
    if int(hours) > (12 if half else 24):
        return None
    hour = int(hours) % 12 + 12 * (half == "p") if half else int(hours) % 24
    return hour * 60 + int(minutes or 0)


@dataclass(frozen=True)
class OpenHours:
    quiet: str  # as stored
    zone: str
    habits: frozenset[int] = frozenset()  # hours in UTC; they stand in for a zone

    def allow(self, at: float) -> bool:
        if self.quiet == NONE:
            return True
        if not self.zone:
            return int(at % DAY // HOUR) in self.habits
        first, _, last = (self.quiet or USUAL).partition("-")
        clock = f"{local(at, self.zone):%H:%M}"
        return last <= clock < first if last < first else not first <= clock < last

    def next_from(self, at: float) -> float:
        """It steps through real time, so a change of the clocks needs no thought."""
        steps = (at // STEP * STEP + STEP * n for n in range(1, 2 * DAY // STEP))
        return at if self.allow(at) else next(filter(self.allow, steps), at + DAY)


def habits_of(written_at: Iterable[float]) -> frozenset[int]:
    """The hours in which somebody often writes. One sleepless night does not count among them."""
    days = Counter(hour % 24 for hour in {int(at // HOUR) for at in written_at})
    most = max(days.values(), default=0)
    return frozenset(hour for hour, count in days.items() if 2 * count > most)
