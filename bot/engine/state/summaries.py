"""Summaries of summaries, and the recap that is told from them."""

import logging
import re
import time
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass

from bot.domain.budgets import Payer, paid_by
from bot.domain.chat import clip_tokens
from bot.domain.summaries import RUN, Span, Summary, coarsest, spans_of, top_level
from bot.domain.timelines import Timeline
from bot.domain.unofficial import without_links
from bot.engine.state.folding import state_at
from bot.engine.state.retries import AT_ONCE, Tries, after_limit
from bot.engine.transfer.visibility import readable_from
from bot.errors import LimitReached, ModelError
from bot.prompt.extraction import SUMMARY_TOKENS, summary_request
from bot.prompt.readings import tidy
from bot.providers.chat.models import ChatModels
from bot.store import payers, retractions, states, summaries, timelines, turns
from bot.store.db.interface import Database, Reader
from bot.store.payers import Debt

log = logging.getLogger(__name__)

MAX_SUMMARY = 500
SHORT_STORY = 100  # turns. It may never be trimmed, so nothing is summarised ahead
_WHOLE_SENTENCES = re.compile(r".{80,}[.!?\u3002\uff01\uff1f][\"”]?")

LATEST_BEATS = RUN  # are always told one by one
UNCONDENSED = 40  # the most beats to tell that no higher summary holds yet
LAST_TURNS = 4
TURN_TOKENS = 70


@dataclass(frozen=True)
class _Work:
    timeline: Timeline
    span: Span
    parts: Sequence[Summary]
    debt: Debt
    postponed: bool = False
    holds_up_another: bool = False  # somebody other than its payer is playing


class Summariser:
    """Makes the summaries above level 0, for the beats that have left a window or soon will.

    So they are ready at the next trim, and the prefix changes once and not again after it.
    """

    def __init__(self, db: Database, models: ChatModels, idle_seconds: float) -> None:
        self._db = db
        self._models = models
        self._idle_seconds = idle_seconds
        self._tries = Tries()

    async def advance(self, timeline_id: int, *, hurry: bool) -> float | None:
        """Returns when to come again: AT_ONCE after doing something, None if all is done."""
        changes, waiting = await self._db.reading(_waiting, timeline_id)
        waits = []
        for work in waiting:
            if (due := await self._do(work, changes, hurry)) == AT_ONCE:
                return due
            waits += [due] if due else []
        return min(waits, default=None)

    async def _do(self, work: _Work, changes: int | None, hurry: bool) -> float | None:
        debt, story_id, postponing = work.debt, work.timeline.story_id, False
        key, texts = (debt.turn_id, debt.level), [part.text for part in work.parts if part.text]
        due = max(self._tries.not_before(key), debt.corrected_at + self._idle_seconds)
        if len(texts) < 2 or self._tries.spent(key):
            text = _abridged(texts)
        elif not hurry and due > time.time():
            return due
        else:
            payer = Payer(
                work.timeline.realm, debt.user_id, background=True, timeline_id=work.timeline.id
            )
            try:
                with paid_by(payer), self._tries.trying(key):
                    if not (text := await self._condense(texts)):
                        return AT_ONCE
            except LimitReached as limit:
                if not work.holds_up_another:
                    return after_limit(limit, hurry=hurry)
                text, postponing = _abridged(texts), True
        first, last = work.parts[0], work.parts[-1]
        summary = Summary(work.span, last.turn_id, first.first_depth, last.depth, text)
        async with self._db.write() as tx:
            unchanged = await turns.changes(tx, story_id) == changes
            if not (unchanged or await _parts(tx, work.timeline, work.span) == work.parts):
                self._tries.wasted(key)
                return AT_ONCE
            if work.postponed:
                await retractions.drop_summaries(tx, [key])
            await summaries.add(tx, story_id, summary)
            await (payers.postpone(tx, story_id, debt) if postponing else payers.settle(tx, key))
        self._tries.clear(key)
        return AT_ONCE

    async def _condense(self, texts: Sequence[str]) -> str:
        request = summary_request(texts, await self._models.records_context())
        try:
            text = tidy(await self._models.complete(request, "background"), MAX_SUMMARY)
        except ModelError as error:
            log.warning("A summary was not made: %s %s", error, error.remedy)
            return ""
        whole = _WHOLE_SENTENCES.match(text)  # the token limit may have cut the last one
        return "" if text.startswith("{") else whole[0] if whole else text


