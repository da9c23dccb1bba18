"""A reply that is shown while it is still being written."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Self

import aiohttp
import discord

from bot.domain.markup import close_markup
from bot.errors import DeliveryError
from bot.faults import log_fault
from cogs.support.delivery.pacing import Pacer
from cogs.support.delivery.reply import Reply
from cogs.support.delivery.values import Posted, Voice

log = logging.getLogger(__name__)

TYPING_SECONDS = 8  # Discord shows it for ten.

# asyncio holds tasks weakly, and these must outlive a caller that is cancelled twice.
_withdrawals: set[asyncio.Task[None]] = set()


class LiveReply:
    """Leaving the block without `finish` removes whatever was shown.

    Requests run in tasks that are never cancelled, since a post that is cut short may still make
    a message, and its id would be lost.
    """

    def __init__(
        self,
        begin: Callable[[], Awaitable[Reply]],
        pacer: Pacer,
        typing_in: discord.abc.Messageable | None,
    ) -> None:
        self.voice: Voice | None = None  # Set before the first text, it replaces the one given.
        self._begin = begin
        self._pacer = pacer
        self._typing_in = typing_in
        self._reply: Reply | None = None
        self._text = ""
        self._changed = asyncio.Event()
        self._closing = asyncio.Event()
        self._finished = False
        self._typing: asyncio.Task[None] | None = None
        self._work: list[asyncio.Task[object]] = []

    @property
    def shown(self) -> bool:
        return bool(self._reply and self._reply.posted)

    def update(self, text: str) -> None:
        """Ask for the whole text so far to be shown. Only the latest is, at the next edit."""
        self._text = text
        self._changed.set()

    async def finish(self, text: str, view: discord.ui.View | None = None) -> list[Posted]:
        self._close()
        final = asyncio.create_task(self._show_final(list(self._work), text, view))
        self._work.append(final)
        posted = await asyncio.shield(final)
        self._finished = True
        return posted

    async def __aenter__(self) -> Self:
        if self._typing_in is not None:
            self._typing = asyncio.create_task(self._keep_typing(self._typing_in))
        self._work.append(asyncio.create_task(self._stream()))
        return self

    async def __aexit__(self, *_: object) -> None:
        self._close()
        if self._typing:
            self._typing.cancel()
        if not self._finished:
            withdrawal = asyncio.create_task(self._withdraw())
            _withdrawals.add(withdrawal)
            withdrawal.add_done_callback(_withdrawals.discard)
            await asyncio.shield(withdrawal)

    def _close(self) -> None:
        self._closing.set()
        self._changed.set()

    async def _pause(self, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._closing.wait()

    async def _keep_typing(self, channel: discord.abc.Messageable) -> None:
        # Only a courtesy. If something is wrong, the post itself will say what.
        with suppress(discord.HTTPException, aiohttp.ClientError, OSError):
            while not (self.shown or self._closing.is_set()):
                await channel.typing()
                await self._pause(TYPING_SECONDS)

    async def _stream(self) -> None:
        try:
            reply = self._reply = await self._begin()
            with self._pacer.streaming(reply.place):
                while await self._changed.wait() and not self._closing.is_set():
                    self._changed.clear()
                    reply.voice = self.voice or reply.voice
                    await reply.show(close_markup(self._text))
                    if self.shown:
                        await self._pause(self._pacer.interval(reply.place))
        except DeliveryError:
            pass  # `finish` tries once more, and has a caller to tell.
        except Exception as error:
            log_fault(log, "A reply stopped streaming", error)

    async def _show_final(
        self, earlier: list[asyncio.Task[object]], text: str, view: discord.ui.View | None
    ) -> list[Posted]:
        await asyncio.wait(earlier)
        reply = self._reply = self._reply or await self._begin()
        reply.voice = self.voice or reply.voice
        await reply.show(text, view)
        return reply.posted

    async def _withdraw(self) -> None:
        await asyncio.gather(*self._work, return_exceptions=True)
        try:
            if self._reply:
                await self._reply.show("")
        except DeliveryError as error:
            log.warning("An unfinished reply could not be removed. %s", error)
        except Exception as error:
            log_fault(log, "An unfinished reply could not be removed", error)
