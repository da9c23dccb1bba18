"""How often a piece of background work is tried, and when."""

import time
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from cachetools import LRUCache

from bot.errors import LimitReached

MAX_TRIES = 3
PAUSES = (0, 10, 60)  # seconds before each try
FIRST_REST, LONGEST_REST = 5, 3600  # seconds after an answer that a correction made useless
REMEMBERED = 10_000
LIMIT_SECONDS = 300
AT_ONCE = 0.0


class Tries:
    """A try is counted as it begins, so that one that ends in a fault counts too."""

    def __init__(self) -> None:
        self._begun: LRUCache[Hashable, tuple[int, float]] = LRUCache(REMEMBERED)
        self._wasted: LRUCache[Hashable, tuple[float, float]] = LRUCache(REMEMBERED)

    def spent(self, work: Hashable) -> bool:
        return self._begun.get(work, (0, 0))[0] >= MAX_TRIES

    def not_before(self, work: Hashable) -> float:
        count, at = self._begun.get(work, (0, 0))
        rest, since = self._wasted.get(work, (0, 0))
        return max(at + PAUSES[count], since + rest) if count < MAX_TRIES else AT_ONCE

    @contextmanager
    def trying(self, work: Hashable) -> Iterator[None]:
        before = self._begun.get(work, (0, 0))
        self._begun[work] = (before[0] + 1, time.time())
        try:
            yield
        except LimitReached:  # which is no fault of the work's
            self._begun[work] = before
            raise

    def wasted(self, work: Hashable) -> None:
        """Each rest is longer, or one player's corrections could run up another's bill."""
        rest = 2 * self._wasted.get(work, (FIRST_REST / 2, 0))[0]
        self._wasted[work] = (min(rest, LONGEST_REST), time.time())
        self._begun.pop(work, None)

    def clear(self, work: Hashable) -> None:
        self._begun.pop(work, None)
        self._wasted.pop(work, None)


def after_limit(limit: LimitReached, *, hurry: bool) -> float | None:
    """When to come again. An admin may lift a limit before it resets."""
    return None if hurry else min(limit.until, time.time() + LIMIT_SECONDS)
