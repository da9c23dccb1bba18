"""A line of news about slow work, in a message that is edited as it goes."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

import aiohttp
import discord

from cogs.ui.text import NO_MENTIONS, Edit, clip, plain

PAUSE_SECONDS = 2
NEWS_LENGTH = 200


async def try_showing(edit: Edit, text: str) -> None:
    """The work goes on even if Discord is down, or the interaction's token has lapsed."""
    with suppress(discord.HTTPException, aiohttp.ClientError, OSError):
        await edit(content=text, allowed_mentions=NO_MENTIONS)


@asynccontextmanager
async def showing_progress(edit: Edit, prefix: str = "") -> AsyncIterator[Callable[[str], None]]:
    """Only the latest news is shown, and none after the block has ended."""
    latest, fresh, ended = "", asyncio.Event(), asyncio.Event()

    def tell(news: str) -> None:
        nonlocal latest
        latest = news
        fresh.set()

    async def show() -> None:
        while await fresh.wait() and not ended.is_set():
            fresh.clear()
            await try_showing(edit, prefix + clip(plain(latest), NEWS_LENGTH))
            with suppress(TimeoutError):
                await asyncio.wait_for(ended.wait(), PAUSE_SECONDS)

    showing = asyncio.create_task(show())
    try:
        yield tell
    finally:
        ended.set()
        fresh.set()
        await showing  # or an edit in flight could land on top of the caller's
