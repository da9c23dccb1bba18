"""Each version's gist, read and embedded in the background, and kept."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from itertools import islice

import numpy as np
from cachetools import LRUCache

from bot.domain.cards_card import Card, World
from bot.domain.catalogue import Entry
from bot.engine.catalogue.search_gist import Gist, gist_of
from bot.errors import GreenroomError, LimitReached
from bot.errors_faults import log_fault
from bot.providers.embeddings import Embedder, Vectors
from bot.recall.index_editions import cosine_floor

KEPT = 4096
BATCH = 4
WAIT_SECONDS = 3.0
REST_SECONDS = 30.0  # after the model has failed

Load = Callable[[Entry], Awaitable[Card | World]]

log = logging.getLogger(__name__)


class Index:
    def __init__(self, embedder: Embedder, load: Load) -> None:
        self.floor: float | None = None  # the cosine of unrelated texts, once the model answers
        self._embedder = embedder
        self._load = load
        self._kept: LRUCache[int, Gist] = LRUCache(KEPT)
        self._unread: dict[int, Entry] = {}
        self._unembedded: dict[int, Gist] = {}
        self._reading: asyncio.Task[None] | None = None
        self._embedding: asyncio.Task[None] | None = None
        self._wait_until = self._rest_until = 0.0

    async def of(self, entries: Sequence[Entry]) -> list[Gist | None]:
        """As far as they have got. Work that is late goes on, and serves a later search."""
        for entry in entries[:KEPT]:
            gist = self._kept.get(entry.version_id)
            if gist is None and len(self._unread) < KEPT:
                self._unread[entry.version_id] = entry
            elif gist and gist.vectors is None and len(self._unembedded) < KEPT:
                self._unembedded[entry.version_id] = gist
        if self._unread and not _running(self._reading):
            self._reading = self._start(self._read())
        self._embed_soon()
        await _finished(self._reading, self._wait_until)
        await _finished(self._embedding, self._wait_until)
        return [self._kept.get(entry.version_id) for entry in entries]

    async def meaning_of(self, query: str) -> Vectors | None:
        """None if the model fails, is late, or costs more than the asker has left."""
        if self.floor is None or time.monotonic() < self._rest_until:
            return None
        try:
            async with asyncio.timeout(WAIT_SECONDS):
                vector: Vectors = (await self._embedder.embed([query], "query"))[0]
        except (LimitReached, TimeoutError):
            return None
        except Exception as error:
            self._rest(error)
            return None
        return vector

    def clear(self) -> None:
        for task in filter(None, (self._reading, self._embedding)):
            task.cancel()
        for held in (self._kept, self._unread, self._unembedded):
            held.clear()

    async def close(self) -> None:
        self.clear()
        await asyncio.gather(
            *filter(None, (self._reading, self._embedding)), return_exceptions=True
        )

    def _start(self, work: Coroutine[None, None, None]) -> asyncio.Task[None]:
        # One wait for all who search meanwhile, so a long job does not slow each of them.
        if not (_running(self._reading) or _running(self._embedding)):
            self._wait_until = time.monotonic() + WAIT_SECONDS
        return asyncio.create_task(work)  # whoever is searching pays for it

    def _embed_soon(self) -> None:
        resting = time.monotonic() < self._rest_until
        if self._unembedded and not resting and not _running(self._embedding):
            self._embedding = self._start(self._embed())

    async def _read(self) -> None:
        while self._unread:
            version_id, entry = next(iter(self._unread.items()))
            try:
                gist = await asyncio.to_thread(gist_of, await self._load(entry))
            except Exception as error:  # as when it has just been erased
                log.warning("Search could not read a version (%s).", type(error).__name__)
            else:
                self._kept[version_id] = gist
                if len(self._unembedded) < KEPT:
                    self._unembedded[version_id] = gist
                self._embed_soon()
            self._unread.pop(version_id, None)

    async def _embed(self) -> None:
        try:
            if self.floor is None:
                self.floor = await cosine_floor(self._embedder)
            while batch := list(islice(self._unembedded.items(), BATCH)):
                texts = [text for _, gist in batch for text in gist.texts]
                vectors = (await self._embedder.embed(texts, "passage")).astype(np.float16)
                for version_id, gist in batch:
                    gist.vectors, vectors = vectors[: len(gist.texts)], vectors[len(gist.texts) :]
                    self._unembedded.pop(version_id, None)
        except LimitReached:
            self._unembedded.clear()  # the next to search takes them up
        except Exception as error:
            self._rest(error)

    def _rest(self, error: Exception) -> None:
        self._rest_until = time.monotonic() + REST_SECONDS
        if isinstance(error, GreenroomError):
            log.warning("The catalogue is searched by keywords for now. %s", error)
        else:
            log_fault(log, "Embedding the catalogue failed", error)


def _running(task: asyncio.Task[None] | None) -> bool:
    return task is not None and not task.done()


async def _finished(task: asyncio.Task[None] | None, by: float) -> None:
    if task and not task.done():
        await asyncio.wait([task], timeout=max(0, by - time.monotonic()))
