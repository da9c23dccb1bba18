"""Keeps state and summaries up to date in the background. Replies never wait for it."""

import asyncio
import logging
import time
from collections.abc import Collection
from contextlib import suppress

from bot.domain.realms import Shards
from bot.engine.state.extract import StateExtractor
from bot.engine.state.retries import AT_ONCE
from bot.engine.state.summaries import Summariser
from bot.errors import GreenroomError, NotFound, log_fault
from bot.store import states
from bot.store.db.interface import Database
from bot.tasks import ReplyPriority, Tasks

log = logging.getLogger(__name__)

WORKERS = 4


class StateWorker:
    """Stories take turns, one step each. What a story needs is always read from the database."""

    def __init__(
        self,
        db: Database,
        extractor: StateExtractor,
        summariser: Summariser,
        priority: ReplyPriority,
        shards: Shards,
        tasks: Tasks,
    ) -> None:
        self._db = db
        self._jobs = (extractor, summariser)
        self._priority = priority
        self._shards = shards
        self._tasks = tasks
        self._queue: dict[int, float] = {}  # when to look at each story, in order of arrival
        self._busy: dict[int, asyncio.Event] = {}
        self._steps: dict[int, asyncio.Task[float | None]] = {}
        self._woken = asyncio.Event()

    async def start(self) -> None:
        await self._find_work()
        for _ in range(WORKERS):
            self._tasks.spawn("the state worker", self._work())

    @property
    def backlog(self) -> int:
        return len(self._queue) + len(self._busy)

    def nudge(self, story_id: int) -> None:
        self._queue[story_id] = AT_ONCE
        self._woken.set()

    def withdraw(self, story_ids: Collection[int]) -> None:
        """Gives up requests that are queued or under way, since their words have been erased."""
        for story_id in self._steps.keys() & story_ids:
            self._steps[story_id].cancel()

    async def step(self) -> bool:
        """Does one unit of work, without waiting for a beat to idle. False if there was none."""
        await self._find_work()
        for story_id in list(self._queue):
            free = story_id in self._queue and story_id not in self._busy
            if free and await self._take_turn(story_id, hurry=True):
                return True
        return False

    async def settled(self) -> None:
        """Returns when every closed beat has been dealt with and every summary made."""
        while True:
            for done in list(self._busy.values()):
                await done.wait()
            if not await self.step() and not self._busy and not self._queue:
                return

    async def _find_work(self) -> None:
        async with self._db.read() as tx:
            for story_id in await states.stories_behind(tx, self._shards):
                if story_id not in self._busy:  # whose step says when to come again
                    self._queue.setdefault(story_id, AT_ONCE)

    async def _work(self) -> None:
        while True:
            await self._priority.lull()
            now = time.time()
            free = {story: due for story, due in self._queue.items() if story not in self._busy}
            if (ready := next((story for story in free if free[story] <= now), None)) is not None:
                await self._take_turn(ready, hurry=False)
                continue
            self._woken.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(min(free.values()) - now if free else None):
                    await self._woken.wait()

    async def _take_turn(self, story_id: int, *, hurry: bool) -> bool:
        del self._queue[story_id]
        self._busy[story_id] = asyncio.Event()
        due = None
        try:
            self._steps[story_id] = asyncio.create_task(self._advance(story_id, hurry))
            due = await self._steps[story_id]
        except asyncio.CancelledError:
            if (worker := asyncio.current_task()) and worker.cancelling():
                raise  # it was not only the step that was withdrawn
        except GreenroomError as error:
            log.warning("A story's records wait for its next turn: %s", error)
        except Exception as error:
            log_fault(log, "the state worker", error)
        finally:
            if due is not None:
                self._queue.setdefault(story_id, due)
            del self._steps[story_id]
            self._busy.pop(story_id).set()
            self._woken.set()
        return due == AT_ONCE

    async def _advance(self, story_id: int, hurry: bool) -> float | None:
        waits = []
        for timeline in await self._db.reading(states.played, story_id):
            for job in self._jobs:
                with suppress(NotFound):  # it has just been deleted
                    if (due := await job.advance(timeline.id, hurry=hurry)) == AT_ONCE:
                        return due
                    waits += [due] if due else []
        return min(waits, default=None)
