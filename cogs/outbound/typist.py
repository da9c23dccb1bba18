"""Showing that a character is typing, for as long as a message would take."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import aiohttp
import discord

from bot.errors import DeliveryError
from cogs.outbound.rate_limits import Scheduler, Urgency

TYPING_SECONDS = 8  # Discord shows it for ten.


class Typist:
    def __init__(self, client: discord.Client, scheduler: Scheduler) -> None:
        self._client = client
        self._scheduler = scheduler
        self._hurried: dict[int, asyncio.Event] = {}  # by place

    async def keep_typing(self, place_id: int) -> None:
        while True:
            await self._show(place_id)
            await asyncio.sleep(TYPING_SECONDS)

    @contextmanager
    def sending(self, place_id: int) -> Iterator[None]:
        """Round the pieces of one reply."""
        self._hurried[place_id] = asyncio.Event()
        try:
            yield
        finally:
            self._hurried.pop(place_id, None)

    def hurry(self, place_id: int) -> None:
        """Somebody has done something there, and must not be kept waiting for make-believe."""
        if hurried := self._hurried.get(place_id):
            hurried.set()

    async def type(self, place_id: int, seconds: float) -> None:
        hurried = self._hurried.get(place_id)
        if hurried is None or hurried.is_set():
            return
        until = asyncio.get_running_loop().time() + seconds
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds + 1):
                await self._show(place_id)  # awaited, or it might arrive after the message
            async with asyncio.timeout_at(until):
                await hurried.wait()

    async def _show(self, place_id: int) -> None:
        # Only a courtesy. If something is wrong, the post itself will say what.
        with suppress(discord.HTTPException, aiohttp.ClientError, OSError, DeliveryError):
            async with self._scheduler.turn(None, Urgency.TYPING):
                await self._client.get_partial_messageable(place_id).typing()
