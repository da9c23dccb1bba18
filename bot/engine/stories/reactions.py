"""Players' reactions to a character's messages in a chat. It learns of them with its next reply."""

import time

from bot.domain.reactions import Reaction, is_emoji
from bot.domain.realms import Actor
from bot.engine.access import as_player, is_welcome
from bot.errors import Refusal
from bot.store import messages, reactions, seats, timelines, turns
from bot.store.db.interface import Database, Reader, Writer


class Reactions:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def added(self, actor: Actor, message_id: int, emoji: str) -> None:
        """Any but a player's, on a character's words in a chat, is ignored and is not stored."""

        async def add(tx: Writer) -> None:
            if found := await _heeded(tx, actor, message_id, emoji):
                await reactions.add(tx, found[0], message_id, found[1])

        # Most reactions in a server are none of ours, and must not wait for the writer.
        if await self._db.reading(_heeded, actor, message_id, emoji):
            await self._db.writing(add)

    async def removed(
        self, message_id: int, user_id: int | None = None, emoji: str | None = None
    ) -> None:
        """Everyone's, or with every emoji, where that is left out."""
        if await self._db.reading(reactions.any_on, message_id):
            await self._db.writing(reactions.remove, message_id, user_id, emoji)

    async def toggle_on_latest(self, actor: Actor, place_id: int, emoji: str) -> bool:
        """For a surface that has no messages. Returns whether it is now there."""
        if not is_emoji(emoji):
            raise Refusal("A reaction is one emoji, as in /react 👍.")
        async with self._db.write() as tx:
            timeline = await as_player(tx, actor, place_id)
            if not timeline.settings.is_chat:
                raise Refusal("Reactions are for a chat. /story settings style chat makes it one.")
            if (turn := await turns.latest_by_character(tx, timeline.id)) is None:
                raise Refusal("There is no message to react to yet.")
            if await reactions.remove(tx, turn.id, actor.user_id, emoji):
                return False
            reaction = Reaction(turn.id, actor.user_id, emoji, time.time())
            await reactions.add(tx, timeline.id, turn.id, reaction)
        return True


async def _heeded(
    tx: Reader, actor: Actor, message_id: int, emoji: str
) -> tuple[int, Reaction] | None:
    """With its timeline."""
    shown = await messages.get(tx, message_id)
    if shown is None or shown.turn_id is None:
        return None
    timeline = await timelines.get(tx, shown.timeline_id)
    if timeline.realm != actor.realm or timeline.paused or not timeline.settings.is_chat:
        return None
    if not (await is_welcome(tx, actor) and await seats.plays(tx, timeline, actor.user_id)):
        return None
    piece = sum(
        each.message_id < message_id
        for each in await messages.of_turn(tx, timeline.id, shown.turn_id)
    )
    return timeline.id, Reaction(
        shown.turn_id, actor.user_id, emoji, time.time(), piece, shown.pieces
    )
