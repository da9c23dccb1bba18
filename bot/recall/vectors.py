"""Vectors for queries and loose texts: cached, and never waited for long."""

import asyncio
import logging
from collections.abc import Sequence

import numpy as np

from bot.errors import GreenroomError
from bot.providers.embeddings import Embedder, Role, Vectors
from bot.tasks import Tasks

MAX_CACHED = 8192
MAX_CHARACTERS = 1200
BATCH = 16
MAX_JOBS = 32

log = logging.getLogger(__name__)


class QueryVectors:
    def __init__(self, embedder: Embedder, tasks: Tasks) -> None:
        self.embedder = embedder
        self._tasks = tasks
        self._cache: dict[tuple[Role, str], Vectors] = {}  # the last used comes last
        self._jobs: dict[tuple[Role, tuple[str, ...]], asyncio.Task[None]] = {}

    async def of(self, texts: Sequence[str], role: Role, seconds: float) -> Vectors | None:
        """None if the model fails or is late. Late work goes on, and serves the next call."""
        texts = [text[:MAX_CHARACTERS] for text in texts]
        if len(texts) > MAX_CACHED // 2:
            return None
        if missing := tuple(dict.fromkeys(t for t in texts if not self._touch((role, t)))):
            key = (role, missing)
            if key not in self._jobs:
                if len(self._jobs) >= MAX_JOBS:
                    return None
                self._jobs[key] = self._tasks.spawn("embedding", self._embed(missing, role))
                self._jobs[key].add_done_callback(lambda _: self._jobs.pop(key))
            await asyncio.wait([self._jobs[key]], timeout=seconds)
        found = [self._cache[role, text] for text in texts if (role, text) in self._cache]
        if len(found) < len(texts) or len({vector.shape for vector in found}) != 1:
            return None
        return np.stack(found)

    def clear(self) -> None:
        self._cache.clear()

    def _touch(self, key: tuple[Role, str]) -> bool:
        if cached := key in self._cache:
            self._cache[key] = self._cache.pop(key)
        return cached

    async def _embed(self, texts: Sequence[str], role: Role) -> None:
        try:
            for at in range(0, len(texts), BATCH):
                batch = [text for text in texts[at : at + BATCH] if (role, text) not in self._cache]
                if batch:
                    vectors = await self.embedder.embed(batch, role)
                    self._cache |= {(role, t): v for t, v in zip(batch, vectors, strict=True)}
                while len(self._cache) > MAX_CACHED:
                    del self._cache[next(iter(self._cache))]
        except GreenroomError as error:
            log.warning("Recall is by keywords for this reply. %s", error)
