"""Finds the old turns that bear on a scene. SQL decides what may be recalled; ranking orders it."""

import asyncio
import contextlib
import functools
import logging
import shutil
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager, suppress
from functools import partial
from pathlib import Path

import numpy as np

from bot.domain.base import Progress, no_progress
from bot.domain.budgets import UNMETERED, Meter
from bot.domain.memories import RecalledPassage
from bot.domain.timelines import Timeline
from bot.domain.turns import Turn
from bot.errors import StorageError, log_fault
from bot.providers.chroma import ChromaError
from bot.providers.embeddings import Vectors, above
from bot.recall import words
from bot.recall.cache import TurnCache
from bot.recall.index import ServerHome, Superseded, make_embedder, sweep
from bot.recall.indexer import Indexer, server_failed
from bot.recall.ranking import Query, query_of, rank
from bot.recall.vectors import QueryVectors
from bot.settings import Settings
from bot.store import recall_index
from bot.store.db.interface import Database
from bot.tasks import ReplyPriority, Tasks

log = logging.getLogger(__name__)

LEAST_SCORE = 0.3
KEYWORD_WEIGHT = 0.12

LET_GO_SECONDS = 30
MOVE_SECONDS = 30 * 60

WAIT_SECONDS = 2.0  # for the index to open, and again for the model
RANKED_AT_ONCE = 1000  # rows; for so few, a thread would cost more than the work


@functools.lru_cache(maxsize=4096)
def _terms(text: str) -> frozenset[int]:
    return frozenset(words.terms(text))


def clear_cached_terms() -> None:
    _terms.cache_clear()


def bearing_on(
    texts: Sequence[str], query: Query, cosines: Vectors | None, limit: int
) -> list[tuple[int, float]]:
    """Which loose texts, such as lore entries and memories, bear on a scene.

    Indexes and scores, best first. Without cosines, one word that few texts share will do.
    """
    asked = query.terms
    shared = [asked & _terms(text) for text in texts]
    holders = Counter(term for terms in shared for term in terms)
    keywords = np.array([sum(holders[term] ** -0.5 for term in terms) for terms in shared])
    if cosines is None:
        scores = 2 * LEAST_SCORE * keywords / (keywords + 0.55)
    else:
        scores = cosines + KEYWORD_WEIGHT * np.minimum(keywords, 2)
    order = np.argsort(-scores, kind="stable")[:limit]
    return [(int(at), float(scores[at])) for at in order if scores[at] >= LEAST_SCORE]


async def purge_index(db: Database, indexer: Indexer) -> bool:
    """Takes erased turns' vectors out of the index.

    Deletes Chroma's folders, once the indexer has moved what is in use. False if it had none.

    An index that cannot be moved is thrown away, for the indexer to build another.
    """
    if isinstance(indexer.home, ServerHome):
        await _sweep_server(db, indexer.home)
        return False
    if not (folders := await asyncio.to_thread(lambda: list(indexer.home.root.glob("[0-9]*")))):
        return False
    with suppress(TimeoutError):
        await asyncio.wait_for(indexer.started.wait(), LET_GO_SECONDS)
    if indexer.index:
        indexer.ask_to_move()
        await _until_let_go(indexer, MOVE_SECONDS)
    async with db.write() as tx:
        edition = await recall_index.edition(tx)
        if stayed := bool(edition and str(edition.id) in {each.name for each in folders}):
            await recall_index.discard_edition(tx)
    if stayed:
        await _until_let_go(indexer, LET_GO_SECONDS)
    await asyncio.to_thread(_delete, folders)
    return True


async def _until_let_go(indexer: Indexer, seconds: int) -> None:
    old = indexer.index
    for _ in range(seconds * 20):
        if old is None or indexer.index is not old:  # its Chroma has stopped
            return
        await asyncio.sleep(0.05)


async def _sweep_server(db: Database, server: ServerHome) -> None:
    """Its files keep even a dropped collection's bytes, so a rebuild would purge no more."""
    try:
        async with asyncio.timeout(LET_GO_SECONDS):
            await server.drop_older()
            async with db.read() as tx:
                edition = await recall_index.edition(tx)
            if edition:
                async with server.open(edition) as chroma:
                    await sweep(db, chroma)
    except Superseded:
        raise StorageError("The index is being rebuilt.") from None
    except (ChromaError, TimeoutError) as error:
        raise StorageError(server_failed(error)) from None


