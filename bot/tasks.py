"""Background work: how it starts and stops, and how it gives way to replies."""

import asyncio
import logging
import time
from collections.abc import (
    AsyncIterator,
    Awaitable,
    Callable,
    Coroutine,
    Hashable,
    Iterator,
    Sequence,
)
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, Generic, Self, TypeVar

from bot.errors import log_fault

log = logging.getLogger(__name__)

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)

SLICE_SECONDS = 0.008  # a reply may wait for one slice at each of its many steps
RESTS = 2  # times as long as the slice
LONGEST_REST = 0.1
SMALLEST_SLICE, LARGEST_SLICE = 32, 500


class Tasks:
    """Tasks that stop together, at `close` or the end of an `async with`.

    One that is begun after that is cancelled before it runs.
    """

    def __init__(self) -> None:
        self.closed = False
        self._running: set[asyncio.Task[Any]] = set()
        self._at_close: list[Callable[[], Awaitable[object]]] = []

    def spawn(self, name: str, work: Coroutine[Any, Any, object]) -> asyncio.Task[Any]:
        """For work whose outcome nobody reads. Whatever it raises is logged as a fault."""
        task = self.start(name, work)
        task.add_done_callback(partial(_log_failure, name))
        return task

    def start(self, name: str, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """For work whose result, or error, the caller reads from the task."""
        task = asyncio.create_task(work, name=name)
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        if self.closed:
            task.cancel()
        return task

    def at_close(self, finish: Callable[[], Awaitable[object]]) -> None:
        """For work that must end in good order. It is awaited once the tasks have stopped."""
        self._at_close.append(finish)

    async def settled(self) -> None:
        while running := [task for task in self._running if not task.done()]:
            await asyncio.wait(running)

    async def close(self) -> None:
        if not self.closed:  # a second cancellation would cut short their cleaning up
            self.closed = True
            for task in self._running:
                task.cancel()
        await self.settled()
        for finish in self._at_close:
            await finish()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


def _log_failure(name: str, task: asyncio.Task[Any]) -> None:
    if not task.cancelled() and (error := task.exception()):
        log_fault(log, name, error)


class KeyedWorker(Generic[K]):
    """Handles keys one at a time, the latest first. A key that is already waiting waits once."""

    def __init__(
        self,
        tasks: Tasks,
        name: str,
        handle: Callable[[K], Awaitable[object]],
        most_waiting: int,
    ) -> None:
        self._tasks = tasks
        self._name = name
        self._handle = handle
        self._most_waiting = most_waiting
        self._waiting: dict[K, None] = {}
        self._task: asyncio.Task[Any] | None = None

    def nudge(self, key: K) -> None:
        """With no room left, the key is passed over."""
        if len(self._waiting) < self._most_waiting:
            self._waiting[key] = None
        if self._task is None or self._task.done():
            self._task = self._tasks.spawn(self._name, self._work())

    async def settled(self) -> None:
        if self._task:
            await asyncio.wait([self._task])

    async def _work(self) -> None:
        while self._waiting:
            key, _ = self._waiting.popitem()
            try:
                await self._handle(key)
            except Exception as error:
                log_fault(log, self._name, error)


class ReplyPriority:
    """Lets work that can wait give way while players' prompts are being made."""

    def __init__(self) -> None:
        self.prompts = 0
        self._over = asyncio.Event()
        self._over.set()

    @contextmanager
    def making_a_prompt(self) -> Iterator[None]:
        self.prompts += 1
        self._over.clear()
        try:
            yield
        finally:
            self.prompts -= 1
            if not self.prompts:
                self._over.set()

    async def lull(self, longest: float = 3) -> None:
        if self.prompts and longest > 0:
            with suppress(TimeoutError):
                async with asyncio.timeout(longest):
                    await self._over.wait()


async def slices(items: Sequence[T]) -> AsyncIterator[Sequence[T]]:
    """Long work in short runs with rests between, so that nobody's reply waits for it.

    Each run is sized by how long the caller took over the last. Hold no transaction across them.
    A thread is no way to do pure Python work instead: it takes the interpreter from the loop.
    """
    done, size = 0, SMALLEST_SLICE
    while done < len(items):
        began = time.perf_counter()
        yield items[done : done + size]
        took, done = time.perf_counter() - began, done + size
        size = max(SMALLEST_SLICE, min(LARGEST_SLICE, 2 * size, int(size * SLICE_SECONDS / took)))
        if done < len(items):
            await rest_after(took)


async def rest_after(seconds: float) -> None:
    await asyncio.sleep(min(LONGEST_REST, seconds * RESTS))
