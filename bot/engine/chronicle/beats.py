"""Takes a timeline's chronicles one step further."""

import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Protocol

from bot.domain.readings import Beat, ProposedMemory, Reading, fold
from bot.domain.relationships import Relationship
from bot.domain.state import State
from bot.domain.summaries import Span, Summary
from bot.domain.timelines import Timeline
from bot.domain.turns import Turn
from bot.engine.chronicle.tries import AT_ONCE, Tries
from bot.errors import ModelError
from bot.prompt.chronicle import reading_request, reading_schema
from bot.prompt.chronicle_answer import reading_of
from bot.providers.chat import ChatModels
from bot.store import checkpoints, chronicles, summaries, timelines, turns
from bot.store.chronicles import Unfolded
from bot.store.sql import Database, Reader, Writer

log = logging.getLogger(__name__)

BACKLOG = 25  # of more unread beats than this, the older ones are skipped
BATCH = 100  # beats that need no model, in one transaction


class Filing(Protocol):
    """What is to be done with a reading's memories."""

    async def store(self, tx: Writer) -> None: ...

    async def announce(self) -> None:
        """Once they are stored, unless a new chapter is being announced."""


OnProposals = Callable[[Beat, Sequence[ProposedMemory]], Awaitable[Filing]]
OnReading = Callable[[Writer, Beat, Reading], Awaitable[None]]
OnChapter = Callable[[Timeline, Relationship], Awaitable[None]]


@dataclass(frozen=True)
class _Work:
    timeline: Timeline
    changes: int | None
    state: State  # before the first of them
    closed: Sequence[Unfolded]
    unread: Beat | None  # if given, it is the only one, and needs the model


class Beats:
    def __init__(self, db: Database, models: ChatModels, idle_seconds: float) -> None:
        self._db = db
        self._models = models
        self._idle_seconds = idle_seconds
        self._tries = Tries()
        self.on_proposals: list[OnProposals] = []
        self.on_reading: list[OnReading] = []
        self.on_chapter: list[OnChapter] = []

    async def advance(self, timeline_id: int, *, hurry: bool) -> float | None:
        """Returns when to come again: AT_ONCE after doing something, None if all is done."""
        work = await self._db.reading(_next_work, timeline_id)
        if work is None:
            return None
        beat, reading, filings = work.unread, None, []
        if beat and not self._tries.spent(beat.last.id):
            if not hurry and (due := self._due(beat)) > time.time():
                return due
            with self._tries.trying(beat.last.id):
                reading = await self._read(beat, work.state)
            if reading is None:
                return AT_ONCE
            filings = [await hook(beat, reading.memories) for hook in self.on_proposals]
        async with self._db.write() as tx:
            unchanged = await turns.changes(tx, work.timeline.story_id) == work.changes
            chapters = await self._commit(tx, work, reading) if unchanged else []
            for filing in filings if unchanged else ():
                await filing.store(tx)
        self._tries.clear(work.closed[0].last.id)
        for filing in () if chapters else filings:
            await filing.announce()
        for relationship in chapters:
            for hook in self.on_chapter:
                await hook(work.timeline, relationship)
        return AT_ONCE

    def _due(self, beat: Beat) -> float:
        """A beat that ends at the head may yet be replaced by another take."""
        at_head = beat.last.id == beat.timeline.head_id
        idled = min(beat.last.at, beat.timeline.played_at) + self._idle_seconds
        return max(idled if at_head else AT_ONCE, self._tries.not_before(beat.last.id))

    async def _read(self, beat: Beat, state: State) -> Reading | None:
        setup = beat.setup
        known = state.seen(lambda depth: all(setup.witnessed(c.id, depth) for c in setup.cast))
        request = reading_request(beat, known, await self._models.context_tokens())
        try:
            answer = await self._models.complete_json(
                request, reading_schema(beat), background=True
            )
        except ModelError as error:
            log.warning("A beat was not read: %s %s", error, error.remedy)
            return None
        return None if answer is None else reading_of(answer, beat, known)

    async def _commit(self, tx: Writer, work: _Work, new: Reading | None) -> list[Relationship]:
        """Returns the relationships that began a chapter."""
        state, chapters = work.state, []
        for closed in work.closed:
            last, reading = closed.last, closed.reading or new or Reading()
            before, state = state, fold(state, [reading, closed.edit])
            skipped = new is None and (last.spoken or last.beat_start < last.depth)
            # A proposal's words are kept in one place only, where its owner can remove them.
            await chronicles.save(tx, last, reading.but(memories=()), state, skipped=skipped)
            span = Span(0, last.beat)
            told = Summary(span, last.id, last.beat_start, last.depth, reading.happened)
            await summaries.add(tx, last.story_id, told)
            if closed.reading is None:  # or it is only being folded again
                chapters += await _save_chapters(tx, last, before, state)
        if work.unread and new:
            for hook in self.on_reading:
                await hook(tx, work.unread, new)
        return chapters


async def _next_work(tx: Reader, timeline_id: int) -> _Work | None:
    if not await chronicles.is_behind(tx, timeline_id):
        return None
    timeline = await timelines.get(tx, timeline_id)
    changes = await turns.changes(tx, timeline.story_id)
    after, state = await chronicles.latest(tx, timeline, timeline.depth)
    closed = await chronicles.unfolded(tx, timeline_id, after, timeline.depth, BATCH)
    too_old = await chronicles.backlog_end(tx, timeline_id, after, BACKLOG)
    if ready := list(takewhile(lambda c: c.reading or c.last.depth <= too_old, closed)):
        return _Work(timeline, changes, state, ready, None)
    last, beat = closed[0].last, None
    if spoken := await chronicles.readable(tx, timeline_id, last.beat_start, last.depth):
        beat = Beat(timeline, await turns.setup(tx, spoken[0].setup_id), spoken, last)
    return _Work(timeline, changes, state, closed[:1], beat)


async def _save_chapters(tx: Writer, last: Turn, before: State, after: State) -> list[Relationship]:
    begun = [
        bond
        for bond in after.relationships
        if bond.chapter > before.relationship(bond.pair).chapter
    ]
    for bond in begun:
        character = (await turns.setup(tx, last.setup_id)).character(bond.pair.character_id)
        name = f"Chapter {bond.chapter}" + (f" with {character.name}" if character else "")
        await checkpoints.add_automatic(tx, last, name)
    return begun
