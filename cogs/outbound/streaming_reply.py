"""One reply, kept in step with the messages that show it."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

import discord

from bot.domain.markup import split_message
from cogs.outbound.channels_places import Place
from cogs.outbound.channels_values import Posted, Voice
from cogs.outbound.rate_limits import Scheduler
from cogs.outbound.rate_limits_routes import Route, channel_route, edit_route
from cogs.outbound.requests import Executor
from cogs.outbound.webhooks import Webhooks

OnPost = Callable[[Posted], Awaitable[object]]


@dataclass(frozen=True)
class _Part:
    posted: Posted
    text: str | None = None  # Unknown for a message from an earlier call.
    view: discord.ui.View | None = None


class Reply:
    """`on_delete` is told before it deletes a message of its own.

    With `on_lost`, it shows no more once somebody else has deleted one, and says which.
    Without, it posts that part again.
    """

    def __init__(
        self,
        executor: Executor,
        webhooks: Webhooks,
        scheduler: Scheduler,
        place: Place,
        voice: Voice,
        *,
        posted: Sequence[Posted] = (),
        on_post: OnPost | None = None,
        on_delete: OnPost | None = None,
        on_lost: Callable[[Posted], None] | None = None,
    ) -> None:
        self.place = place
        self._executor = executor
        self._webhooks = webhooks
        self._scheduler = scheduler
        self._lane = 0
        self._post_route: Route | None = None
        self.voice = voice
        self._parts = [_Part(item) for item in posted]
        self._on_post, self._on_delete, self._on_lost = on_post, on_delete, on_lost
        self._lost = False

    @property
    def posted(self) -> list[Posted]:
        return [part.posted for part in self._parts]

    @property
    def route(self) -> Route | None:
        """That of its next request, most likely."""
        if self._parts:
            return edit_route(self.place.channel.id, self._parts[-1].posted.webhook_id)
        return self._post_route

    @property
    def sparing(self) -> bool:
        """Whether its channel can afford only the finished text."""
        return self._webhooks.strained(self.place)

    @asynccontextmanager
    async def under_way(self) -> AsyncIterator[None]:
        """Takes the least busy webhook, and keeps room there for the final text."""
        with self._webhooks.lane(self.place) as self._lane:
            webhook_id = await self._executor.webhook_for(self.place, self._lane)
            route = edit_route(self.place.channel.id, webhook_id)
            self._post_route = route if webhook_id else channel_route("POST", self.place.channel.id)
            with self._scheduler.streaming(route):
                yield

    async def show(self, text: str, view: discord.ui.View | None = None) -> None:
        """Edit, add and delete messages until they show `text`, touching only what differs."""
        room = self._executor.room(self.place, self.voice)
        pieces = [piece for piece in split_message(text, room) if piece.strip()]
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
        gone = [p for p in self.posted if p.message_id in self._executor.deleted_by_others]
        if gone and self._on_lost and not self._lost:
            self._lost = True
            self._on_lost(gone[0])
        return self._lost

    async def _edit(self, index: int, text: str, view: discord.ui.View | None) -> bool:
        if index >= len(self._parts):
            return False
        wanted = _Part(self._parts[index].posted, text, view)
        if self._parts[index] != wanted:
            if not await self._executor.edit(self.place, wanted.posted, self.voice, text, view):
                return False
            self._parts[index] = wanted
        return True

    async def _add(self, text: str, view: discord.ui.View | None) -> None:
        posted = await self._executor.send(self.place, self.voice, text, view, lane=self._lane)
        self._parts.append(_Part(posted, text, view))
        if self._on_post:
            await self._on_post(posted)

    async def _trim(self, count: int) -> None:
        while len(self._parts) > count:
            last = self._parts[-1].posted
            if self._on_delete and last.message_id not in self._executor.deleted_by_others:
                await self._on_delete(last)
            await self._executor.delete(self.place, last)
            self._parts.pop()
