"""What every other value is built on: frozen models, ids, elapsed time and progress."""

import random
import threading
import time
from typing import Any, Protocol, Self

from pydantic import BaseModel, ConfigDict

MARK_BITS = 12

_lock = threading.Lock()
_last = 0
_mark = random.getrandbits(MARK_BITS)

HOUR = 3600
DAY = 24 * HOUR

_UNITS = (("year", 365 * DAY), ("month", 30 * DAY), ("week", 7 * DAY), ("day", DAY), ("hour", HOUR))


class Value(BaseModel):
    """A frozen value that is stored as JSON. A field added later needs a default."""

    model_config = ConfigDict(frozen=True)

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    def to_json(self) -> str:
        return self.model_dump_json()


def mark_ids(mark: int) -> None:
    """Processes with different marks never make the same id. Chance alone would, under load."""
    global _mark
    _mark = mark


def new_id() -> int:
    """A 63-bit id that sorts by time: milliseconds, a count within one, and the process's mark."""
    global _last
    with _lock:
        _last = max(_last + 1, time.time_ns() // 1_000_000 << 8)
        return _last << MARK_BITS | _mark


def time_span(seconds: float) -> str:
    """Such as "3 days". Empty under an hour."""
    for unit, size in _UNITS:
        if (count := int(seconds // size)) >= 1:
            return f"{count} {unit}{'s' if count > 1 else ''}"
    return ""


class Progress(Protocol):
    """Hears how slow set-up is going. It may be called from any thread."""

    def __call__(self, task: str, done: int, total: int | None) -> None:
        """`total` is None while unknown; the task has ended when `done` reaches it."""


def no_progress(task: str, done: int, total: int | None) -> None:
    pass
