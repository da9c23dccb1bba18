"""A line of news about slow work, in the interaction's own message."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

import aiohttp
import discord

from cogs.support.text import plain

PAUSE_SECONDS = 2


@asynccontextmanager
async def showing_progress(
    interaction: discord.Interaction,
) -> AsyncIterator[Callable[[str], None]]:
    """Only the latest news is shown, and none after the block has ended."""
    latest, fresh, ended = "", asyncio.Event(), asyncio.Event()

    def tell(news: str) -> None:
        nonlocal latest
        latest = news
        fresh.set()

    async def show() -> None:
        while await fresh.wait() and not ended.is_set():
            fresh.clear()
            with suppress(discord.HTTPException, aiohttp.ClientError):  # the work goes on
                await interaction.edit_original_response(content=plain(latest))
            with suppress(TimeoutError):
                await asyncio.wait_for(ended.wait(), PAUSE_SECONDS)

    showing = asyncio.create_task(show())
    try:
        yield tell
    finally:
        ended.set()
        fresh.set()
        await showing  # or an edit in flight could land on top of the caller's
