"""Makes the summaries above level 0, once their beats have left a timeline's window."""

import logging
import re
import time
from collections.abc import Sequence

from bot.domain.summaries import Span, Summary, spans_of
from bot.domain.timelines import Timeline
from bot.domain.tokens import clip_tokens
from bot.engine.chronicle.tries import AT_ONCE, Tries
from bot.errors import ModelError
from bot.prompt.chronicle import SUMMARY_TOKENS, condensing_request
from bot.prompt.chronicle_answer import tidy
from bot.providers.chat import ChatModels
from bot.store import summaries, timelines, turns
from bot.store.sql import Database, Reader

log = logging.getLogger(__name__)

MAX_SUMMARY = 500
_WHOLE_SENTENCES = re.compile(r".{80,}[.!?\u3002\uff01\uff1f][\"”]?")


class Condenser:
    def __init__(self, db: Database, models: ChatModels) -> None:
        self._db = db
        self._models = models
        self._tries = Tries()

    async def advance(self, timeline_id: int, *, hurry: bool) -> float | None:
        """Returns when to come again: AT_ONCE after doing something, None if all is done."""
        timeline, changes, lacking = await self._db.reading(_next_work, timeline_id)
        if lacking is None:
            return None
        span, parts = lacking
        work, texts = (parts[-1].turn_id, span.level), [part.text for part in parts if part.text]
        if len(texts) < 2 or self._tries.spent(work):
            text = clip_tokens(" ".join(texts), SUMMARY_TOKENS)
        elif not hurry and (due := self._tries.not_before(work)) > time.time():
            return due
        else:
            with self._tries.trying(work):
                text = await self._condense(texts)
            if not text:
                return AT_ONCE
        summary = Summary(span, parts[-1].turn_id, parts[0].first_depth, parts[-1].depth, text)
        async with self._db.write() as tx:
            if await turns.changes(tx, timeline.story_id) == changes:
                await summaries.add(tx, timeline.story_id, summary)
        self._tries.clear(work)
        return AT_ONCE

    async def _condense(self, texts: Sequence[str]) -> str:
        request = condensing_request(texts, await self._models.context_tokens())
        try:
            text = tidy(await self._models.complete(request, background=True), MAX_SUMMARY)
        except ModelError as error:
            log.warning("A summary was not made: %s %s", error, error.remedy)
            return ""
        whole = _WHOLE_SENTENCES.match(text)  # the token limit may have cut the last one
        return "" if text.startswith("{") else whole[0] if whole else text


async def _next_work(
    tx: Reader, timeline_id: int
) -> tuple[Timeline, int | None, tuple[Span, Sequence[Summary]] | None]:
    timeline = await timelines.get(tx, timeline_id)
    changes = await turns.changes(tx, timeline.story_id)
    window_start = (await turns.get(tx, timeline.head_id)).carried.window_start
    beats = await summaries.beats_before(tx, timeline_id, window_start)
    return timeline, changes, await _first_lacking(tx, timeline, spans_of(beats))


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
