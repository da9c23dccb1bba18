"""A player's own memories: finding them, deciding about them and adding them by hand."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.domain.base import new_id
from bot.domain.budgets import Payer, paid_by
from bot.domain.chat import estimate_tokens
from bot.domain.memories import (
    MAX_MEMORIES,
    MAX_PINS,
    MODES,
    PIN_TOKENS,
    Memory,
    Owner,
    Telling,
    checked_text,
    latest_of_each,
    replaced,
)
from bot.domain.names import listed, matching, name_key, pick
from bot.domain.realms import Actor
from bot.domain.setups import Character, Persona, Setup
from bot.domain.timelines import Timeline
from bot.domain.turns import Kind, Turn, TurnContent
from bot.engine.access import as_player, require_welcome
from bot.engine.catalogue.browse import Catalogue, entry_for
from bot.engine.events import Events
from bot.engine.memories.duplicates import Wording, match
from bot.engine.memories.forget import dismiss
from bot.engine.memories.select import is_alone
from bot.engine.reply.worker import TimelineWorkers
from bot.engine.safety.filters import Filters
from bot.engine.stories.checkpoints import turn_shown_by
from bot.engine.surface import Surface
from bot.engine.turns import append, setup_of, take_in
from bot.errors import NotFound, Refusal
from bot.recall.service import Recall
from bot.store import memories, own_characters, personas, timelines, turns
from bot.store.db.interface import Database, Reader, Writer

FOUND = 10
NEAR_COSINE = 0.18  # a word or two against a sentence scores low


class MemoryManager:
    def __init__(self, db: Database, recall: Recall, filters: Filters, surface: Surface) -> None:
        self._surface = surface
        self._db = db
        self._filters = filters
        self._recall = recall

    async def all(self, actor: Actor, place_id: int | None = None) -> list[Memory]:
        """Oldest first. Of the story at that place, only those on its branch."""
        async with self._db.read() as tx:
            return await _all(tx, actor, place_id)

    async def waiting(self, actor: Actor, character_id: int | None = None) -> list[Memory]:
        own = [each for each in await self.all(actor) if not each.latest.kept]
        return [each for each in own if not character_id or character_id in each.characters]

    async def of_character(
        self, actor: Actor, place_id: int, name: str
    ) -> tuple[int, str, list[Memory]]:
        """The id and name of a character who knows something of them, and what that is."""
        async with self._db.read() as tx:
            own = await _all(tx, actor, place_id)
            known = await _names(
                tx, actor, {t.character_id for t in await memories.of_user(tx, actor)}
            )
        what = "character with memories of you"
        found = pick(known, name, known.__getitem__, what=what, see="/memory list", loose=True)
        return found, known[found], [each for each in own if found in each.characters]

    async def find(self, actor: Actor, place_id: int, typed: str) -> Memory:
        """By its number in the list, its id, or words that only it has."""
        own, typed = await self.all(actor, place_id), typed.strip()
        found = [each for each in own if typed in (str(each.number), str(each.id))]
        if not found and typed and not typed.isdecimal():
            found = [each for each in own if name_key(each.text) == name_key(typed)]
            found = found or matching(own, typed, lambda each: each.text)
        if len(found) > 1:
            raise Refusal(f"{len(found)} memories say that. Give its number in /memory list.")
        if not found:
            raise NotFound("You have no such memory. Give its number in /memory list.")
        return found[0]

    async def search(self, actor: Actor, place_id: int, query: str) -> list[Memory]:
        query, own = checked_text(query), await self.all(actor, place_id)
        with paid_by(Payer(actor.realm, actor.user_id)):
            cosines = await self._recall.similarities(query, [each.latest for each in own])
        asked, scored = Wording.of(query).terms, []
        for each, cosine in zip(own, cosines or [0.0] * len(own), strict=True):
            shared = len(asked & Wording.of(each.text).terms) + (
                name_key(query) in name_key(each.text)
            )
            if shared or cosine >= NEAR_COSINE:
                scored.append((shared + cosine, each))
        return [each for _, each in sorted(scored, key=lambda pair: -pair[0])[:FOUND]]

    async def source(self, memory: Memory) -> tuple[int, int] | None:
        async with self._db.read() as tx:
            return await memories.source_message(tx, memory.latest)

    async def keep(self, actor: Actor, memory_ids: Sequence[int]) -> list[Memory]:
        """Returns those that were still waiting."""
        async with self._db.write() as tx:
            own = await _all(tx, actor)
            waiting = [each for each in own if each.id in memory_ids and not each.latest.kept]
            for each in waiting:
                await memories.keep(tx, each.id)
        return waiting

    async def edit(self, actor: Actor, memory_id: int, text: str) -> str:
        """Rewording a memory keeps it."""
        text = checked_text(text)
        await self._filters.saved(actor, text)
        async with self._db.write() as tx:
            memory = await _one(tx, actor, memory_id)
            if text != memory.text:
                told = await memories.of_user(tx, actor)
                await dismiss(tx, [each for each in told if each.memory_id == memory_id])
                await memories.reword(tx, memory_id, text)
            await memories.keep(tx, memory_id)
            if memory.latest.pinned:
                await _require_pins_fit(tx, actor, memory)
        if text != memory.text:
            with paid_by(Payer(actor.realm, actor.user_id)):
                self._recall.hold([replace(memory.latest, text=text, situations="")])
        return text

    async def toggle_pin(self, actor: Actor, memory_id: int) -> str:
        """Says which way it went. Pinning a memory keeps it."""
        async with self._db.write() as tx:
            memory = await _one(tx, actor, memory_id)
            await memories.set_pinned(tx, memory_id, pinned := not memory.latest.pinned)
            if pinned:
                await memories.keep(tx, memory_id)
                await _require_pins_fit(tx, actor, memory)
        if pinned:
            return (
                "Pinned: always in mind, in the stories where it may come up. Pin again to unpin."
            )
        return "Unpinned. It gives way to others when there are too many to have in mind."

    async def choose(
        self, actor: Actor, place_id: int, mode: str | None, share_here: bool | None
    ) -> list[str]:
        """Changes whichever is given, and says how things now stand."""
        chosen = next((each for each in MODES if mode and each == mode.lower()), None)
        if mode and not chosen:
            raise Refusal(f"The modes are: {', '.join(MODES)}.")
        async with self._db.write() as tx:
            await require_welcome(tx, actor)
            if chosen:
                await memories.set_mode(tx, actor.realm, actor.user_id, chosen)
            if share_here is not None:
                story = await as_player(tx, actor, place_id)
                await memories.set_consent(tx, story, actor.user_id, share_here)
            now = await memories.mode(tx, actor.realm, actor.user_id)
        return [f"Mode: {now}. {MODES[now]}", *await self._reach(actor, place_id)]

    async def _reach(self, actor: Actor, place_id: int) -> list[str]:
        async with self._db.read() as tx:
            timeline = await timelines.at_place(tx, actor.realm, place_id)
            if timeline is None or not (setup := await setup_of(tx, timeline)).player(
                actor.user_id
            ):
                return []
            consents = await memories.consents(tx, timeline, actor.user_id)
        if await is_alone(self._db, self._surface, timeline, setup):
            return ["This story is yours alone, so all that you have kept can come up in it."]
        if consents:
            return [
                "All that you have kept can come up in this story, in front of whoever reads it."
            ]
        return [
            "Others can read this story, so only memories made in front of the same readers come "
            "up in it. /memory list shows which, and can let in the rest."
        ]


async def _all(tx: Reader, actor: Actor, place_id: int | None = None) -> list[Memory]:
    await require_welcome(tx, actor)
    here = await timelines.at_place(tx, actor.realm, place_id) if place_id else None
    told = await memories.live(tx, actor, here)
    names = await _names(tx, actor, {each.character_id for each in told})
    worn = {each.identity: each.name for each in await personas.of_user(tx, actor)}
    knowers: dict[int, dict[int, str]] = {}
    for each in told:
        knowers.setdefault(each.memory_id, {})[each.character_id] = names[each.character_id]
    gone = replaced(told)
    return [
        Memory(n, t, knowers[t.memory_id], worn.get(t.owner.persona_id, ""), t.memory_id in gone)
        for n, t in enumerate(latest_of_each(told), 1)
    ]


async def _names(tx: Reader, actor: Actor, character_ids: set[int]) -> dict[int, str]:
    names = {}
    for each in character_ids:
        entry = await entry_for(tx, actor.realm, each, actor.user_id)
        name = entry.name if entry else await own_characters.first_name(tx, each)
        names[each] = name or "A character"
    return names


async def _one(tx: Reader, actor: Actor, memory_id: int) -> Memory:
    for each in await _all(tx, actor):
        if each.id == memory_id:
            return each
    raise NotFound("That memory is gone. See /memory list.")


async def _require_pins_fit(tx: Reader, actor: Actor, memory: Memory) -> None:
    pins = [each for each in await _all(tx, actor) if each.latest.pinned]
    for character_id, name in memory.characters.items():
        texts = [
            each.text
            for each in pins
            if character_id in each.characters and each.latest.owner == memory.latest.owner
        ]
        if len(texts) > MAX_PINS or sum(map(estimate_tokens, texts)) > PIN_TOKENS:
            raise Refusal(
                f"{name} has room for {MAX_PINS} short pinned memories, and this would not fit. "
                "/memory pin unpins one, and /memory edit shortens it."
            )


@dataclass(frozen=True)
class Added:
    memory_id: int
    text: str
    outcome: str  # who will remember it, and where


class ManualMemories:
    """Memories added by hand, which are kept from the start."""

    def __init__(
        self,
        db: Database,
        recall: Recall,
        catalogue: Catalogue,
        workers: TimelineWorkers,
        filters: Filters,
        events: Events,
    ) -> None:
        self._db = db
        self._filters = filters
        self._recall = recall
        self._catalogue = catalogue
        self._workers = workers
        self._events = events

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
        entry = await self._catalogue.find(actor.realm, "character", character, actor.user_id)
        await self._filters.saved(actor, text)
        async with self._db.read() as tx:
            persona = await personas.active(tx, actor) or Persona(name=actor.name)
        telling = await self._telling(actor, persona, [entry.id], text)
        async with self._db.write() as tx:
            await _store(tx, telling, [entry.id])
        self._hold(telling)
        outcome = (
            f"{entry.name} will remember this in your private stories as {persona.name}. For "
            "one that others can read, press Use them here, which /play and /memory list offer."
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
        async with self._workers.hold(timeline.id), self._db.write() as tx:
            await as_player(tx, actor, place_id)
            # The turn has no words, since other players and exports can see turns.
            content = TurnContent(Kind.MEMORY, player.name, "", telling.at, actor.user_id)
            timeline = await append(tx, await take_in(tx, timeline.id), content)
            telling = replace(
                telling,
                story_id=timeline.story_id,
                turn_id=timeline.head_id,
                source_id=source.id if source else None,
                kind="moment" if source else "fact",
                audience=timeline.place.audience if timeline.place else None,
            )
            await _store(tx, telling, ids)
        self._hold(telling)
        self._events.timeline_changed(timeline)
        names = listed([each.name for each in cast])
        return Added(telling.memory_id, text, f"{names} will remember this. /undo takes it back.")

    def _hold(self, telling: Telling) -> None:
        with paid_by(Payer(telling.owner.realm, telling.owner.user_id)):
            self._recall.hold([telling])

    async def _telling(
        self, actor: Actor, persona: Persona, character_ids: Sequence[int], text: str
    ) -> Telling:
        owner = Owner(actor.realm, actor.user_id, persona.identity)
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
    cast = [each for each in setup.cast if not source or setup.was_present(each.id, source.depth)]
    if not cast:
        raise Refusal("Nobody now in the scene was there for that. Tell them with /memory add.")
    return cast


async def _store(tx: Writer, telling: Telling, character_ids: Sequence[int]) -> None:
    if not await memories.make_room(tx, telling.owner):
        raise Refusal(f"You have kept {MAX_MEMORIES:,} memories. Make room with /memory forget.")
    for character_id in character_ids:
        await memories.add(tx, replace(telling, character_id=character_id))
