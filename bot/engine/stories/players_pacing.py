"""Holding replies back: for the whole table, or for a player who has more to say."""

import time

from bot.domain.realms import Actor, Realm
from bot.domain.turns_rewinding import unanswered
from bot.engine.access import as_rewinder
from bot.engine.reply.worker import Conversations
from bot.engine.surface import Stage
from bot.engine.turns import recent
from bot.store import timelines
from bot.store.db.interface import Database

TYPING_SECONDS = 10  # Discord repeats the event about this often
LONGEST_TYPING = 30  # since the player's last post


class Pacing:
    def __init__(self, db: Database, conversations: Conversations, stage: Stage) -> None:
        self._db = db
        self._conversations = conversations
        self._stage = stage

    async def toggle_pause(self, actor: Actor, place_id: int) -> bool:
        """Returns whether the story is now paused. A reply under way waits for the resumption."""
        async with self._db.read() as tx:
            timeline = await as_rewinder(tx, actor, place_id)
        async with self._conversations.hold(timeline.id):
            async with self._db.write() as tx:
                paused = not (await timelines.get(tx, timeline.id)).paused
                await timelines.set_paused(tx, timeline.id, paused)
            # Who paused is not said: nobody should have to explain needing a break.
            await self._stage.tell(
                timeline,
                "⏸ Paused. What is written here now is not part of the story. /pause resumes."
                if paused
                else "▶ The story goes on.",
            )
        return paused

    async def stop_waiting_for(self, realm: Realm, user_id: int) -> None:
        """Has each of their tables that is waiting for all reckon its wait afresh."""
        async with self._db.read() as tx:
            own = await timelines.of_owner(tx, realm, user_id)
            joined = await timelines.of_guest(tx, realm, user_id)
        for each in (*own, *joined):
            if each.settings.turns == "wait for all" and each.call and each.call.not_before:
                async with self._conversations.hold(each.id), self._db.write() as tx:
                    if call := (await timelines.get(tx, each.id)).call:
                        await timelines.owe(tx, each.id, call.but(not_before=0))

    async def typing(self, actor: Actor, place_id: int) -> None:
        """Holds a reply that nobody has seen yet, if the one it answers is writing more."""
        async with self._db.read() as tx:
            timeline = await timelines.at_place(tx, actor.realm, place_id)
            if timeline is None or timeline.call is None or timeline.call.asked:
                return
            own = [
                p for p in unanswered(await recent(tx, timeline)) if p.author_id == actor.user_id
            ]
        until = min(time.time() + TYPING_SECONDS, own[-1].at + LONGEST_TYPING) if own else 0
        if until <= time.time() or not self._conversations.unseen(timeline.id):
            return
        async with self._conversations.hold(timeline.id), self._db.write() as tx:
            call = (await timelines.get(tx, timeline.id)).call
            if call and not call.asked and call.not_before < until:
                await timelines.owe(tx, timeline.id, call.but(not_before=until))
