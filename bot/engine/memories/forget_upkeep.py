"""Follows changes to stories, so that only kept memories outlive a deleted one."""

import asyncio
import logging

from bot.errors import GreenroomError
from bot.errors_faults import log_fault
from bot.store import memories
from bot.store.db.interface import Database

log = logging.getLogger(__name__)


class Upkeep:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._stories: set[int] = set()
        self._worker: asyncio.Task[None] | None = None

    def nudge(self, story_id: int) -> None:
        self._stories.add(story_id)
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())

    async def settled(self) -> None:
        if self._worker:
            await asyncio.wait([self._worker])

    async def _work(self) -> None:
        while self._stories:
            story_id = self._stories.pop()
            try:
                await self._db.writing(memories.tidy, story_id)
            except GreenroomError as error:
                log.warning("A story's memories were not tidied: %s", error)
            except Exception as error:
                log_fault(log, "tidying memories", error)
