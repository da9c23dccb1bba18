"""Taking the buttons off old replies, which can wait until Discord has room for it."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress

from bot.errors import DeliveryError
from bot.errors_faults import log_fault
from cogs.outbound.rate_limits import Scheduler, Urgency
from cogs.outbound.rate_limits_routes import Route

log = logging.getLogger(__name__)

MAX_WAITING = 1000  # past this, buttons stay; pressing one says that the story has moved on
REST_SECONDS = 0.1

Job = Callable[[], Awaitable[None]]


class Tidier:
    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        self._jobs: dict[int, tuple[Route, Job]] = {}  # by message
        self._under_way: dict[int, asyncio.Event] = {}
        self._worker: asyncio.Task[None] | None = None

    async def tidy(self, message_id: int, route: Route, job: Job) -> None:
        """At once if that holds nobody up, and otherwise later."""
        if self._scheduler.is_quiet(route):
            await job()
        elif len(self._jobs) < MAX_WAITING:
            self._jobs[message_id] = route, job
            if self._worker is None or self._worker.done():
                self._worker = asyncio.create_task(self._work())

    async def call_off(self, message_id: int) -> None:
        """The message is about to be changed, and that change must be the last."""
        self._jobs.pop(message_id, None)
        if done := self._under_way.get(message_id):
            await done.wait()

    async def close(self) -> None:
        if self._worker:
            self._worker.cancel()
            await asyncio.wait([self._worker])

    async def _work(self) -> None:
        while self._jobs:
            ready = (
                key for key, (route, _) in self._jobs.items() if self._scheduler.can_spare(route)
            )
            route, job = self._jobs[message_id := next(ready, next(iter(self._jobs)))]
            with suppress(DeliveryError):
                async with self._scheduler.turn(route, Urgency.TIDY):
                    if self._jobs.pop(message_id, None):
                        await self._run(message_id, job)
            self._jobs.pop(message_id, None)
            await asyncio.sleep(REST_SECONDS)

    async def _run(self, message_id: int, job: Job) -> None:
        self._under_way[message_id] = asyncio.Event()
        try:
            await job()
        except Exception as error:
            log_fault(log, "tidying", error)
        finally:
            self._under_way.pop(message_id).set()
