"""Making a fact go, and stay gone."""

import asyncio
from collections.abc import Callable, Sequence

from bot.domain.memories import Telling
from bot.domain.realms import Actor
from bot.domain.timelines import Timeline
from bot.domain.turns import Turn
from bot.engine.access import require_welcome
from bot.engine.memories.likeness import Gist, marks_of
from bot.errors import NotFound
from bot.memory import words
from bot.store import chronicles, indexing, memories, memory_choices, personas, timelines, turns
from bot.store.sql import Database, Writer

PAGE = 500  # turns


class Forgetting:
    def __init__(self, db: Database, changed: Callable[[Timeline], None]) -> None:
        self._db = db
        self._changed = changed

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
            names = {each.id: each.name for each in await personas.of_user(tx, actor)}
            characters = list({each.character_id for each in unwanted})
            stories = await memories.stories_with(tx, actor, characters)
        if not unwanted:
            raise NotFound("That has already been forgotten. See /memory list.")
        gists = {Gist.of(t.text, names.get(t.owner.persona_id, actor.name)) for t in unwanted}
        barred = [turn_id for story in stories for turn_id in await self._stating(story, gists)]
        async with self._db.write() as tx:
            unwanted = list(filter(chosen, await memories.of_user(tx, actor)))
            for source_id in {each.source_id for each in unwanted if each.source_id}:
                barred += [source_id, *await memories.answers_to(tx, source_id)]
            await dismiss(tx, unwanted)
            await memories.remove(tx, unwanted)
            touched = await _bar(tx, sorted(set(barred)))
        for timeline in touched:
            self._changed(timeline)

    async def _stating(self, story_id: int, gists: set[Gist]) -> list[int]:
        found: list[int] = []
        after = 0
        while True:
            async with self._db.read() as tx:
                page = await memories.words_after(tx, story_id, after, PAGE)
            if not page:
                return found
            found += await asyncio.to_thread(_stating, page, gists)
            after = page[-1][0]


def _stating(said: Sequence[tuple[int, str]], gists: set[Gist]) -> list[int]:
    worded = ((turn_id, set(words.terms(text))) for turn_id, text in said)
    return [turn_id for turn_id, terms in worded if any(g.stated_in(terms) for g in gists)]


async def _bar(tx: Writer, turn_ids: Sequence[int]) -> list[Timeline]:
    stories = set()
    for first in range(0, len(turn_ids), PAGE):
        for turn in await turns.get_many(tx, turn_ids[first : first + PAGE]):
            await indexing.bar_turns(tx, turn.story_id, [turn.id])
            await chronicles.forget_turn(tx, turn)
            stories.add(turn.story_id)
    return [timeline for story in stories for timeline in await timelines.of_story(tx, story)]


async def dismiss(tx: Writer, tellings: Sequence[Telling]) -> None:
    """These wordings are not proposed again."""
    for each in tellings:
        source = next(iter(await turns.get_many(tx, [each.source_id or 0])), None)
        await memory_choices.dismiss(tx, each.owner, each.character_id, marks_of(each.text, source))


async def drop_derived(tx: Writer, turn: Turn) -> None:
    """Removes what came from a turn, which is given as it was before its correction.

    The beat is read again, so the rest of its proposals return. A kept memory of another turn
    stays, unless it has a word that only this one can have given it.
    """
    said, derived = set(words.terms(f"{turn.text} {turn.direction}")), []
    for each in await memories.read_with(tx, turn):
        sources = await turns.get_many(tx, [each.source_id or 0])
        own = {term for s in sources for term in words.terms(f"{s.speaker} {s.text} {s.direction}")}
        borrowed = (said - own).intersection(words.terms(each.text))
        hung = await turns.get(tx, each.turn_id) if each.turn_id else turn
        if each.source_id == turn.id or (borrowed if each.kept else await _holds(tx, hung, turn)):
            derived.append(each)
    await memories.remove(tx, derived)


async def _holds(tx: Writer, last: Turn, turn: Turn) -> bool:
    """Whether the turn leads to `last`, in the same beat."""
    while last.depth > turn.depth and last.parent_id:
        last = await turns.get(tx, last.parent_id)
    return last.id == turn.id
