"""The line for the picture server. Realms take turns, so that a busy one delays others little."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from bot.domain.realms import Realm
from bot.errors import LimitReached
from bot.providers.images.http import OnProgress

MOST_WAITING, MOST_WAITING_IN_A_REALM = 32, 8
LONGEST_WAIT = 480.0  # Discord lets a command be answered for 15 minutes
_RETRY_SECONDS = 60


@dataclass(eq=False)
class _Place:
    realm: Realm | None
    round: int
    on_progress: OnProgress
    told: int = 0
    called: asyncio.Event = field(default_factory=asyncio.Event)


class Line:
    def __init__(self, lanes: int) -> None:
        self._lanes = lanes
        self._drawing: list[_Place] = []
        self._waiting: list[_Place] = []
        self._round = 0

    @asynccontextmanager
    async def turn(self, realm: Realm | None, on_progress: OnProgress) -> AsyncIterator[None]:
        place = self._join(realm, on_progress)
        try:
            self._advance()
            try:
                await asyncio.wait_for(place.called.wait(), LONGEST_WAIT)
            except TimeoutError:
                raise _crowded() from None
            yield
        finally:
            (self._drawing if place.called.is_set() else self._waiting).remove(place)
            self._advance()

    def _join(self, realm: Realm | None, on_progress: OnProgress) -> _Place:
        waiting = Counter(place.realm for place in self._waiting)
        if waiting.total() >= MOST_WAITING or waiting[realm] >= MOST_WAITING_IN_A_REALM:
            raise _crowded()
        taken = (each.round for each in (*self._drawing, *self._waiting) if each.realm == realm)
        place = _Place(realm, max(self._round, max(taken, default=-1) + 1), on_progress)
        self._waiting.append(place)
        self._waiting.sort(key=lambda each: each.round)
        return place

    def _advance(self) -> None:
        while self._waiting and len(self._drawing) < self._lanes:
            place = self._waiting.pop(0)
            self._round = place.round
            self._drawing.append(place)
            place.called.set()
        for ahead, place in enumerate(self._waiting, start=1):
            if place.told != ahead:
                place.told = ahead
                place.on_progress(waiting_behind(ahead))


def waiting_behind(others: int) -> str:
    return f"Waiting behind {others} other{'s' if others > 1 else ''}"


def _crowded() -> LimitReached:
    return LimitReached(
        "Too many pictures are waiting to be drawn. Try again in a few minutes.",
        time.time() + _RETRY_SECONDS,
    )
