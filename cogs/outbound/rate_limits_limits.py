"""How many requests Discord will take just now. Times are the event loop's."""

import math
from collections import deque
from collections.abc import Mapping

SAME_WINDOW_SECONDS = 0.25  # answers disagree on its end by their time in transit


def seconds_in(headers: Mapping[str, str], name: str) -> float | None:
    try:
        seconds = float(headers[name])
    except (KeyError, ValueError):
        return None
    return seconds if math.isfinite(seconds) and seconds >= 0 else None


class Bucket:
    """One route's limit, as its answers' headers give it."""

    def __init__(self) -> None:
        self.limit: float = 1  # until the first answer
        self.in_flight = 0
        self.streams = 0
        self.resets_at = 0.0
        self.window = 0.0  # the longest wait for a reset that it has announced
        self._remaining: float = 1

    def room(self, now: float) -> float:
        return (self.limit if now >= self.resets_at else self._remaining) - self.in_flight

    def learn(self, headers: Mapping[str, str], now: float) -> None:
        limit, remaining, wait = (
            seconds_in(headers, f"X-RateLimit-{name}")
            for name in ("Limit", "Remaining", "Reset-After")
        )
        if limit is None or remaining is None or wait is None:
            if not self.window:
                self.limit = math.inf  # a proxy may do the counting
            return
        self.limit, self.window = max(1, limit), max(self.window, wait)
        if now >= self.resets_at or now + wait > self.resets_at + SAME_WINDOW_SECONDS:
            self._remaining, self.resets_at = remaining, now + wait
        elif now + wait > self.resets_at - SAME_WINDOW_SECONDS:  # answers overtake each other
            self._remaining = min(self._remaining, remaining)
            self.resets_at = max(self.resets_at, now + wait)

    def refused(self, until: float) -> None:
        self._remaining, self.resets_at = 0, max(self.resets_at, until)


class Allowance:
    """The limit on all requests, which no header gives until it has been passed.

    Discord's second may begin at any moment, so a request counts until a second after its answer.
    """

    def __init__(self, per_second: int) -> None:
        self.per_second = per_second
        self.in_flight = 0
        self.refused_until = 0.0
        self._expiries: deque[float] = deque()

    def has_room(self, share: float, now: float) -> bool:
        while self._expiries and self._expiries[0] <= now:
            self._expiries.popleft()
        used = self.in_flight + len(self._expiries)
        return now >= self.refused_until and used < share * self.per_second

    def spend(self, now: float) -> None:
        self._expiries.append(now + 1)

    def changes_at(self, now: float) -> float:
        if now < self.refused_until:
            return self.refused_until
        return self._expiries[0] if self._expiries else math.inf
