"""Background work: how it starts and stops, and how it gives way to replies."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TypeVar

T = TypeVar("T")

SECONDS = 0.008  # a reply may wait for one run at each of its many steps
RESTS = 2  # times as long as the run
LONGEST_REST = 0.1
FEWEST, MOST = 32, 500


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


# Long work in short runs with rests between, so that nobody's reply waits for it.


async def slices(items: Sequence[T]) -> AsyncIterator[Sequence[T]]:
    """Each run is sized by how long the caller took over the last. Hold no transaction across them.

    A thread is no way to do pure Python work instead: it takes the interpreter from the loop.
    """
    done, size = 0, FEWEST
    while done < len(items):
        began = time.perf_counter()
        yield items[done : done + size]
        took, done = time.perf_counter() - began, done + size
        size = max(FEWEST, min(MOST, 2 * size, int(size * SECONDS / took)))
        if done < len(items):
            await rest_after(took)


async def rest_after(seconds: float) -> None:
    await asyncio.sleep(min(LONGEST_REST, seconds * RESTS))
