"""Shares the model's few lanes, so that one busy realm cannot starve the rest."""

import asyncio
import time
from collections import Counter, deque
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager

from bot.errors import LimitReached

MAX_WAITING_IN_REALM = 200
MAX_WAITING = 2000
LONGEST_WAIT_SECONDS = 900
RETRY_SECONDS = 30

_Lines = dict[Hashable, deque[asyncio.Future[None]]]


class FairQueue:
    """A free lane goes to the realm that has the fewest, in rotation. Replies go first."""

    def __init__(self, lanes: int) -> None:
        self._lanes = lanes
        self._running: Counter[Hashable] = Counter()
        self._replies: _Lines = {}
        self._background: _Lines = {}

    @asynccontextmanager
    async def turn(self, realm: Hashable, *, background: bool) -> AsyncIterator[None]:
        lines = self._background if background else self._replies
        ahead = len(lines.get(realm, ()))
        # A realm with nobody in line always gets a place.
        if ahead >= MAX_WAITING_IN_REALM or (ahead and sum(map(len, lines.values())) > MAX_WAITING):
            raise _busy()
        called = asyncio.get_running_loop().create_future()
        lines.setdefault(realm, deque()).append(called)
        self._call_next()
        try:
            if not called.done():
                await asyncio.wait([called], timeout=LONGEST_WAIT_SECONDS)
            if not called.done():
                raise _busy()
            yield
        finally:
            if called.done():
                self._running -= Counter([realm])
            else:
                lines[realm].remove(called)
                if not lines[realm]:
                    del lines[realm]
            self._call_next()

    def _call_next(self) -> None:
        while self._running.total() < self._lanes and (lines := self._replies or self._background):
            realm = min(lines, key=self._running.__getitem__)
            line = lines.pop(realm)
            line.popleft().set_result(None)
            self._running[realm] += 1
            if line:
                lines[realm] = line  # at the back


def _busy() -> LimitReached:
    return LimitReached(
        "Too many requests are waiting for the model. Try again in a minute.",
        time.time() + RETRY_SECONDS,
    )
