"""The index for the operator: `greenroom reindex`, and its report in `greenroom doctor`."""

import asyncio
import importlib.util
import os
import tempfile
import time
from contextlib import aclosing
from pathlib import Path

from bot.domain.base import Progress
from bot.domain.budgets import OPERATOR, UNMETERED, Meter, paid_by
from bot.errors import SetupError
from bot.providers.chroma import ChromaError, reach_chroma, run_chroma
from bot.providers.embeddings import folder_on_disk
from bot.recall import indexer
from bot.recall.index import Recipe, make_embedder
from bot.recall.indexer import KEPT_ELSEWHERE, TASK, server_failed
from bot.recall.service import open_recall
from bot.settings import Settings
from bot.store import recall_index
from bot.store.db.interface import Database, write_alone
from bot.store.db.postgres import shard_locks

WATCH_SECONDS = 0.5
STALL_SECONDS = 180

ANSWER_SECONDS = 10
_REINSTALL = "Install it again with: pip install --force-reinstall chromadb"


async def rebuild(
    settings: Settings, db: Database, progress: Progress, meter: Meter = UNMETERED
) -> int:
    """A rebuild on request. If a running bot keeps the index, that bot does the work.

    Returns how many vectors the new index holds.
    """
    async with aclosing(make_embedder(settings, progress, meter)) as embedder:
        with paid_by(OPERATOR):
            await Recipe.of(embedder)  # with a model that fails, the old index is better than none
    async with write_alone(db) as tx:
        await recall_index.discard_edition(tx)
    if settings.database_url and await shard_locks.are_running(
        settings.database_url, settings.shards
    ):
        await _watch(db, settings, progress)
    else:
        async with open_recall(settings, db, progress, meter) as recall:
            await recall.settled()
            if recall.indexer.trouble == KEPT_ELSEWHERE:
                await _watch(db, settings, progress)
            elif recall.indexer.trouble:
                raise SetupError(f"The index was not rebuilt. {recall.indexer.trouble}")
    async with db.read() as tx:
        return await recall_index.vector_count(tx)


async def _watch(db: Database, settings: Settings, progress: Progress) -> None:
    total = least = 0
    moved_at = time.monotonic()
    while True:
        waiting = await _waiting(db, settings)
        total = max(total, waiting)
        progress(TASK, total - waiting, total)
        if not waiting:
            return
        if waiting != least:
            least, moved_at = waiting, time.monotonic()
        elif time.monotonic() - moved_at > STALL_SECONDS:
            raise SetupError("The running bot has stopped rebuilding the index. See its log.")
        await asyncio.sleep(WATCH_SECONDS)


async def _waiting(db: Database, settings: Settings) -> int:
    async with db.read() as tx:
        stories = await recall_index.story_ids(tx, settings.shards)
        return sum([len(await indexer.turns_due(tx, story)) for story in stories])


async def check_index(settings: Settings) -> str:
    """Tries the model and Chroma without touching the real index, or raises SetupError."""
    model = await _check_model(settings)
    if settings.chroma_url:
        await _check_server(settings.chroma_url)
        return f"{model}; the Chroma server answers"
    await _check_chroma()
    return f"{model}; Chroma starts; {await asyncio.to_thread(_check_folder, settings.data_dir)}"


async def _check_model(settings: Settings) -> str:
    name = settings.embedding_model
    if settings.embedding_base_url is None and not folder_on_disk(name, settings.cache_dir):
        return f"{name} will be downloaded on the first run"
    async with aclosing(make_embedder(settings)) as embedder:
        return f"{name} gives {len((await Recipe.of(embedder)).sample)} dimensions"


async def _check_server(url: str) -> None:
    try:
        async with asyncio.timeout(ANSWER_SECONDS), reach_chroma(url) as chroma:
            await chroma.list_one()
    except (ChromaError, TimeoutError) as error:
        raise SetupError(server_failed(error)) from None


async def _check_chroma() -> None:
    if importlib.util.find_spec("chromadb_rust_bindings") is None:
        raise SetupError(f"Chroma is missing, so recall is by keywords alone. {_REINSTALL}")
    try:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            async with run_chroma(Path(scratch)) as chroma:
                await chroma.count()
    except (ChromaError, OSError) as error:
        raise SetupError(
            f"Chroma does not start, so recall is by keywords alone. {_REINSTALL}"
        ) from error


def _check_folder(data_dir: Path) -> str:
    root = data_dir / "index"
    if not root.exists():
        return "no index has been needed yet"
    if not (root.is_dir() and os.access(root, os.R_OK | os.W_OK | os.X_OK)):
        raise SetupError(f"{root} is not a folder that can be written. Delete it: it is rebuilt.")
    size = sum(file.stat().st_size for file in root.rglob("*") if file.is_file())
    return f"the index takes {size / 1e6:.1f} MB"
