"""Takes deleted bytes out of the files. One purge serves every deletion before it."""

import asyncio
import logging
import time
from pathlib import Path

from bot.errors import StorageError
from bot.recall.service import Recall
from bot.store import privacy
from bot.store.backups import snapshots
from bot.store.db.interface import Database
from bot.store.privacy import Files
from bot.tasks import Tasks

log = logging.getLogger(__name__)

# Both are costly, and anyone can ask for them again and again.
INDEX_REST_SECONDS = 20 * 60
QUICK_SECONDS = 5  # after a slower pass over the database, the disk gets a rest...
DATABASE_REST_SECONDS = 10 * 60  # ...this long
WAIT_SECONDS = 20


class Purging:
    def __init__(self, db: Database, recall: Recall, data_dir: Path, tasks: Tasks) -> None:
        self._db = db
        self._tasks = tasks
        self._data_dir = data_dir
        self._recall = recall
        self._turn = asyncio.Lock()
        self._resting: dict[Files, float] = {}

    async def attempt(self) -> bool:
        """Whether nothing is left to do. What is left stays on record for the next attempt."""
        async with self._turn:
            async with self._db.read() as tx:
                pending = await privacy.purges(tx)
            done = [await self._purge(files, pending[files]) for files in sorted(pending)]
        return all(done)

    async def attempt_briefly(self) -> bool:
        """For someone who is waiting. A long purge goes on after they have been answered."""
        attempt = self._tasks.start("a purge", self.attempt())
        await asyncio.wait([attempt], timeout=WAIT_SECONDS)
        return attempt.done() and not attempt.cancelled() and attempt.result()

    async def discard_backups_of(self, user_id: int) -> None:
        await asyncio.to_thread(snapshots.discard, self._data_dir, user_id)

    async def _purge(self, files: Files, asked: int) -> bool:
        began = time.monotonic()
        if began < self._resting.get(files, 0):
            return False
        try:
            if files == "index":
                if await self._recall.purge_index():
                    self._resting[files] = began + INDEX_REST_SECONDS
            elif files == "backups":
                await asyncio.to_thread(snapshots.discard, self._data_dir)
            else:
                await self._db.clear_deleted()
                if time.monotonic() - began > QUICK_SECONDS:
                    self._resting[files] = time.monotonic() + DATABASE_REST_SECONDS
                await self._db.empty_log()
            async with self._db.write() as tx:
                await privacy.purged(tx, files, asked)
        except (StorageError, OSError) as error:
            log.warning("Erased data is still in files (%s), for now: %s", files, error)
            return False
        return True
