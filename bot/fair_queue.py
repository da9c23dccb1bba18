"""The line for a server's few lanes, in which one busy realm cannot starve the rest."""

import asyncio
import time
from collections import Counter, deque
from collections.abc import AsyncIterator, Callable, Hashable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from itertools import chain, zip_longest

from bot.errors import LimitReached

_Waiter = asyncio.Future[None]
_Lines = dict[Hashable, deque[_Waiter]]


@dataclass(frozen=True)
class QueueRules:
    is_full: Callable[[int, int], bool]  # given how many wait in the realm, and in all
    longest_wait: float
    refusal: str
    retry_seconds: float
    newcomers_first: bool  # whether a realm that joins passes those that are being served


MODEL_REQUESTS = QueueRules(
    # A realm with nobody in line always gets a place.
    is_full=lambda in_realm, in_all: in_realm >= 200 or (in_realm > 0 and in_all > 2000),
    longest_wait=900,
    refusal="Too many requests are waiting for the model. Try again in a minute.",
    retry_seconds=30,
    newcomers_first=False,
)
PICTURES = QueueRules(
    is_full=lambda in_realm, in_all: in_realm >= 8 or in_all >= 32,
    longest_wait=480,  # Discord lets a command be answered for 15 minutes
    refusal="Too many pictures are waiting to be drawn. Try again in a few minutes.",
    retry_seconds=60,
    newcomers_first=True,
)


class FairQueue:
    """A free lane goes to the realm that has the fewest, in rotation. Background work goes last."""

    def __init__(self, lanes: int, rules: QueueRules = MODEL_REQUESTS) -> None:
        self._lanes, self._rules = lanes, rules
        self._running: Counter[Hashable] = Counter()
        self._urgent: _Lines = {}
        self._background: _Lines = {}
        self._on_place: dict[_Waiter, Callable[[int], None]] = {}
        self._told: dict[_Waiter, int] = {}

    @asynccontextmanager
    async def turn(
        self,
        realm: Hashable,
        *,
        background: bool = False,
        on_place: Callable[[int], None] | None = None,
    ) -> AsyncIterator[None]:
        """While it waits, `on_place` is given each new place in line. The first is 1."""
        lines = self._background if background else self._urgent
        waiter = self._join(lines, realm)
        if on_place:
            self._on_place[waiter] = on_place
        try:
            self._admit_next()
            if not waiter.done():
                await asyncio.wait([waiter], timeout=self._rules.longest_wait)
            if not waiter.done():
                raise self._refusal()
            yield
        finally:
            self._on_place.pop(waiter, None)
            if waiter.done():
                self._running -= Counter([realm])
            else:
                lines[realm].remove(waiter)
                if not lines[realm]:
                    del lines[realm]
            self._admit_next()

    def _join(self, lines: _Lines, realm: Hashable) -> _Waiter:
        if self._rules.is_full(len(lines.get(realm, ())), sum(map(len, lines.values()))):
            raise self._refusal()
        waiter = asyncio.get_running_loop().create_future()
        lines.setdefault(realm, deque()).append(waiter)
        if self._rules.newcomers_first:
            for served in [each for each in lines if each in self._running]:
                lines[served] = lines.pop(served)
        return waiter

    def _admit_next(self) -> None:
        while self._running.total() < self._lanes and (lines := self._urgent or self._background):
            realm = min(lines, key=self._running.__getitem__)
            line = lines.pop(realm)
            line.popleft().set_result(None)
            self._running[realm] += 1
            if line:
                lines[realm] = line  # at the back
        if self._on_place:
            self._tell_places()

    def _tell_places(self) -> None:
        rounds = chain(zip_longest(*self._urgent.values()), zip_longest(*self._background.values()))
        places = {waiter: at for at, waiter in enumerate(filter(None, chain(*rounds)), start=1)}
        before, self._told = self._told, places
        for waiter, place in places.items():
            if waiter in self._on_place and before.get(waiter) != place:
                self._on_place[waiter](place)

    def _refusal(self) -> LimitReached:
        return LimitReached(self._rules.refusal, time.time() + self._rules.retry_seconds)
