"""Slow work that an author asks for: paced, charged to them, and one piece at a time."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from bot.domain.realms import Actor
from bot.engine.budgets.rate_limit import Turnstile
from bot.errors import Refusal


class Errands:
    def __init__(self, turnstile: Turnstile, when_busy: str) -> None:
        self._turnstile = turnstile
        self._when_busy = when_busy
        self._waiting: set[int] = set()

    @asynccontextmanager
    async def one_at_a_time(self, actor: Actor) -> AsyncIterator[None]:
        if actor.user_id in self._waiting:
            raise Refusal(self._when_busy)
        self._waiting.add(actor.user_id)
        try:
            async with self._turnstile.asking(actor):
                yield
        finally:
            self._waiting.discard(actor.user_id)
