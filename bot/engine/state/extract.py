"""Has a model read a timeline's next beat, for its state, summary, memories and labels."""

import asyncio
import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from bot.domain.budgets import Payer, paid_by
from bot.domain.earlier import carried_on
from bot.domain.relationships import Relationship
from bot.domain.state import Beat, Reading, State, fold
from bot.domain.summaries import Span, Summary
from bot.domain.timelines import Timeline
from bot.domain.turns import MAX_UNREAD_BEATS, Kind, Turn
from bot.engine.events import Events
from bot.engine.memories.proposals import Filing, Proposals
from bot.engine.moderation.labels import Labels, Verdict
from bot.engine.state.chapters import ChapterLines, Turned, turns_taken
from bot.engine.state.folding import state_at
from bot.engine.state.records import Records
from bot.engine.state.retries import AT_ONCE, Tries, after_limit
from bot.errors import LimitReached, ModelError
from bot.prompt.extraction import reading_request
from bot.prompt.readings import labels_of, reading_of
from bot.providers.chat.models import ChatModels
from bot.store import checkpoints, payers, states, summaries, timelines, turns
from bot.store.db.interface import Database, Reader, Writer
from bot.store.payers import Debt
from bot.store.states import BeatState, Unfolded
from bot.tasks import rest_after

log = logging.getLogger(__name__)

BATCH = 25  # beats that need no model, in one transaction
NEWS_TURNS = 24


@dataclass(frozen=True)
class _Work:
    timeline: Timeline
    changes: int | None
    state: State  # before the first of them
    closed: Sequence[Unfolded]
    unread: Beat | None = None  # if given, it is the only one, and needs the model
    debt: Debt | None = None  # for that
    postponed: bool = False
    followed_by: int | None = None  # who pays for a new beat that waits behind it


@dataclass(frozen=True)
class _Folded:
    row: BeatState
    summary: Summary
    chapters: Sequence[Relationship]  # those that rose to a new one
    turned: Sequence[Turned]
    again: bool  # it had its reading already


