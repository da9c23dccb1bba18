"""A rebuild on request. If a running bot keeps the index, that bot does the work."""

import asyncio
import time
from contextlib import aclosing

from bot.domain.base_progress import Progress
from bot.domain.budgets_metering import OPERATOR, UNMETERED, Meter, paid_by
from bot.errors import SetupError
from bot.recall import indexer_backlog as backlog
from bot.recall.index_editions import Recipe, make_embedder
from bot.recall.indexer import TASK
from bot.recall.indexer_troubles import KEPT_ELSEWHERE
from bot.recall.service import open_recall
from bot.settings import Settings
from bot.store import recall_index
from bot.store.db.interface import Database, write_alone
from bot.store.db.postgres import shard_locks

WATCH_SECONDS = 0.5
STALL_SECONDS = 180


async def rebuild(
    settings: Settings, db: Database, progress: Progress, meter: Meter = UNMETERED
) -> int:
    """Returns how many vectors the new index holds."""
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
            if recall.keeper.trouble == KEPT_ELSEWHERE:
                await _watch(db, settings, progress)
            elif recall.keeper.trouble:
                raise SetupError(f"The index was not rebuilt. {recall.keeper.trouble}")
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
        return sum([len(await backlog.due(tx, story)) for story in stories])