def _abridged(texts: Sequence[str]) -> str:
    """The beginning of each part, where the model cannot be asked."""
    return " ".join(clip_tokens(text, SUMMARY_TOKENS // len(texts)) for text in texts)


async def _waiting(tx: Reader, timeline_id: int) -> tuple[int | None, list[_Work]]:
    """The story's count of changes, with the next work and then what has been postponed."""
    timeline, found = await timelines.get(tx, timeline_id), []
    window_start = (await turns.get(tx, timeline.head_id)).carried.window_start
    is_long = window_start or timeline.depth > SHORT_STORY
    soon = (window_start + timeline.depth) // 2 if is_long else 0
    beats = await summaries.beats_before(tx, timeline_id, soon)
    if lacking := await _first_lacking(tx, timeline, spans_of(beats)):
        span, parts = lacking
        # It is their play that has pushed these beats out of the window.
        player = await payers.of_turn(tx, timeline, timeline.head_id)
        key = (parts[-1].turn_id, span.level)
        debt = await payers.rework(tx, *key) or Debt(*key, player)
        found.append(_Work(timeline, span, parts, debt, holds_up_another=debt.user_id != player))
    for debt in await payers.postponed(tx, timeline, readings=False):
        span = Span(debt.level, (await turns.get(tx, debt.turn_id)).beat)
        if len(parts := await _parts(tx, timeline, span)) == len(span.parts):
            found.append(_Work(timeline, span, parts, debt, postponed=True))
    return await turns.changes(tx, timeline.story_id), found


async def _parts(tx: Reader, timeline: Timeline, span: Span) -> list[Summary]:
    made = await summaries.of_spans(tx, timeline, span.parts)
    return [made[each] for each in span.parts if each in made]


async def _first_lacking(
    tx: Reader, timeline: Timeline, spans: Sequence[Span]
) -> tuple[Span, list[Summary]] | None:
    """The oldest summary that is missing although its parts are there, and those parts."""
    span = None
    while spans:
        made = await summaries.of_spans(tx, timeline, spans)
        missing = next((each for each in spans if each not in made), None)
        if missing is None:
            return (span, [made[each] for each in spans]) if span else None
        span, spans = missing, missing.parts if missing.level else []
    return None  # a beat has yet to be read


class Recaps:
    """The story so far, from its summaries. It calls no model."""

    def __init__(self, db: Database) -> None:
        self._db = db

    async def for_player(self, timeline: Timeline, user_id: int) -> list[str]:
        async with self._db.read() as tx:
            first = await readable_from(tx, user_id, timeline)
        return await self.of(timeline, first=first)

    async def for_thread(self, branch: Timeline) -> list[str]:
        """What its maker could read, less anything that was played in another channel."""
        async with self._db.read() as tx:
            first = await readable_from(tx, branch.owner_id, branch)
            path = await turns.path_ids(tx, branch.id) if branch.moved_at else []
        told = await self.of(branch, first=max(first, bisect(path, branch.moved_at)))
        return [without_links(each) for each in told]  # it may quote an unofficial character

    async def of(self, timeline: Timeline, depth: int | None = None, first: int = 0) -> list[str]:
        """Plain paragraphs, oldest first. Turns that no summary tells yet are quoted."""
        depth = timeline.depth if depth is None else min(depth, timeline.depth)
        async with self._db.read() as tx:
            beats = await summaries.beats_before(tx, timeline.id, depth + 1)
            top = top_level(beats)
            found = await summaries.at_edges(tx, timeline, first, depth, top, UNCONDENSED)
            told = coarsest(each for each in found if _fine_enough(each, beats))
            since = max(told[-1].depth + 1 if told else first, depth - 5 * LAST_TURNS)
            untold = await states.readable(tx, timeline.id, since, depth)
            events = (await state_at(tx, timeline, depth)).items("events")
        lines = [(summary.depth, summary.text) for summary in told]
        lines += [
            (event.depth, event.text) for event in events if event.by_hand and event.depth >= first
        ]
        lines += [
            (turn.depth, f"{turn.speaker}: {_quoted(turn.text)}")
            for turn in untold[-LAST_TURNS:]
            if turn.text
        ]
        return [text for _, text in sorted(lines, key=lambda line: line[0])]


def _fine_enough(summary: Summary, beats: int) -> bool:
    return summary.span.level == 0 or summary.span.beat < beats - LATEST_BEATS


def _quoted(text: str) -> str:
    return clip_tokens(" ".join(text.replace("*", "").split()), TURN_TOKENS)