class StateExtractor:
    def __init__(
        self,
        db: Database,
        models: ChatModels,
        records: Records,
        chapters: ChapterLines,
        idle_seconds: float,
        labels: Labels,
        proposals: Proposals,
        events: Events,
    ) -> None:
        self._db = db
        self._records = records
        self._chapters = chapters
        self._events = events
        self._proposals = proposals
        self._labels = labels
        self._models = models
        self._idle_seconds = idle_seconds
        self._tries = Tries()

    async def advance(self, timeline_id: int, *, hurry: bool) -> float | None:
        """Returns when to come again: AT_ONCE after doing something, None if all is done."""
        waits, began = [], time.perf_counter()
        async with self._db.read() as tx:  # not on the quick reader, which replies need
            waiting = await _waiting(tx, timeline_id)
        for work in waiting:
            if (due := await self._do(work, hurry)) == AT_ONCE:
                if len(work.closed) == BATCH:  # a long story is being folded
                    await rest_after(time.perf_counter() - began)
                return due
            waits += [due] if due else []
        return min(waits, default=None)

    async def _do(self, work: _Work, hurry: bool) -> float | None:
        """New play never waits for another's allowance, nor for a burst of edits to end."""
        beat, debt = work.unread, work.debt
        if not (beat and debt) or self._tries.spent(beat.last.id):
            return await self._store(work)
        if not hurry and (due := debt.corrected_at + self._idle_seconds) > time.time():
            return await self._store(work, postponing=debt) if work.followed_by else due
        if not hurry and (due := self._due(beat)) > time.time():
            return due
        payer = Payer(
            work.timeline.realm, debt.user_id, background=True, timeline_id=work.timeline.id
        )
        try:
            with paid_by(payer), self._tries.trying(beat.last.id):
                reading, verdict = await self._read(beat, work.state)
                if reading is None:
                    return AT_ONCE
                filing = await self._proposals.sift(beat, reading.memories)
        except LimitReached as limit:
            if work.followed_by in (None, debt.user_id):
                return after_limit(limit, hurry=hurry)
            return await self._store(work, postponing=debt)
        return await self._store(work, reading, filing, verdict)

    async def _store(
        self,
        work: _Work,
        reading: Reading | None = None,
        filing: Filing | None = None,
        verdict: Verdict | None = None,
        postponing: Debt | None = None,
    ) -> float:
        last, story_id = work.closed[0].last, work.timeline.story_id
        folded = _folded(work, reading)
        async with self._db.write() as tx:
            unchanged = await turns.changes(tx, story_id) == work.changes
            if not (unchanged or (reading and await _still_holds(tx, work))):
                if reading:
                    self._tries.wasted(last.id)
                return AT_ONCE
            if work.postponed and work.debt and reading:
                await states.drop_readings(tx, last, work.debt.user_id)
            if work.postponed and not reading:
                chapters = []  # it is given up, and its stand-in stays
                await payers.settle(tx, (last.id, 0))
            else:
                # Snapshots cover a prefix, and a correction may have dropped the one before.
                chapters = await _commit(tx, folded, snapshots=unchanged)
            if postponing:
                await payers.postpone(tx, story_id, postponing)
            if filing:
                await filing.store(tx)
            if verdict:
                await verdict.store(tx)
        if not postponing:
            self._tries.clear(last.id)
        if verdict:
            await verdict.announce()
        if filing:
            filing.index()
        if reading and work.unread and _is_news(work):
            await self._chapters.announce(work.unread, folded[0].turned)
        if filing and not chapters:  # a new chapter brings its own offer
            await filing.announce()
        for relationship in chapters:
            await self._events.chapter_began(work.timeline, relationship)
        return AT_ONCE

    def _due(self, beat: Beat) -> float:
        """A beat that ends at the head may yet get another take, unless a change closes it."""
        at_head = beat.last.id == beat.timeline.head_id and beat.last.kind is not Kind.CHANGE
        idled = min(beat.last.at, beat.timeline.played_at) + self._idle_seconds
        return max(idled if at_head else AT_ONCE, self._tries.not_before(beat.last.id))

    async def _read(self, beat: Beat, state: State) -> tuple[Reading | None, Verdict | None]:
        setup, context = beat.setup, await self._models.records_context()
        rough = await self._models.records_are_rough()
        around = await self._records.around(beat.timeline, setup, state)
        all_knew = all(setup.witnessed(each.id, 0) for each in setup.cast)
        known = carried_on(around.state.seen_by(setup), around.earlier if all_knew else ())
        request, schema = await asyncio.to_thread(
            reading_request, beat, known, around.cards, context, rough=rough
        )
        try:
            answer = await self._models.complete_json(request, schema, "background")
            if answer is None:
                return None, None
            verdict = await self._labels.judge(beat, labels_of(answer, beat))
        except ModelError as error:
            log.warning("A beat was not read: %s %s", error, error.remedy)
            return None, None
        reading = reading_of(answer, beat, known).starting_from(around.starts)
        return reading.but(strayed=verdict.strayed), verdict


def _is_news(work: _Work) -> bool:
    """Not when a beat is read again after a correction, nor of a long past, as after an import."""
    again = work.postponed or (work.debt is not None and work.debt.corrected_at > 0)
    return not again and work.timeline.depth - work.closed[0].last.depth <= NEWS_TURNS


def _folded(work: _Work, new: Reading | None) -> list[_Folded]:
    state, found = work.state, []
    for closed in work.closed:
        last, reading = closed.last, closed.reading or new or Reading()
        before, state = state, fold(state, [reading, closed.edit])
        skipped = new is None and (last.spoken or last.beat_start < last.depth)
        # A proposal's words are kept in one place only, where its owner can remove them.
        row = BeatState(last, skipped, reading.but(memories=()).to_json(), state.to_json())
        told = Summary(Span(0, last.beat), last.id, last.beat_start, last.depth, reading.happened)
        turned = list(turns_taken(before, reading))
        begun = [each.after for each in turned if each.rose]
        if closed.edit and (pair := closed.edit.pair) and closed.edit.field == "chapter":
            begun += [
                b
                for b in [state.relationship(pair)]
                if b.chapter > before.relationship(pair).chapter
            ]
        found.append(_Folded(row, told, begun, turned, again=closed.reading is not None))
    return found


