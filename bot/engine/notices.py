"""Keeps a notice that many people would each cause from filling a busy place."""

import time
from collections.abc import Callable, Hashable

from cachetools import TTLCache

REMEMBERED = 20_000


class Seldom:
    """At most `times` for one key, until `seconds` after the last of them. A restart forgets."""

    def __init__(
        self, seconds: float, times: int = 1, now: Callable[[], float] = time.time
    ) -> None:
        self._times = times
        self._given = TTLCache[Hashable, int](REMEMBERED, seconds, now)

    def allows(self, *keys: Hashable) -> bool:
        """If every key does, that counts against each."""
        if any(self._given.get(key, 0) >= self._times for key in keys):
            return False
        for key in keys:
            self._given[key] = self._given.get(key, 0) + 1
        return True
