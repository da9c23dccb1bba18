"""Where speech's blocking work runs."""

import asyncio
import contextlib
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic, TypeVar

from bot.errors import Refusal

T = TypeVar("T")

MOST_WAITING = 64
_GIVE_WAY_SECONDS = 2  # and no longer, or a lively call would starve every voice message


class Lane:
    """One thread, with a bounded queue. Cancelling a caller drops its work unless it has begun."""

    def __init__(self, name: str, gives_way_to: tuple["Lane", ...] = ()) -> None:
        self._pool = ThreadPoolExecutor(1, f"speech-{name}")
        self._gives_way_to = gives_way_to
        self._callers = 0
        self._idle = asyncio.Event()
        self._idle.set()

    async def run(self, work: Callable[[], T]) -> T:
        if self._callers >= MOST_WAITING:
            raise Refusal("Too much speech is waiting to be worked on. Try again in a moment.")
        self._callers += 1
        self._idle.clear()
        try:
            await self._give_way()
            return await asyncio.wrap_future(self._pool.submit(work))
        finally:
            self._callers -= 1
            if not self._callers:
                self._idle.set()

    async def _give_way(self) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_GIVE_WAY_SECONDS):
                for lane in self._gives_way_to:
                    await lane._idle.wait()

    async def aclose(self) -> None:
        await asyncio.to_thread(self._pool.shutdown, cancel_futures=True)


class Downloads(Generic[T]):
    """Runs each download once for all who wait on it, and none of them can cancel it."""

    def __init__(self) -> None:
        self._running: dict[str, Future[T]] = {}

    async def run(self, name: str, work: Callable[[], T]) -> T:
        self._running = {key: each for key, each in self._running.items() if not each.done()}
        if name not in self._running:
            if len(self._running) >= MOST_WAITING:
                raise Refusal("Too many voices are being downloaded. Try again in a few minutes.")
            outcome = self._running[name] = Future()
            outcome.set_running_or_notify_cancel()
            # A daemon, so that a stalled transfer cannot keep the program from ending.
            threading.Thread(target=_settle, args=(outcome, work), daemon=True).start()
        return await asyncio.wrap_future(self._running[name])


def _settle(outcome: Future[T], work: Callable[[], T]) -> None:
    try:
        outcome.set_result(work())
    except Exception as error:
        outcome.set_exception(error)
