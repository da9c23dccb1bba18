"""One task for each timeline that has work, so that its replies come one at a time."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from bot.tasks import Tasks

T = TypeVar("T")


class Visible(Protocol):
    @property
    def shown(self) -> bool: ...


class Interrupted(Exception):
    pass


class Attempt:
    """One go at a reply. Only the writing can be interrupted, never the storing or the showing."""

    def __init__(self) -> None:
        self.streaming: Visible | None = None
        self._interrupted = False
        self._awaited = False
        self._writing: asyncio.Task[Any] | None = None

    @property
    def shown(self) -> bool:
        return self.streaming is not None and self.streaming.shown

    def interrupt(self) -> None:
        self._interrupted = True
        if self._writing:
            self._writing.cancel()

    def give_way(self) -> None:
        """Ends it as soon as no reply is being written."""
        self._awaited = True
        if self.streaming is None:
            self.interrupt()

    def rest(self) -> None:
        """One reply is over, and the next has not begun."""
        self.streaming = None
        if self._awaited:
            self.interrupt()

    async def write(self, work: Coroutine[Any, Any, T]) -> T:
        if self._interrupted:
            work.close()
            raise Interrupted
        writing = asyncio.create_task(work)
        self._writing = writing
        try:
            await asyncio.wait([writing])
        except asyncio.CancelledError:
            writing.cancel()
            await asyncio.wait([writing])
            raise
        if writing.cancelled():
            raise Interrupted
        return writing.result()


@dataclass
class _Worker:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    attempt: Attempt = field(default_factory=Attempt)
    task: asyncio.Task[None] | None = None
    woken: bool = False
    holders: int = 0


class TimelineWorkers:
    answer: Callable[[int, Attempt], Awaitable[None]]  # set once the pipeline has been built

    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks
        self._busy: dict[int, _Worker] = {}

    def wake(self, timeline_id: int) -> None:
        """Has the timeline given whatever it is owed, after any reply now under way."""
        if self._tasks.closed:  # what is owed is stored, and is taken up at the next start
            return
        worker = self._busy.setdefault(timeline_id, _Worker())
        worker.woken = True
        if worker.task is None:
            worker.task = self._tasks.spawn("a timeline's worker", self._work(timeline_id, worker))

    def heard(self, timeline_id: int) -> None:
        """There is more input. A reply that nobody has seen yet starts again, to include it."""
        if self.unseen(timeline_id):
            self._busy[timeline_id].attempt.interrupt()
        self.wake(timeline_id)

    def unseen(self, timeline_id: int) -> bool:
        """Whether a reply is under way of which nothing has been shown."""
        return timeline_id in self._busy and not self._busy[timeline_id].attempt.shown

    @asynccontextmanager
    async def hold(self, timeline_id: int, *, patient: bool = False) -> AsyncIterator[None]:
        """Keeps the timeline still, for a change to it.

        Any reply being written is withdrawn, unless the holder is `patient` and waits for it.
        """
        worker = self._busy.setdefault(timeline_id, _Worker())
        worker.holders += 1
        if patient:
            worker.attempt.give_way()
        else:
            worker.attempt.interrupt()
        try:
            async with worker.lock:
                yield
        finally:
            worker.holders -= 1
            self.wake(timeline_id)

    @asynccontextmanager
    async def hold_all(self, timeline_ids: Iterable[int]) -> AsyncIterator[None]:
        """Always in one order, so that two holders never wait for each other."""
        async with AsyncExitStack() as stack:
            for timeline_id in sorted(timeline_ids):
                await stack.enter_async_context(self.hold(timeline_id))
            yield

    async def settled(self, timeline_id: int) -> None:
        while (worker := self._busy.get(timeline_id)) and worker.task and not worker.task.done():
            await asyncio.wait([worker.task])

    async def _work(self, timeline_id: int, worker: _Worker) -> None:
        try:
            while worker.woken:
                async with worker.lock:
                    worker.woken = False
                    if not worker.holders:  # or the last of them wakes it again
                        worker.attempt = Attempt()
                        await self.answer(timeline_id, worker.attempt)
        finally:
            worker.task = None
            if not worker.holders:
                del self._busy[timeline_id]
