"""Who is speaking in a call. The characters are silent while any player is."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from bot.engine.calls.interfaces import Link


class CallFloor:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._speakers = 0
        self._clear = asyncio.Event()
        self._clear.set()
        self.transcribing = asyncio.Lock()  # held while a transcript is on its way to the thread

    @contextmanager
    def taken(self) -> Iterator[None]:
        self._speakers += 1
        self._clear.clear()
        self._link.hold(True)
        try:
            yield
        finally:
            self._speakers -= 1
            if not self._speakers:
                self._link.hold(False)
                self._clear.set()

    async def cleared(self) -> None:
        """Waits until the players have finished, and their words stand in the thread."""
        await self._clear.wait()
        async with self.transcribing:
            pass
