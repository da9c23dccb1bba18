"""Making a memory go, and stay gone."""

import logging
from collections.abc import Callable, Sequence

from bot.domain.memories import Telling
from bot.domain.realms import Actor
from bot.domain.turns import Turn
from bot.engine.access import require_welcome
from bot.engine.events import Events
from bot.engine.memories.duplicates import Wording, marks_of, telling_terms
from bot.engine.privacy.footprint import Footprint
from bot.engine.privacy.retract import Retraction
from bot.errors import GreenroomError, NotFound
from bot.recall import words
from bot.store import memories, personas, recall_index, timelines, turns
from bot.store.db.interface import Database, Writer
from bot.tasks import KeyedWorker, Tasks, slices

log = logging.getLogger(__name__)

MAX_UNTIDY = 100_000  # stories


class Forgetting:
    def __init__(self, db: Database, events: Events) -> None:
        self._db = db
        self._events = events

    async def discard(self, actor: Actor, memory_ids: Sequence[int]) -> int:
        """Turns down waiting ones. What was said stays part of its story."""
        async with self._db.write() as tx:
            await require_welcome(tx, actor)
            own = await memories.of_user(tx, actor)
            unwanted = [each for each in own if each.memory_id in memory_ids and not each.kept]
            await dismiss(tx, unwanted)
            await memories.remove(tx, unwanted)
        return len({each.memory_id for each in unwanted})

    async def forget(self, actor: Actor, memory_id: int) -> None:
        await self._forget(actor, lambda each: each.memory_id == memory_id)

    async def forget_all(self, actor: Actor, character_id: int) -> None:
        await self._forget(actor, lambda each: each.character_id == character_id)

    async def _forget(self, actor: Actor, chosen: Callable[[Telling], bool]) -> None:
        async with self._db.read() as tx:
            await require_welcome(tx, actor)
            unwanted = list(filter(chosen, await memories.of_user(tx, actor)))
            names = {each.identity: each.name for each in await personas.of_user(tx, actor)}
            characters = list({each.character_id for each in unwanted})
            stories = await memories.stories_with(tx, actor, characters)
        if not unwanted:
            raise NotFound("That has already been forgotten. See /memory list.")
        wordings = {Wording.of(t.text, names.get(t.owner.persona_id, actor.name)) for t in unwanted}
        # A first persona has memories from before it had its name.
        wordings |= {Wording.of(t.text, actor.name) for t in unwanted if not t.owner.persona_id}
        sources = {each.source_id for each in unwanted if each.source_id}
        for story_id in stories:  # first, so that after a crash it can be forgotten again
            await self._bar(actor, story_id, wordings, sources)
        async with self._db.read() as tx:
            unwanted = list(filter(chosen, await memories.of_user(tx, actor)))
        async for some in slices(unwanted):
            async with self._db.write() as tx:
                await dismiss(tx, some)
                await memories.remove(tx, some)

    async def _bar(
        self, actor: Actor, story_id: int, wordings: set[Wording], sources: set[int]
    ) -> None:
        """Only their own turns and the replies to them. Other players' stay as they are."""
        found = await Footprint.of(self._db, story_id, actor.user_id)
        told = sources & found.theirs
        async with self._db.read() as tx:
            told |= {each for source in told for each in await memories.answers_to(tx, source)}
        theirs = [t for t in found.story if t.spoken and t.id in found.theirs]
        theirs += found.story[:1] if found.founded else []
        barred = []
        async for some in slices(theirs):
            barred += [turn for turn in some if turn.id in told or _states(turn, wordings)]
        if not barred:
            return
        async for some in slices(barred):
            await self._db.writing(recall_index.bar_turns, some)
        retraction = Retraction(found.story, {turn.id for turn in barred}, actor.user_id)
        await retraction.run(self._db)
        async with self._db.write() as tx:
            await retraction.finish(tx)
            branches = await timelines.of_story(tx, story_id)
        for timeline in branches:
            self._events.timeline_changed(timeline)


def _states(turn: Turn, wordings: set[Wording]) -> bool:
    terms = set(words.terms(f"{turn.text}\n{turn.direction}"))
    return any(wording.stated_in(terms) for wording in wordings)


async def dismiss(tx: Writer, tellings: Sequence[Telling]) -> None:
    """These wordings are not proposed again."""
    for each in tellings:
        source = next(iter(await turns.get_many(tx, [each.source_id or 0])), None)
        await memories.dismiss(tx, each.owner, each.character_id, marks_of(each.text, source))


async def drop_derived(tx: Writer, turn: Turn) -> None:
    """Removes what came from a turn, which is given as it was before its correction.

    The beat is read again, so the rest of its proposals return. A kept memory of another turn
    stays, unless it has a word that only this one can have given it.
    """
    said, derived = set(words.terms(f"{turn.text} {turn.direction}")), []
    for each in await memories.read_with(tx, turn):
        sources = await turns.get_many(tx, [each.source_id or 0])
        own = {term for s in sources for term in words.terms(f"{s.speaker} {s.text} {s.direction}")}
        borrowed = (said - own) & telling_terms(each.text)
        hung = await turns.get(tx, each.turn_id) if each.turn_id else turn
        if each.source_id == turn.id or (borrowed if each.kept else await _holds(tx, hung, turn)):
            derived.append(each)
        elif (said - own) & set(words.terms(each.situations)):
            await memories.drop_situations(tx, each.memory_id)
    await memories.remove(tx, derived)


async def _holds(tx: Writer, last: Turn, turn: Turn) -> bool:
    """Whether the turn leads to `last`, in the same beat."""
    while last.depth > turn.depth and last.parent_id:
        last = await turns.get(tx, last.parent_id)
    return last.id == turn.id


class MemoryCleanup:
    """Follows changes to stories, so that only kept memories outlive a deleted one."""

    def __init__(self, db: Database) -> None:
        self._db = db
        # Not among the engine's tasks: a stop waits for it, since no later start would take it up.
        self._worker = KeyedWorker(Tasks(), "tidying memories", self._tidy, MAX_UNTIDY)

    def nudge(self, story_id: int) -> None:
        self._worker.nudge(story_id)

    async def settled(self) -> None:
        await self._worker.settled()

    async def _tidy(self, story_id: int) -> None:
        try:
            await self._db.writing(memories.tidy, story_id)
        except GreenroomError as error:
            log.warning("A story's memories were not tidied: %s", error)
