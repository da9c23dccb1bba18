"""How often a piece of background work is tried, and when."""

import time
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from cachetools import LRUCache

from bot.errors import LimitReached

MAX_TRIES = 3
PAUSES = (0, 10, 60)  # seconds before each try
REMEMBERED = 10_000
AT_ONCE = 0.0


class Tries:
    """A try is counted as it begins, so that one that ends in a fault counts too."""

    def __init__(self) -> None:
        self._begun: LRUCache[Hashable, tuple[int, float]] = LRUCache(REMEMBERED)

    def spent(self, work: Hashable) -> bool:
        return self._begun.get(work, (0, 0))[0] >= MAX_TRIES

    def not_before(self, work: Hashable) -> float:
        count, at = self._begun.get(work, (0, 0))
        return at + PAUSES[count] if count < MAX_TRIES else AT_ONCE

    @contextmanager
    def trying(self, work: Hashable) -> Iterator[None]:
        before = self._begun.get(work, (0, 0))
        self._begun[work] = (before[0] + 1, time.time())
        try:
            yield
        except LimitReached:  # which is no fault of the work's
            self._begun[work] = before
            raise

    def clear(self, work: Hashable) -> None:
        self._begun.pop(work, None)
