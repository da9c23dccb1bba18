"""One reply, kept in step with the messages that show it."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

import discord

from bot.domain.markup import split_message
from cogs.support.delivery.executor import Executor
from cogs.support.delivery.places import Place
from cogs.support.delivery.values import Posted, Voice

OnPost = Callable[[Posted], Awaitable[object]]


@dataclass(frozen=True)
class _Part:
    posted: Posted
    text: str | None = None  # Unknown for a message from an earlier call.
    view: discord.ui.View | None = None


class Reply:
    def __init__(
        self,
        executor: Executor,
        place: Place,
        voice: Voice,
        *,
        posted: Sequence[Posted] = (),
        on_post: OnPost | None = None,
    ) -> None:
        self.place = place
        self._executor = executor
        self.voice = voice
        self._parts = [_Part(item) for item in posted]
        self._on_post = on_post

    @property
    def posted(self) -> list[Posted]:
        return [part.posted for part in self._parts]

    async def show(self, text: str, view: discord.ui.View | None = None) -> None:
        """Edit, add and delete messages until they show `text`, touching only what differs."""
        room = self._executor.room(self.place, self.voice)
        pieces = [piece for piece in split_message(text, room) if piece.strip()]
        for index, piece in enumerate(pieces):
            piece_view = view if index == len(pieces) - 1 else None
            if not await self._edit(index, piece, piece_view):
                # A new message lands at the bottom, so those after it must be posted again too.
                await self._trim(index)
                await self._add(piece, piece_view)
        await self._trim(len(pieces))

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
        posted = await self._executor.send(self.place, self.voice, text, view)
        self._parts.append(_Part(posted, text, view))
        if self._on_post:
            await self._on_post(posted)

    async def _trim(self, count: int) -> None:
        while len(self._parts) > count:
            await self._executor.delete(self.place, self._parts[-1].posted)
            self._parts.pop()
