"""Work done ahead of a story's next post, so that its reply need not wait for it."""

import asyncio
import logging
import time
from collections.abc import Callable

from bot.domain.base import DAY
from bot.domain.budgets import Payer, paid_by
from bot.domain.realms import Realm
from bot.domain.timelines import PendingReply, Timeline
from bot.engine.reply.context import PromptContext
from bot.errors import GreenroomError, log_fault
from bot.providers.chat.models import ChatModels
from bot.recall.service import Recall
from bot.store import timelines, turns
from bot.store.db.interface import Database
from bot.tasks import ReplyPriority

log = logging.getLogger(__name__)

MAX_WAITING = 100


class ModelPrefetch:
    """Has the embedded model read a story's prefix while the player reads its latest scene."""

    def __init__(self, context: PromptContext, models: ChatModels) -> None:
        self._context = context
        self._models = models
        self._task: asyncio.Task[None] | None = None

    def warm(self, timeline: Timeline) -> None:
        if self._models.embedded:
            if self._task:
                self._task.cancel()  # it caches one prefix
            with paid_by(Payer(timeline.realm, timeline.owner_id, background=True)):
                self._task = asyncio.create_task(self._warm(timeline))

    async def close(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    async def _warm(self, timeline: Timeline) -> None:
        try:
            await self._models.warm((await self._context.prompt(timeline, PendingReply())).request)
        except GreenroomError:
            pass  # the first reply meets the same trouble, and reports it
        except Exception as error:
            log_fault(log, "warming the model", error)


# Has recall read a story's past before its next post, whose reply would otherwise wait for it.


class RecallPrefetch:
    def __init__(self, db: Database, recall: Recall, priority: ReplyPriority) -> None:
        self._db = db
        self._recall = recall
        self._priority = priority
        self._places: dict[tuple[Realm, int], None] = {}  # the last is read first
        self._worker: asyncio.Task[None] | None = None

    async def start(self, owns: Callable[[Realm], bool]) -> None:
        """The stories that were being played when the bot stopped."""
        played = await self._db.reading(timelines.places_played_since, time.time() - DAY)
        for realm, place_id in [each for each in played if owns(each[0])][-MAX_WAITING:]:
            self.expect(realm, place_id)

    def expect(self, realm: Realm, place_id: int) -> None:
        """Somebody is typing there."""
        if len(self._places) < MAX_WAITING:
            self._places[realm, place_id] = None
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())

    async def settled(self) -> None:
        if self._worker:
            await asyncio.wait([self._worker])

    async def close(self) -> None:
        if self._worker:
            self._worker.cancel()
        await self.settled()

    async def _work(self) -> None:
        while self._places:
            await self._priority.lull()
            try:
                place, _ = self._places.popitem()
                if timeline := await self._db.reading(timelines.at_place, *place):
                    head = await self._db.reading(turns.get, timeline.head_id)
                    await self._recall.prepare(timeline, head.carried.window_start)
            except GreenroomError:
                pass  # its next reply meets the same trouble, and reports it
            except Exception as error:
                log_fault(log, "rereading a story", error)
