"""The one line that says whom a story waits for. It changes in place, and goes with the wait."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import discord

from bot.domain.names import listed
from bot.store import messages
from bot.store.db.interface import Database
from bot.store.messages import ShownMessage
from cogs.outbound.requests import SentMessage
from cogs.outbound.sender import MessageSender
from cogs.ui.text import NO_MENTIONS, plain


@dataclass
class _Line:
    message: discord.Message
    text: str


class WaitingLines:
    """Each is stored as a message that shows no turn, so one that a crash leaves is swept away."""

    def __init__(self, db: Database, sender: MessageSender) -> None:
        self._db = db
        self._sender = sender
        self._lines: dict[int, _Line] = {}  # by timeline

    def stands(self, timeline_id: int) -> bool:
        return timeline_id in self._lines

    async def show(
        self, timeline_id: int, place_id: int, names: Sequence[str], until: float
    ) -> None:
        whom = listed([plain(name) for name in names])
        text = f"-# ⏳ Waiting for {whom}. The story goes on <t:{round(until)}:R>, or on /continue."
        if (line := self._lines.get(timeline_id)) is None:
            posted = await self._sender.notify(place_id, text)
            self._lines[timeline_id] = _Line(posted, text)
            await self._db.writing(messages.save, [ShownMessage(posted.id, None, timeline_id)])
        elif line.text != text:
            line.text = text
            with suppress(discord.HTTPException, OSError):  # someone may have deleted it
                await line.message.edit(content=text, allowed_mentions=NO_MENTIONS)

    async def remove(self, timeline_id: int) -> None:
        if line := self._lines.pop(timeline_id, None):
            message = line.message
            if await self._sender.remove(message.channel.id, SentMessage(message.id)):
                gone = ShownMessage(message.id, None, timeline_id)
                await self._db.writing(messages.forget, [gone])
