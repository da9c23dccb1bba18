"""Finds the old turns that bear on a scene. SQL decides what may be recalled; ranking orders it."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import partial

from bot.domain.base_progress import Progress, no_progress
from bot.domain.budgets_metering import UNMETERED, Meter
from bot.domain.memories_recalled import Passage
from bot.domain.timelines import Timeline
from bot.domain.turns import Turn
from bot.errors_faults import log_fault
from bot.providers.embeddings import Vectors, above
from bot.recall import service_loose as loose
from bot.recall import words
from bot.recall.cache import Shelf
from bot.recall.index_editions import make_embedder
from bot.recall.indexer import Keeper
from bot.recall.ranking_query import query_of
from bot.recall.ranking_ranking import rank
from bot.recall.service_discarding import purge_index
from bot.recall.vectors import Meanings
from bot.settings import Settings
from bot.store import recall_index
from bot.store.db.interface import Database
from bot.tasks_rush import Rush

WAIT_SECONDS = 2.0  # for the index to open, and again for the model
RANKED_AT_ONCE = 1000  # rows; for so few, a thread would cost more than the work

log = logging.getLogger(__name__)


class Recall:
    def __init__(self, db: Database, keeper: Keeper, meanings: Meanings, shelf: Shelf) -> None:
        self.keeper = keeper
        self.embedder = meanings.embedder
        self._db = db
        self._meanings = meanings
        self._shelf = shelf

    def nudge(self, story_id: int) -> None:
        """The story has new or corrected turns."""
        self.keeper.nudge(story_id)

    def forget(self) -> None:
        """Empties every cache that holds words, or what was made of them."""
        self._shelf.clear()
        self._meanings.clear()
        loose.clear()
        words.term.cache_clear()

    async def purge_index(self) -> bool:
        """Deletes Chroma's files, where deleted vectors survive. False if it had none."""
        purged = await purge_index(self._db, self.keeper)
        self.forget()  # of what was still being loaded at the erasure
        return purged

    async def settled(self) -> None:
        """Waits until indexing has nothing left to do, or cannot go on."""
        await self.keeper.settled()

    async def prepare(self, timeline: Timeline, before: int) -> None:
        """Loads what `find` will need."""
        if before > 0:
            await self.keeper.started.wait()
            if (shelved := await self._shelf.load(timeline, before)) and len(shelved.corpus):
                await asyncio.to_thread(lambda: shelved.corpus.traits)

    async def find(
        self,
        timeline: Timeline,
        scene: Sequence[Turn],
        before: int,
        limit: int,
        spans: Sequence[range] | None = None,
    ) -> list[Passage]:
        """Passages from the path at depths below `before` and within `spans`, best first."""
        try:
            return await self._find(timeline, scene, min(before, timeline.depth + 1), limit, spans)
        except Exception as error:  # a reply without recall is better than none
            log_fault(log, "Recall failed", error)
            return []

    async def _find(
        self,
        timeline: Timeline,
        scene: Sequence[Turn],
        end: int,
        limit: int,
        spans: Sequence[range] | None,
    ) -> list[Passage]:
        if end <= 0 or limit <= 0:
            return []
        await self._started()
        shelved = await self._shelf.load(timeline, end)
        if shelved is None:
            return []
        corpus = shelved.corpus
        query = query_of(scene, corpus.speakers)
        if query is None or not len(corpus):
            return []
        vectors = await self._vectors(query.parts) if corpus.embedded.any() else None
        if shelved.edition != self.keeper.edition:
            vectors = None  # the model changed meanwhile
        ranking = partial(rank, corpus, query, vectors, self.keeper.floor, limit, spans)
        ranked = ranking() if len(corpus) <= RANKED_AT_ONCE else await asyncio.to_thread(ranking)
        chosen = [(corpus.rows[row], score) for row, score in ranked]
        # The words come from SQLite as it is now, whatever the index or the shelf believes.
        depths = [int(row["depth"]) for row, _ in chosen if row["depth"] < end]
        found = await self._db.reading(recall_index.recallable_at, timeline.id, depths)
        eligible = {turn.id: turn for turn in found}
        return [
            Passage(turn.id, turn.depth, turn.speaker, text, turn.at, score)
            for row, score in chosen
            if (turn := eligible.get(int(row["turn_id"])))
            for text in words.parts(turn.text)[row["part"] : row["part"] + 1]
        ]

    async def relevant(
        self, texts: Sequence[str], scene: Sequence[Turn], limit: int
    ) -> list[tuple[int, float]]:
        """The indexes and scores of those texts that bear on the scene, best first."""
        query = query_of(scene)
        if query is None or not texts or limit <= 0:
            return []
        await self._started()
        asked, given = await asyncio.gather(
            self._vectors(query.parts), self._vectors(texts, passages=True)
        )
        cosines = None
        if asked is not None and given is not None and asked.shape[1] == given.shape[1]:
            cosines = above(self.keeper.floor, (given @ asked.T).max(axis=1))
        return await asyncio.to_thread(loose.bearing, texts, query, cosines, limit)

    async def similarities(self, text: str, others: Sequence[str]) -> list[float] | None:
        """The cosine of `text` with each of `others` (0 if unrelated), or None without a model."""
        if not others:
            return []
        await self._started()
        vectors = await self._vectors([text, *others], passages=True)
        if vectors is None:
            return None
        return [float(cosine) for cosine in above(self.keeper.floor, vectors[1:] @ vectors[0])]

    async def _started(self) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(WAIT_SECONDS):
                await self.keeper.started.wait()

    async def _vectors(self, texts: Sequence[str], *, passages: bool = False) -> Vectors | None:
        if not self.keeper.dimensions:  # the model has not answered yet
            return None
        return await self._meanings.of(texts, "passage" if passages else "query", WAIT_SECONDS)


@asynccontextmanager
async def open_recall(
    settings: Settings,
    db: Database,
    progress: Progress = no_progress,
    meter: Meter = UNMETERED,
    rush: Rush | None = None,
) -> AsyncIterator[Recall]:
    """Returns at once. The model and Chroma start in the background."""
    embedder = make_embedder(settings, progress, meter)
    meanings = Meanings(embedder)
    keeper = Keeper(db, meanings, settings, progress, rush or Rush())
    shelf = Shelf(db, keeper)
    keeping = asyncio.create_task(keeper.run())
    try:
        yield Recall(db, keeper, meanings, shelf)
    finally:
        keeping.cancel()
        await shelf.close()
        await asyncio.wait([keeping])
        await meanings.close()
        await embedder.aclose()