def _delete(folders: list[Path]) -> None:
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)
        with suppress(FileNotFoundError):
            shutil.rmtree(folder)  # this time, what is left is an error


class Recall:
    def __init__(
        self, db: Database, indexer: Indexer, query_vectors: QueryVectors, cache: TurnCache
    ) -> None:
        self.indexer = indexer
        self.embedder = query_vectors.embedder
        self._db = db
        self._query_vectors = query_vectors
        self._cache = cache

    def nudge(self, story_id: int) -> None:
        """The story has new or corrected turns."""
        self.indexer.nudge(story_id)

    def forget(self) -> None:
        """Empties every cache that holds words, or what was made of them."""
        self._cache.clear()
        self._query_vectors.clear()
        clear_cached_terms()
        words.term.cache_clear()

    async def purge_index(self) -> bool:
        """Deletes Chroma's files, where deleted vectors survive. False if it had none."""
        purged = await purge_index(self._db, self.indexer)
        self.forget()  # of what was still being loaded at the erasure
        return purged

    async def settled(self) -> None:
        """Waits until indexing has nothing left to do, or cannot go on."""
        await self.indexer.settled()

    async def prepare(self, timeline: Timeline, before: int) -> None:
        """Loads what `find` will need."""
        if before > 0:
            await self.indexer.started.wait()
            if (cached := await self._cache.load(timeline, before)) and len(cached.corpus):
                await asyncio.to_thread(lambda: cached.corpus.traits)

    async def find(
        self,
        timeline: Timeline,
        scene: Sequence[Turn],
        before: int,
        limit: int,
        spans: Sequence[range] | None = None,
    ) -> list[RecalledPassage]:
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
    ) -> list[RecalledPassage]:
        if end <= 0 or limit <= 0:
            return []
        await self._started()
        cached = await self._cache.load(timeline, end)
        if cached is None:
            return []
        corpus = cached.corpus
        query = query_of(scene, corpus.speakers)
        if query is None or not len(corpus):
            return []
        vectors = await self._vectors(query.parts) if corpus.embedded.any() else None
        if cached.edition != self.indexer.edition:
            vectors = None  # the model changed meanwhile
        ranking = partial(rank, corpus, query, vectors, self.indexer.floor, limit, spans)
        ranked = ranking() if len(corpus) <= RANKED_AT_ONCE else await asyncio.to_thread(ranking)
        chosen = [(corpus.rows[row], score) for row, score in ranked]
        # The words come from SQLite as it is now, whatever the index or the cache believes.
        depths = [int(row["depth"]) for row, _ in chosen if row["depth"] < end]
        found = await self._db.reading(recall_index.recallable_at, timeline.id, depths)
        eligible = {turn.id: turn for turn in found}
        return [
            RecalledPassage(turn.id, turn.depth, turn.speaker, text, turn.at, score)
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
            cosines = above(self.indexer.floor, (given @ asked.T).max(axis=1))
        return await asyncio.to_thread(bearing_on, texts, query, cosines, limit)

    async def similarities(self, text: str, others: Sequence[str]) -> list[float] | None:
        """The cosine of `text` with each of `others` (0 if unrelated), or None without a model."""
        if not others:
            return []
        await self._started()
        vectors = await self._vectors([text, *others], passages=True)
        if vectors is None:
            return None
        return [float(cosine) for cosine in above(self.indexer.floor, vectors[1:] @ vectors[0])]

    async def _started(self) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(WAIT_SECONDS):
                await self.indexer.started.wait()

    async def _vectors(self, texts: Sequence[str], *, passages: bool = False) -> Vectors | None:
        if not self.indexer.dimensions:  # the model has not answered yet
            return None
        return await self._query_vectors.of(texts, "passage" if passages else "query", WAIT_SECONDS)


@asynccontextmanager
async def open_recall(
    settings: Settings,
    db: Database,
    progress: Progress = no_progress,
    meter: Meter = UNMETERED,
    priority: ReplyPriority | None = None,
) -> AsyncIterator[Recall]:
    """Returns at once. The model and Chroma start in the background."""
    async with aclosing(make_embedder(settings, progress, meter)) as embedder, Tasks() as tasks:
        query_vectors = QueryVectors(embedder, tasks)
        indexer = Indexer(db, query_vectors, settings, progress, priority or ReplyPriority())
        tasks.spawn("the indexer", indexer.run())
        yield Recall(db, indexer, query_vectors, TurnCache(db, indexer, tasks))
