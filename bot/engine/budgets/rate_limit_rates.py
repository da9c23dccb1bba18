"""How fast each user may ask the model for things."""

import time
from collections.abc import Callable

from cachetools import LRUCache

REMEMBERED = 100_000  # users; one who is forgotten starts with a full burst


class Rates:
    """A token bucket for each user, kept as the time at which it is full again."""

    def __init__(
        self, burst: int, per_minute: float, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._interval = 60 / per_minute
        self._slack = (burst - 1) * self._interval
        self._clock = clock
        self._full_at: LRUCache[int, float] = LRUCache(REMEMBERED)

    def take(self, user_id: int) -> float:
        """Counts a request and returns 0, or counts nothing and returns the seconds to wait."""
        now = self._clock()
        full_at = max(now, self._full_at.get(user_id, now))
        if (wait := full_at - now - self._slack) > 0.001:
            return wait
        self._full_at[user_id] = full_at + self._interval
        return 0
