"""Memories added by hand, which are kept from the start."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from bot.domain.base import new_id
from bot.domain.budgets_metering import Payer, paid_by
from bot.domain.memories import MAX_MEMORIES, Owner, Telling, checked_text
from bot.domain.names import listed, name_key
from bot.domain.realms import Actor
from bot.domain.setups import Character, Setup
from bot.domain.setups_personas import Persona
from bot.domain.timelines import Timeline
from bot.domain.turns import Kind, Line, Turn
from bot.engine.access import as_player, require_welcome
from bot.engine.catalogue.browse import Catalogue
from bot.engine.memories.duplicates import match
from bot.engine.reply.worker import Conversations
from bot.engine.safety.filters import Filters
from bot.engine.stories.checkpoints import turn_shown_by
from bot.engine.turns import append, setup_of, take_in
from bot.errors import NotFound, Refusal
from bot.recall.service import Recall
from bot.store import memories, personas, timelines, turns
from bot.store.db.interface import Database, Reader, Writer


@dataclass(frozen=True)
class Added:
    memory_id: int
    text: str
    outcome: str  # who will remember it, and where


class Adding:
    def __init__(
        self,
        db: Database,
        recall: Recall,
        catalogue: Catalogue,
        conversations: Conversations,
        filters: Filters,
        changed: Callable[[Timeline], None],
    ) -> None:
        self._db = db
        self._filters = filters
        self._recall = recall
        self._catalogue = catalogue
        self._conversations = conversations
        self._changed = changed

    async def turn_shown(self, actor: Actor, place_id: int, message_id: int) -> Turn | None:
        """The turn that a message shows, if that is part of a story of theirs."""
        async with self._db.read() as tx:
            if (timeline := await _seated_at(tx, actor, place_id)) is None:
                return None
            try:
                turn = await turn_shown_by(tx, timeline, message_id)
            except NotFound:
                return None
            return turn if await turns.is_on_path(tx, timeline.id, turn) else None

    async def in_story(self, actor: Actor, place_id: int) -> bool:
        async with self._db.read() as tx:
            return await _seated_at(tx, actor, place_id) is not None

    async def add(
        self,
        actor: Actor,
        place_id: int,
        text: str,
        character: str | None = None,
        source: Turn | None = None,
    ) -> Added:
        text = checked_text(text)
        if await self.in_story(actor, place_id):
            return await self._to_story(actor, place_id, text, character, source)
        if not character:
            raise Refusal("Say which character should remember that, or do this in your story.")
        entry = await self._catalogue.find(actor.realm, "character", character)
        await self._filters.saved(actor, text)
        async with self._db.read() as tx:
            persona = await personas.active(tx, actor) or Persona(name=actor.name)
        telling = await self._telling(actor, persona, [entry.id], text)
        async with self._db.write() as tx:
            await _store(tx, telling, [entry.id])
        outcome = (
            f"{entry.name} will remember this in your private stories as {persona.name}. For "
            "one that others can read, use /memory mode there, with share_here."
        )
        return Added(telling.memory_id, text, outcome)

    async def _to_story(
        self, actor: Actor, place_id: int, text: str, character: str | None, source: Turn | None
    ) -> Added:
        async with self._db.read() as tx:
            timeline = await as_player(tx, actor, place_id)
            setup = await setup_of(tx, timeline)
        player = setup.player(actor.user_id) or setup.players[0]
        cast = _hearers(setup, character, source)
        await self._filters.said(timeline, text, by=actor.user_id)
        ids = [each.id for each in cast]
        telling = await self._telling(actor, player.persona, ids, text)
        async with self._conversations.hold(timeline.id), self._db.write() as tx:
            await as_player(tx, actor, place_id)
            # The turn has no words, since other players and exports can see turns.
            line = Line(Kind.MEMORY, player.name, "", telling.at, actor.user_id)
            timeline = await append(tx, await take_in(tx, timeline.id), line)
            telling = replace(
                telling,
                story_id=timeline.story_id,
                turn_id=timeline.head_id,
                source_id=source.id if source else None,
                kind="moment" if source else "fact",
                audience=timeline.place.audience if timeline.place else None,
            )
            await _store(tx, telling, ids)
        self._changed(timeline)
        names = listed([each.name for each in cast])
        return Added(telling.memory_id, text, f"{names} will remember this. /undo takes it back.")

    async def _telling(
        self, actor: Actor, persona: Persona, character_ids: Sequence[int], text: str
    ) -> Telling:
        owner = Owner(actor.realm, actor.user_id, persona.id)
        async with self._db.read() as tx:
            known = await memories.live(tx, owner)
        known = [
            t for t in known if t.kept and t.owner == owner and t.character_id in character_ids
        ]
        with paid_by(Payer(actor.realm, actor.user_id)):
            found = await match(self._recall, text, "", persona.name, known)
        told = (found.repeats or new_id(), owner, character_ids[0], text, time.time())
        return Telling(*told, kept=True, replaces_id=found.replaces)


async def _seated_at(tx: Reader, actor: Actor, place_id: int) -> Timeline | None:
    await require_welcome(tx, actor)
    timeline = await timelines.at_place(tx, actor.realm, place_id)
    return timeline if timeline and (await setup_of(tx, timeline)).player(actor.user_id) else None


def _hearers(setup: Setup, name: str | None, source: Turn | None) -> list[Character]:
    if name:
        # The catalogue offers full names, and a story may call a character by a shorter one.
        typed = name_key(name)
        if called := [
            c for c in setup.cast if typed in name_key(c.name) or name_key(c.name) in typed
        ]:
            return called[:1]
        here = listed([each.name for each in setup.cast], "or")
        raise NotFound(f"Here you can tell {here}. To tell another, do this outside the story.")
    cast = [each for each in setup.cast if not source or setup.witnessed(each.id, source.depth)]
    if not cast:
        raise Refusal("Nobody now in the scene was there for that. Tell them with /memory add.")
    return cast


async def _store(tx: Writer, telling: Telling, character_ids: Sequence[int]) -> None:
    if not await memories.make_room(tx, telling.owner):
        raise Refusal(f"You have kept {MAX_MEMORIES:,} memories. Make room with /memory forget.")
    for character_id in character_ids:
        await memories.add(tx, replace(telling, character_id=character_id))