async def _commit(tx: Writer, folded: Sequence[_Folded], *, snapshots: bool) -> list[Relationship]:
    """Returns the relationships that began a chapter."""
    rows = [each.row if snapshots else each.row._replace(state=None) for each in folded]
    await states.save_all(tx, rows)
    await summaries.add(tx, rows[0].last.story_id, *(each.summary for each in folded))
    new = [each for each in folded if not each.again]
    await payers.settle(tx, *((each.row.last.id, 0) for each in new))
    for last, bond in ((each.row.last, bond) for each in new for bond in each.chapters):
        character = (await turns.setup(tx, last.setup_id)).character(bond.pair.character_id)
        name = f"Chapter {bond.chapter}" + (f" with {character.name}" if character else "")
        await checkpoints.add_automatic(tx, last, name)
    return [bond for each in new for bond in each.chapters]


async def _waiting(tx: Reader, timeline_id: int) -> list[_Work]:
    """The next work on the path, and then what has been postponed."""
    timeline = await timelines.get(tx, timeline_id)
    behind = await states.is_behind(tx, timeline_id)
    found = [await _next_work(tx, timeline)] if behind else []
    if not found or found[0].unread:  # else there is folding to do first
        for debt in await payers.postponed(tx, timeline, readings=True):
            last = await turns.get(tx, debt.turn_id)
            after, state = await states.latest(tx, timeline, last.beat_start - 1)
            if after == last.beat_start - 1:
                changes = await turns.changes(tx, last.story_id)
                beat = await _beat(tx, timeline, last)
                [stand_in] = await states.unfolded(tx, timeline_id, after, last.depth, 1)
                closed = [replace(stand_in, reading=None)]
                found.append(_Work(timeline, changes, state, closed, beat, debt, postponed=True))
    return found


async def _next_work(tx: Reader, timeline: Timeline) -> _Work:
    changes = await turns.changes(tx, timeline.story_id)
    after, state = await states.latest(tx, timeline, timeline.depth)
    closed = await states.unfolded(tx, timeline.id, after, timeline.depth, BATCH)
    too_old = (
        -1
        if closed[0].reading
        else await states.backlog_end(tx, timeline.id, after, MAX_UNREAD_BEATS)
    )
    if ready := list(takewhile(lambda c: c.reading or c.last.depth <= too_old, closed)):
        return _Work(timeline, changes, state, ready)
    last, followed_by = closed[0].last, None
    debt = await payers.rework(tx, last.id, 0)
    debt = debt or Debt(last.id, 0, await payers.of_turn(tx, timeline, last.id))
    if (newest := await states.new_beat(tx, timeline.id)) and newest != last.id:
        followed_by = await payers.of_turn(tx, timeline, newest)
    beat = await _beat(tx, timeline, last)
    return _Work(timeline, changes, state, closed[:1], beat, debt, followed_by=followed_by)


async def _beat(tx: Reader, timeline: Timeline, last: Turn) -> Beat | None:
    spoken = await states.readable(tx, timeline.id, last.beat_start, last.depth)
    if not spoken:
        return None
    return Beat(timeline, await turns.setup(tx, spoken[0].setup_id), spoken, last)


async def _still_holds(tx: Reader, work: _Work) -> bool:
    """Whether a correction elsewhere in the story has left alone all that the model was shown."""
    timeline, last = work.timeline, work.closed[0].last
    return (
        await turns.is_on_path(tx, timeline.id, last)
        and await _beat(tx, timeline, last) == work.unread
        and await state_at(tx, timeline, last.beat_start - 1) == work.state
    )
