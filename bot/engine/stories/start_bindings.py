"""Channels that an admin gives to a character, and those where stories may be opened."""

from dataclasses import replace

from bot.domain.catalogue import Entry
from bot.domain.realms import Actor, Place
from bot.domain.setups import Player
from bot.domain.setups_personas import Persona
from bot.domain.timelines import Binding
from bot.engine.access import require_admin
from bot.engine.reply.worker import Conversations
from bot.engine.stories.start import Openings, note_binding
from bot.errors import Refusal
from bot.store import audit, realms, timelines
from bot.store.db.interface import Database

# Stands for {{user}} until somebody writes in the channel.
_VISITOR = Player(user_id=0, persona=Persona(name="Stranger"))


class Bindings:
    def __init__(self, db: Database, openings: Openings, conversations: Conversations) -> None:
        self._db = db
        self._openings = openings
        self._conversations = conversations

    async def bind(
        self, actor: Actor, place: Place, channel_name: str, character: Entry, answers: Binding
    ) -> None:
        """Binding the same character again changes what it answers, and keeps its story."""
        async with self._db.write() as tx:
            await require_admin(tx, actor)
            there = await timelines.at_place(tx, actor.realm, place.id)
            if there and there.character_id == character.id:
                await timelines.set_binding(tx, there.id, answers)
                await note_binding(tx, actor, character, place, answers)
                return
        if there:
            raise Refusal("Another character is bound to this channel. /admin unbind it first.")
        plan = await self._openings.plan(actor, character, fresh=True, binding=answers)
        title = f"{character.name} in #{channel_name}"
        plan = replace(plan, title=title, setup=plan.setup.but(players=(_VISITOR,)))
        await self._openings.begin(actor, plan, place)

    async def unbind(self, actor: Actor, place_id: int) -> None:
        async with self._db.read() as tx:
            await require_admin(tx, actor)
            timeline = await timelines.at_place(tx, actor.realm, place_id)
        if timeline is None or not timeline.binding:
            raise Refusal("No character is bound here. Use this in the channel that has one.")
        async with self._conversations.hold(timeline.id), self._db.write() as tx:
            await timelines.vacate(tx, actor.realm, place_id)
            await audit.record(tx, actor, "unbind", f"<#{place_id}>")

    async def open_channels(self, actor: Actor) -> tuple[int, ...]:
        """Where stories may be opened. Empty: anywhere."""
        async with self._db.read() as tx:
            return (await realms.settings(tx, actor.realm)).play_channels
