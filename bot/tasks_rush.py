"""Lets work that can wait give way while players' prompts are being made."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress


class Rush:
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
