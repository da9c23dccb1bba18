"""Asking for replies other than by posting."""

from bot.domain.realms import Actor
from bot.domain.timelines import Call
from bot.engine.access import as_player
from bot.engine.conversations import Conversations
from bot.errors import Refusal
from bot.store import timelines
from bot.store.sql import Database


class Steering:
    def __init__(self, db: Database, conversations: Conversations) -> None:
        self._db = db
        self._conversations = conversations

    async def try_again(self, actor: Actor, place_id: int, head_id: int, call: Call) -> None:
        """Asks once more for a reply that failed when `head_id` was the head."""
        async with self._db.write() as tx:
            timeline = await as_player(tx, actor, place_id)
            if timeline.call is not None:
                raise Refusal("A reply is already on its way.")
            if not timeline.undelivered:
                if timeline.head_id != head_id:
                    raise Refusal("The story has moved on since then. Just keep playing.")
                await timelines.owe(tx, timeline.id, call)
        self._conversations.wake(timeline.id)
