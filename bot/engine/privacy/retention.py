"""Deletes what has been kept long enough, and finishes deletions and purges that had to wait."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Collection
from functools import partial

from bot.domain.base import DAY
from bot.domain.budgets import period
from bot.domain.realms import Realm
from bot.engine.events import Events
from bot.engine.privacy.erase import Erasing
from bot.engine.privacy.purge import Purging
from bot.engine.reply.worker import TimelineWorkers
from bot.engine.stories.manage import delete_timelines
from bot.errors import log_fault
from bot.settings import Settings
from bot.store import erasure, privacy, stored_size, timelines
from bot.store.backups import snapshots
from bot.store.db.interface import Database, Reader, write_alone
from bot.tasks import Tasks

log = logging.getLogger(__name__)

TICK_SECONDS = 60
SWEEP_SECONDS = DAY  # each sweep that deletes anything costs a purge
BATCH = 200  # stories in one sweep; a full one is followed by another at the next tick


class Retention:
    def __init__(
        self,
        db: Database,
        workers: TimelineWorkers,
        erasing: Erasing,
        purging: Purging,
        events: Events,
        settings: Settings,
        tasks: Tasks,
    ) -> None:
        self._db = db
        self._tasks = tasks
        self._workers = workers
        self._erasing = erasing
        self._purging = purging
        self._events = events
        self._shards = settings.shards
        self._data_dir = settings.data_dir
        self._idle_days = settings.retention_days
        self._grace_days = settings.removal_grace_days
        self._roll_called = False  # until then, a server may have invited the bot back unseen
        self._sweep_at = 0.0
        self._abandoned: list[int] = []

    async def start(self) -> None:
        """Before anything is imported: a story that is still arriving has no timeline either."""
        self._abandoned = await self._db.reading(privacy.abandoned_stories, self._shards)
        self._tasks.spawn("retention", self._work())

    async def removed_from(self, realm: Realm) -> None:
        async with self._db.write() as tx:
            await privacy.note_departure(tx, realm, time.time())

    async def invited_to(self, realm: Realm) -> None:
        async with self._db.write() as tx:
            await privacy.cancel_departure(tx, realm)

    async def roll_call(self, present: Collection[Realm]) -> None:
        """`present` is every server on this process's shards, those in an outage included."""
        async with self._db.write() as tx:
            for realm in filter(self._shards.owns, await privacy.servers(tx)):
                if realm in present:
                    await privacy.cancel_departure(tx, realm)
                elif await privacy.note_departure(tx, realm, time.time()):
                    log.info("No longer in %s. Its data goes in %d days.", realm, self._grace_days)
        if not self._roll_called:
            self._roll_called, self._sweep_at = True, 0

    async def sweep(self, now: float) -> bool:
        """Whether it got through all that is due."""
        await self._db.writing(stored_size.drop_old_imports, now)
        room = BATCH
        if self._roll_called:
            removed_by = now - self._grace_days * DAY
            async with self._db.read() as tx:
                gone = await privacy.departed(tx, removed_by)
            for realm in filter(self._shards.owns, gone):
                room -= await self._delete_server(realm, removed_by, room, period("monthly", now))
        if self._idle_days:
            since = now - self._idle_days * DAY
            async with self._db.read() as tx:
                idle = await privacy.idle_stories(tx, self._shards, since, room)
            for story_id in idle:
                await self._delete_story(story_id, partial(_is_idle, story_id, since))
            room -= len(idle)
        return room > 0

    async def _work(self) -> None:
        jobs: list[Callable[[], Awaitable[object]]] = [self._finish_deletions, self._sweep_if_due]
        if self._shards.lead:  # or every process would purge the one database
            jobs += [self._erasing.finish_unfinished, self._purging.attempt]
        jobs.append(partial(asyncio.to_thread, snapshots.expire, self._data_dir))
        while True:
            for job in jobs:
                try:
                    await job()
                except Exception as error:
                    log_fault(log, "retention", error)
            await asyncio.sleep(TICK_SECONDS)

    async def _finish_deletions(self) -> None:
        while self._abandoned:
            await delete_timelines(self._db, self._abandoned.pop(), [])
            await self._db.writing(privacy.ask_for_purge, "database", "index")

    async def _sweep_if_due(self) -> None:
        if (now := time.time()) >= self._sweep_at:
            self._sweep_at = now + SWEEP_SECONDS
            if not await self.sweep(now):
                self._sweep_at = 0

    async def _delete_server(self, realm: Realm, removed_by: float, room: int, month: str) -> int:
        """Returns how many stories that took. With no room for them all, the rest wait."""

        async def still_gone(tx: Reader) -> bool:
            return realm in await privacy.departed(tx, removed_by)

        async with self._db.read() as reader:
            stories = await privacy.stories_in(reader, realm, room)
        for story_id in stories:
            await self._delete_story(story_id, still_gone)
        if len(stories) < room:
            async with write_alone(self._db) as tx:  # realms share pictures
                if await still_gone(tx):
                    await erasure.delete_realm(tx, realm, month)
                    await privacy.ask_for_purge(tx)
        return len(stories)

    async def _delete_story(
        self, story_id: int, still_due: Callable[[Reader], Awaitable[bool]]
    ) -> None:
        async with self._db.read() as reader:
            branches = await timelines.of_story(reader, story_id)
        async with self._workers.hold_all(each.id for each in branches):
            async with self._db.read() as reader:
                due = await still_due(reader)
            if due:
                await delete_timelines(self._db, story_id, branches)
                await self._db.writing(privacy.ask_for_purge)
        self._events.stories_erased([story_id])


async def _is_idle(story_id: int, since: float, tx: Reader) -> bool:
    return all(each.played_at < since for each in await timelines.of_story(tx, story_id))
