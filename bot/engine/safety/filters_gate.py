"""Stands between a reply that is being written and its readers."""

import asyncio
import re
from collections.abc import Callable
from typing import Self

from bot.domain.safety.filter import judge
from bot.engine.safety.filters import WITHHELD, Filters
from bot.engine.safety.filters_reasons import reason
from bot.engine.safety.ratings import InForce
from bot.errors import Blocked

FIRST_LOOK = 120  # characters; each later look waits for twice the text
MAX_LOOKS = 3  # by remote filters, before the one at the finished reply
_LAST_WORDS = re.compile(r"\s\S+\s+\S*\Z")


class Gate:
    """For `async with`. Whatever is not allowed raises Blocked before it has been shown."""

    def __init__(self, filters: Filters, in_force: InForce, show: Callable[[str], None]) -> None:
        self._filters = filters
        self._in_force = in_force
        self._show = show
        self._look: asyncio.Task[None] | None = None
        self._looks = 0
        self._looked_at = ""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._look:
            self._look.cancel()
            await asyncio.gather(self._look, return_exceptions=True)

    def update(self, text: str) -> None:
        """Takes the whole text so far."""
        rules = self._in_force.rules
        if judge(text, rules):
            # The end may yet turn innocent: a word can grow, and "cut yourself" go on "a slice".
            ending = _LAST_WORDS.search(text, max(0, len(text) - 200))
            if ending and (topic := judge(f"{text[: ending.start()]} and", rules)):
                raise Blocked(f"{WITHHELD}: {reason(topic, self._in_force)}.")
        elif not self._filters.remote:
            self._show(text)
        elif self._look is None or self._look.done():
            if self._look:
                self._look.result()
            if self._looks < MAX_LOOKS and len(text) >= max(FIRST_LOOK, 2 * len(self._looked_at)):
                self._looks, self._looked_at = self._looks + 1, text
                self._look = asyncio.create_task(self._show_once_passed(text))

    async def finish(self, text: str) -> None:
        if self._look:
            await self._look
        if text != self._looked_at:
            await self._filters.check([("", text)], self._in_force, WITHHELD)

    async def _show_once_passed(self, text: str) -> None:
        await self._filters.check([("", text)], self._in_force, WITHHELD)
        self._show(text)
