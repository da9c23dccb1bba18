"""What follows when a reply fails: the player is told, or it is tried again by itself."""

import asyncio
import logging
from contextlib import suppress
from itertools import count

from cachetools import TTLCache

from bot.domain.timelines import PendingReply, Timeline
from bot.engine.notices import Seldom
from bot.engine.reply.worker import TimelineWorkers
from bot.engine.surface import Surface
from bot.engine.writing_first.sending import withdraw
from bot.errors import GreenroomError, LimitReached, ModelError, Outage, StorageError, log_fault
from bot.store import timelines
from bot.store.db.interface import Database
from bot.tasks import Tasks

log = logging.getLogger(__name__)

FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS = 1, 30
LIMIT_TOLD_EVERY_SECONDS = 600  # in a bound channel
OUTAGE_TRIES = 10  # each may cost a request to the model
KEPT = "Nothing you wrote is lost: the reply comes by itself once that is mended."


def wait_after(tries: int) -> float:
    return min(FIRST_WAIT_SECONDS * 2.0 ** min(tries - 1, 10), LONGEST_WAIT_SECONDS)


def _is_unasked(timeline: Timeline) -> bool:
    return bool(timeline.pending and (timeline.pending.first_try or timeline.pending.joins_in))


class ReplyFailures:
    def __init__(
        self, db: Database, surface: Surface, workers: TimelineWorkers, tasks: Tasks
    ) -> None:
        self._db = db
        self._tasks = tasks
        self._surface = surface
        self._workers = workers
        self._tries: TTLCache[int, int] = TTLCache(10_000, 4 * LONGEST_WAIT_SECONDS)
        self._waiting: set[int] = set()
        self._limits = Seldom(LIMIT_TOLD_EVERY_SECONDS)

    async def report(self, timeline_id: int, timeline: Timeline | None, error: Exception) -> None:
        """`timeline` is None if it could not even be read."""
        if isinstance(error, GreenroomError):
            remedy = error.remedy if isinstance(error, ModelError) else ""
            log.warning("No reply: %s %s", error, remedy)
        else:
            log_fault(log, "a reply", error)
            error = GreenroomError("Something went wrong on our side, and it has been logged.")
        try:
            if isinstance(error, StorageError):
                raise error
            if timeline:
                await self._give_up(timeline, error)
        except StorageError as trouble:
            if self._try_later(timeline_id) == 1 and timeline and not _is_unasked(timeline):
                with suppress(GreenroomError):
                    await self._surface.tell(timeline, f"{trouble} {KEPT}", aloud=True)

    async def _give_up(self, timeline: Timeline, error: GreenroomError) -> None:
        async with self._db.write() as tx:
            if await withdraw(tx, timeline.id):  # nobody was waiting for it, so nobody is told
                self._workers.wake(timeline.id)
                return
            await timelines.give_up(tx, timeline.id)
        again = False
        try:
            if self._is_news(timeline, error):
                await self._surface.fail(timeline, error, timeline.pending or PendingReply())
        except Outage:
            again = self._tries.get(timeline.id, 0) < OUTAGE_TRIES
        except GreenroomError:
            pass  # the place itself may be what failed
        async with self._db.write() as tx:
            await timelines.settle_failure(tx, timeline.id, owe_again=again)
        if again:
            self._try_later(timeline.id)

    def _is_news(self, timeline: Timeline, error: GreenroomError) -> bool:
        if _is_unasked(timeline):
            return False
        shared = timeline.binding and isinstance(error, LimitReached)
        return not shared or self._limits.allows((timeline.id, str(error)))

    def _try_later(self, timeline_id: int) -> int:
        """Returns how many tries have lately failed."""
        tries = self._tries[timeline_id] = self._tries.get(timeline_id, 0) + 1
        if timeline_id not in self._waiting:
            self._waiting.add(timeline_id)
            self._tasks.spawn("waiting to try a reply again", self._wait(timeline_id, tries))
        return tries

    async def _wait(self, timeline_id: int, tries: int) -> None:
        """Until a write succeeds, so that no try asks the model or posts in vain."""
        for waits in count(tries):
            await asyncio.sleep(wait_after(waits))
            self._tries[timeline_id] = tries
            with suppress(StorageError):
                async with self._db.write() as tx:
                    await timelines.touch(tx, timeline_id)
                break
        self._waiting.remove(timeline_id)
        self._workers.wake(timeline_id)
