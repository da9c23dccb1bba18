"""A reply that is shown while it is still being written, in as many messages as it needs."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Self

import aiohttp
import discord

from bot.domain.message_splitting import close_markup, split_message
from bot.errors import DeliveryError, log_fault
from bot.metrics import text_shown
from bot.tasks import Tasks
from cogs.outbound.channels import DiscordPlace
from cogs.outbound.rate_limits import RateRoute, Scheduler, Urgency, channel_route, edit_route
from cogs.outbound.requests import Identity, MessageRequests, SentMessage
from cogs.outbound.typist import TYPING_SECONDS
from cogs.outbound.webhooks import Webhooks

log = logging.getLogger(__name__)

OnPost = Callable[[SentMessage], Awaitable[object]]

# Never closed: these must outlive a caller that is cancelled twice.
_withdrawals = Tasks()


@dataclass(frozen=True)
class _Part:
    sent: SentMessage
    text: str | None = None  # Unknown for a message that was posted earlier.
    view: discord.ui.View | None = None


class ReplyMessages:
    """One reply, kept in step with the messages that show it.

    `on_delete` is told before it deletes a message of its own.

    With `on_lost`, it shows no more once somebody else has deleted one, and says which.
    Without, it posts that part again.
    """

    def __init__(
        self,
        requests: MessageRequests,
        webhooks: Webhooks,
        scheduler: Scheduler,
        place: DiscordPlace,
        identity: Identity,
        *,
        sent: Sequence[SentMessage] = (),
        on_post: OnPost | None = None,
        on_delete: OnPost | None = None,
        on_lost: Callable[[SentMessage], None] | None = None,
    ) -> None:
        self.place = place
        self._requests = requests
        self._webhooks = webhooks
        self._scheduler = scheduler
        self._lane = 0
        self._post_route: RateRoute | None = None
        self.identity = identity
        self._parts = [_Part(item) for item in sent]
        self._on_post, self._on_delete, self._on_lost = on_post, on_delete, on_lost
        self._lost = False

    @property
    def sent(self) -> list[SentMessage]:
        return [part.sent for part in self._parts]

    @property
    def route(self) -> RateRoute | None:
        """That of its next request, most likely."""
        if self._parts:
            return edit_route(self.place.channel.id, self._parts[-1].sent.webhook_id)
        return self._post_route

    @property
    def sparing(self) -> bool:
        """Whether its channel can afford only the finished text."""
        return self._webhooks.strained(self.place)

    @asynccontextmanager
    async def under_way(self) -> AsyncIterator[None]:
        """Takes the least busy webhook, and keeps room there for the final text."""
        with self._webhooks.lane(self.place) as self._lane:
            webhook_id = await self._requests.webhook_for(self.place, self._lane)
            route = edit_route(self.place.channel.id, webhook_id)
            self._post_route = route if webhook_id else channel_route("POST", self.place.channel.id)
            with self._scheduler.streaming(route):
                yield

    async def show(self, text: str | list[str], view: discord.ui.View | None = None) -> None:
        """Edit, add and delete messages until they show `text`, touching only what differs."""
        room = self._requests.room(self.place, self.identity)
        pieces = split_message(text, room) if isinstance(text, str) else text
        for index, piece in enumerate(pieces):
            piece_view = view if index == len(pieces) - 1 else None
            if self._is_lost():
                return
            if not await self._edit(index, piece, piece_view) and not self._is_lost():
                # A new message lands at the bottom, so those after it must be posted again too.
                await self._trim(index)
                await self._add(piece, piece_view)
        if not (pieces and self._is_lost()):
            await self._trim(len(pieces))

    def _is_lost(self) -> bool:
        gone = [p for p in self.sent if p.message_id in self._requests.deleted_by_others]
        if gone and self._on_lost and not self._lost:
            self._lost = True
            self._on_lost(gone[0])
        return self._lost

    async def _edit(self, index: int, text: str, view: discord.ui.View | None) -> bool:
        if index >= len(self._parts):
            return False
        wanted = _Part(self._parts[index].sent, text, view)
        if self._parts[index] != wanted:
            if not await self._requests.edit(self.place, wanted.sent, self.identity, text, view):
                return False
            self._parts[index] = wanted
        return True

    async def _add(self, text: str, view: discord.ui.View | None) -> None:
        sent = await self._requests.send(self.place, self.identity, text, view, lane=self._lane)
        self._parts.append(_Part(sent, text, view))
        if self._on_post:
            await self._on_post(sent)

    async def _trim(self, count: int) -> None:
        while len(self._parts) > count:
            last = self._parts[-1].sent
            if self._on_delete and last.message_id not in self._requests.deleted_by_others:
                await self._on_delete(last)
            await self._requests.delete(self.place, last)
            self._parts.pop()


class LiveReply:
    """Leaving the block without `finish` removes whatever was shown.

    Requests are never cancelled, since a post that is cut short may still make a message, and its
    id would be lost.
    """

    def __init__(
        self,
        begin: Callable[[], Awaitable[ReplyMessages]],
        scheduler: Scheduler,
        typing_in: discord.abc.Messageable | None,
    ) -> None:
        # Set before the first text, it replaces the one given.
        self.identity: Identity | None = None
        self._begin = begin
        self._scheduler = scheduler
        self._typing_in = typing_in
        self._reply: ReplyMessages | None = None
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
        return bool(self._reply and self._reply.sent)

    def update(self, text: str) -> None:
        """Ask for the whole text so far to be shown. Only the latest is, at the next edit."""
        self._text = text
        self._changed.set()

    async def finish(self, text: str, view: discord.ui.View | None = None) -> list[SentMessage]:
        self._close()
        final = asyncio.create_task(self._show_final(list(self._work), text, view))
        self._work.append(final)
        sent = await asyncio.shield(final)
        self._finished = True
        return sent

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
            await asyncio.shield(_withdrawals.start("withdrawal", self._withdraw()))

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
                    reply.identity = self.identity or reply.identity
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
    ) -> list[SentMessage]:
        await asyncio.wait(earlier)
        reply = self._reply = self._reply or await self._begin()
        reply.identity = self.identity or reply.identity
        async with self._held:
            await reply.show(text, view)
        return reply.sent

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
