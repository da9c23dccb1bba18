"""A reply that is shown while it is still being written."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from typing import Self

import aiohttp
import discord

from bot.domain.markup import close_markup
from bot.errors import DeliveryError
from bot.errors_faults import log_fault
from bot.metrics import text_shown
from cogs.outbound.channels_values import Posted, Voice
from cogs.outbound.rate_limits import Scheduler, Urgency
from cogs.outbound.streaming_reply import Reply

log = logging.getLogger(__name__)

TYPING_SECONDS = 8  # Discord shows it for ten.

# asyncio holds tasks weakly, and these must outlive a caller that is cancelled twice.
_withdrawals: set[asyncio.Task[None]] = set()


class LiveReply:
    """Leaving the block without `finish` removes whatever was shown.

    Requests are never cancelled, since a post that is cut short may still make a message, and its
    id would be lost.
    """

    def __init__(
        self,
        begin: Callable[[], Awaitable[Reply]],
        scheduler: Scheduler,
        typing_in: discord.abc.Messageable | None,
    ) -> None:
        self.voice: Voice | None = None  # Set before the first text, it replaces the one given.
        self._begin = begin
        self._scheduler = scheduler
        self._typing_in = typing_in
        self._reply: Reply | None = None
        self._text = ""
        self._changed = asyncio.Event()
        self._closing = False
        self._resting = False  # the stream has no request out, so it may be cancelled
        self._sent_at = 0.0
        self._held = AsyncExitStack()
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
        if self._resting and not self._closing:
            self._work[0].cancel()
        self._closing = True

    async def _keep_typing(self, channel: discord.abc.Messageable) -> None:
        # Only a courtesy. If something is wrong, the post itself will say what.
        with suppress(discord.HTTPException, aiohttp.ClientError, OSError, DeliveryError):
            while True:
                async with self._scheduler.turn(None, Urgency.TYPING):
                    if self.shown or self._closing:
                        return
                    await channel.typing()
                await asyncio.sleep(TYPING_SECONDS)

    async def _stream(self) -> None:
        try:
            reply = self._reply = await self._begin()
            await self._held.enter_async_context(reply.under_way())
            while not (self._closing or reply.sparing):
                self._resting = True
                await self._next_edit_due()
                urgency = Urgency.EDIT if self.shown else Urgency.NOW
                async with self._scheduler.turn(reply.route, urgency):
                    self._resting, self._sent_at = False, time.monotonic()
                    self._changed.clear()
                    reply.voice = self.voice or reply.voice
                    await reply.show(close_markup(self._text))
                if self.shown:
                    text_shown()
        except DeliveryError:
            pass  # `finish` tries once more, and has a caller to tell.
        except Exception as error:
            log_fault(log, "A reply stopped streaming", error)

    async def _next_edit_due(self) -> None:
        interval = self._scheduler.edit_interval
        # It never comes nearer: when other streams end, their final texts need the room.
        while self.shown and (wait := self._sent_at + interval() - time.monotonic()) > 0:  # noqa: ASYNC110
            await asyncio.sleep(wait)
        await self._changed.wait()

    async def _show_final(
        self, earlier: list[asyncio.Task[object]], text: str, view: discord.ui.View | None
    ) -> list[Posted]:
        await asyncio.wait(earlier)
        reply = self._reply = self._reply or await self._begin()
        reply.voice = self.voice or reply.voice
        async with self._held:
            await reply.show(text, view)
        return reply.posted

    async def _withdraw(self) -> None:
        await asyncio.gather(*self._work, return_exceptions=True)
        await self._held.aclose()
        try:
            if self._reply:
                await self._reply.show("")
        except DeliveryError as error:
            log.warning("An unfinished reply could not be removed. %s", error)
        except Exception as error:
            log_fault(log, "An unfinished reply could not be removed", error)
