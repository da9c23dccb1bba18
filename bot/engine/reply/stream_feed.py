"""Each look at a reply reads all of it, so on a busy evening chunks are gathered for one."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from bot.prompt.cleanup.cleaner import ReplyCleaner


class Feed:
    def __init__(
        self, cleaner: ReplyCleaner, show: Callable[[str], None], cut_off: asyncio.Timeout
    ) -> None:
        self.length = 0  # of the clean text
        self.failure: Exception | None = None
        self._cleaner = cleaner
        self._show = show
        self._cut_off = cut_off
        self._unread = ""
        self._next_look = 0.0
        self._timer: asyncio.TimerHandle | None = None

    def add(self, text: str, *, rest: float) -> None:
        """The first words never wait. Later ones wait `rest` seconds at most."""
        self._unread += text
        loop = asyncio.get_running_loop()
        if not self.length or loop.time() >= self._next_look:
            self._next_look = loop.time() + rest
            self._look()
        elif self._timer is None:  # the model may fall silent
            self._timer = loop.call_at(self._next_look, self._look_later)

    def read(self) -> str:
        if self._timer:
            self._timer.cancel()
        unread, self._unread, self._timer = self._unread, "", None
        return self._cleaner.feed(unread)

    def _look(self) -> None:
        if text := self.read():
            self.length = len(text)
            self._show(text)

    def _look_later(self) -> None:
        try:
            self._look()
        except Exception as error:
            self.failure = error
        if (self.failure or self._cleaner.stopped) and not self._cut_off.expired():
            self._cut_off.reschedule(0)


@asynccontextmanager
async def fed(cleaner: ReplyCleaner, show: Callable[[str], None]) -> AsyncIterator[Feed]:
    """The block is cut short if a late look finds that the reply is over, or may not be shown."""
    cut_off = asyncio.timeout(None)
    feed = Feed(cleaner, show, cut_off)
    try:
        async with cut_off:
            yield feed
    except TimeoutError:
        if not cut_off.expired():
            raise
    finally:
        feed.read()
    if feed.failure:
        raise feed.failure
