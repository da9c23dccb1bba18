"""A reply in a chat: a few whole messages with typing between them, or a reaction."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from bot.domain.pieces import LONGEST_PIECE, pieces_of_turn, typing_seconds
from bot.domain.reactions import is_emoji
from bot.domain.timelines import Timeline
from bot.domain.turns import Turn
from bot.engine.surface import ShownTurn
from bot.metrics import text_shown
from bot.store import reactions
from bot.store.db.interface import Database
from cogs.outbound.avatars import Expressions
from cogs.outbound.requests import Identity, SentMessage
from cogs.outbound.sender import MessageSender
from cogs.ui import story_buttons

READING_SECONDS = 1.5  # Typing cannot be called off, and would go on after a reaction.

# Notes the messages so far, and how many there will be.
Record = Callable[[ShownTurn, Sequence[SentMessage], int], Awaitable[None]]


def as_texter(identity: Identity, timeline: Timeline, shown: ShownTurn) -> Identity:
    """Where there is no webhook, a box round each line would be no chat."""
    one_to_one = timeline.realm.startswith("dm:") and not shown.in_company
    return replace(identity, form="bare" if one_to_one else "named")


class OwnReactions:
    """Each is noted before it is added and after it is taken off, so a crash leaves none behind."""

    def __init__(self, db: Database, sender: MessageSender) -> None:
        self._db = db
        self._sender = sender

    async def add(self, timeline: Timeline, shown: ShownTurn) -> bool:
        """False if the turn has to be a message instead."""
        if not (shown.reacts_to and timeline.place):
            return False
        await self._db.writing(reactions.note_own, shown.turn)
        added = await self._sender.react(timeline.place.id, shown.reacts_to, shown.turn.text)
        if added:
            text_shown()
        else:
            await self._db.writing(reactions.forget_own, shown.turn.parent_id, shown.turn.id)
        return added

    async def remove(self, timeline: Timeline, turns: Sequence[Turn]) -> None:
        for turn in turns:
            if turn.by_character and is_emoji(turn.text):
                await self._remove(timeline, await self._db.reading(reactions.own, timeline, turn))

    async def sweep(self, timeline: Timeline) -> None:
        await self._remove(timeline, await self._db.reading(reactions.own_off_path, timeline))

    async def _remove(self, timeline: Timeline, found: Sequence[reactions.OwnReaction]) -> None:
        for each in found:
            place = timeline.place
            if place and await self._sender.unreact(place.id, each.message_id, each.emoji):
                await self._db.writing(reactions.forget_own, each.post_id, each.turn_id)


class TextedReply:
    """Nothing is shown until the turn is stored, and each piece is recorded as it goes out.

    So a piece can be answered or reacted to at once, and a crash leaves only the rest to send.
    """

    def __init__(
        self,
        sender: MessageSender,
        own_reactions: OwnReactions,
        timeline: Timeline,
        expressions: Expressions,
        record: Record,
        *,
        typing: bool,
    ) -> None:
        assert timeline.place
        self._sender = sender
        self._reactions = own_reactions
        self._timeline, self._place_id = timeline, timeline.place.id
        self._expressions = expressions
        self._record = record
        self._has_words = asyncio.Event()
        self._typing = asyncio.create_task(self._type()) if typing else None
        self.shown = False

    def update(self, text: str) -> None:
        if any(map(str.isalnum, text)):
            self._has_words.set()
            # In a DM, another post starts the reply afresh. Among many, none would be finished.
            self.shown = not self._timeline.realm.startswith("dm:")

    async def finish(self, shown: ShownTurn, there: Sequence[SentMessage] = ()) -> None:
        """`there` are the pieces that an earlier try sent."""
        self.close()
        self.shown = True
        if not there and await self._reactions.add(self._timeline, shown):
            await self._record(shown, (), 0)
            return
        identity = as_texter(self._expressions.saying(shown.turn.text), self._timeline, shown)
        pieces, sent = pieces_of_turn(shown.turn), list(there)
        fits = not sent and len(shown.turn.text) <= LONGEST_PIECE // 2
        if fits and self._sender.is_strained(self._place_id):
            pieces = [shown.turn.text]  # the channel has few requests to spare
        with self._sender.typist.sending(self._place_id):
            for number, piece in enumerate(pieces[len(sent) :], len(sent) + 1):
                if sent and self._typing:
                    await self._sender.typist.type(self._place_id, typing_seconds(piece))
                view = story_buttons.under_reply(shown) if number == len(pieces) else None
                sent += await self._sender.post(self._place_id, identity, piece, view)
                text_shown()
                await self._record(shown, sent, len(pieces))

    def close(self) -> None:
        if self._typing:
            self._typing.cancel()

    async def _type(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(READING_SECONDS):
                await self._has_words.wait()
        await self._sender.typist.keep_typing(self._place_id)
