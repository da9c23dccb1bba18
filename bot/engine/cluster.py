"""Tells the other processes of a change in their realms, and acts on what they tell.

The change itself is one transaction, which stales whatever was in flight. An event only stops
that work and empties caches, so a process that was down at the time needs none.
"""

import asyncio
import logging
import time
from collections.abc import Iterable

from bot.domain.realms import Shards
from bot.domain.timelines import Timeline
from bot.engine.events import Events
from bot.engine.reply.worker import TimelineWorkers
from bot.errors import StorageError, log_fault
from bot.store import cluster, timelines
from bot.store.cluster import KEPT_SECONDS, ClusterEvent, Touched
from bot.store.db.interface import Database, Writer
from bot.tasks import Tasks

log = logging.getLogger(__name__)

POLL_SECONDS = 1


class ClusterEvents:
    def __init__(
        self,
        db: Database,
        shards: Shards,
        workers: TimelineWorkers,
        events: Events,
        tasks: Tasks,
    ) -> None:
        self._tasks = tasks
        self._db = db
        self._shards = shards
        self._workers = workers
        self._events = events
        self._seen: set[int] = set()

    async def start(self) -> None:
        if not self._shards.are_all:
            async with self._db.read() as tx:
                self._seen = set(await cluster.times(tx))
            self._tasks.spawn("listening for cluster events", self._listen())

    def ours(self, among: Iterable[Timeline]) -> list[Timeline]:
        """Holding or waking any other would have two processes answer in it."""
        return [each for each in among if self._shards.owns(each.realm)]

    async def post(
        self, tx: Writer, touched: Iterable[Timeline], erased_user: int | None = None
    ) -> None:
        """Call it in the transaction that makes the change, and see to `ours` afterwards."""
        theirs = tuple(
            Touched(timeline_id=each.id, story_id=each.story_id, realm=each.realm)
            for each in touched
            if not self._shards.owns(each.realm)
        )
        if theirs or (erased_user is not None and not self._shards.are_all):
            await cluster.post(tx, ClusterEvent(timelines=theirs, erased_user=erased_user))

    async def _listen(self) -> None:
        read_at = time.monotonic()
        while True:
            await asyncio.sleep(POLL_SECONDS)
            try:
                await self._read()
            except StorageError:
                continue  # everything else is failing too, and says so
            except Exception as error:
                log_fault(log, "reading cluster events", error)
            if time.monotonic() - read_at > KEPT_SECONDS / 2:  # some may have expired unread
                self._events.stories_erased(())
            read_at = time.monotonic()

    async def _read(self) -> None:
        async with self._db.read() as tx:
            posted = await cluster.times(tx)
            fresh = {each: await cluster.get(tx, each) for each in posted.keys() - self._seen}
        self._seen.intersection_update(posted)
        for event_id, event in fresh.items():
            await self._heed(event)
            self._seen.add(event_id)
        expired = time.time() - KEPT_SECONDS
        if any(at < expired for at in posted.values()):
            async with self._db.write() as writer:
                await cluster.drop_before(writer, expired)

    async def _heed(self, event: ClusterEvent) -> None:
        ours = [each for each in event.timelines if self._shards.owns(each.realm)]
        stories = {each.story_id for each in ours}
        # At once, and again when the replies in flight have let go.
        self._events.stories_erased(stories)
        async with self._workers.hold_all(each.timeline_id for each in ours):
            self._events.stories_erased(stories)
        if event.erased_user is not None:
            self._events.user_erased(event.erased_user)
        async with self._db.read() as tx:
            for story_id in stories:
                for timeline in await timelines.of_story(tx, story_id):
                    self._events.timeline_changed(timeline)
