"""Work done ahead of a story's next post, so that its reply need not wait for it."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from bot.domain.base import DAY
from bot.domain.budgets import Payer, paid_by
from bot.domain.realms import Realm
from bot.domain.timelines import PendingReply, Timeline
from bot.engine.reply.context import PromptContext
from bot.errors import GreenroomError
from bot.providers.chat.models import ChatModels
from bot.recall.service import Recall
from bot.store import timelines, turns
from bot.store.db.interface import Database
from bot.tasks import KeyedWorker, ReplyPriority, Tasks

MAX_WAITING = 100


class ModelPrefetch:
    """Has the embedded model read a story's prefix while the player reads its latest scene."""

    def __init__(self, context: PromptContext, models: ChatModels, tasks: Tasks) -> None:
        self._context = context
        self._tasks = tasks
        self._models = models
        self._task: asyncio.Task[None] | None = None

    def warm(self, timeline: Timeline) -> None:
        if self._models.embedded:
            if self._task:
                self._task.cancel()  # it caches one prefix
            with paid_by(
                Payer(timeline.realm, timeline.owner_id, background=True, timeline_id=timeline.id)
            ):
                self._task = self._tasks.spawn("warming the model", self._warm(timeline))

    async def _warm(self, timeline: Timeline) -> None:
        with suppress(GreenroomError):  # the first reply meets the same trouble, and reports it
            prompt = await self._context.prompt(timeline, PendingReply(), whispers=True)
            await self._models.warm(prompt.request)


class RecallPrefetch:
    """Has recall read a story's past while somebody is typing in it."""

    def __init__(self, db: Database, recall: Recall, priority: ReplyPriority, tasks: Tasks) -> None:
        self._db = db
        self._recall = recall
        self._priority = priority
        self._worker = KeyedWorker(tasks, "reading a story ahead", self._read, MAX_WAITING)

    async def start(self, owns: Callable[[Realm], bool]) -> None:
        """The stories that were being played when the bot stopped."""
        played = await self._db.reading(timelines.places_played_since, time.time() - DAY)
        for realm, place_id in [each for each in played if owns(each[0])][-MAX_WAITING:]:
            self.expect(realm, place_id)

    def expect(self, realm: Realm, place_id: int) -> None:
        """Somebody is typing there."""
        self._worker.nudge((realm, place_id))

    async def settled(self) -> None:
        await self._worker.settled()

    async def _read(self, place: tuple[Realm, int]) -> None:
        await self._priority.lull()
        with suppress(GreenroomError):  # its next reply meets the same trouble, and reports it
            if timeline := await self._db.reading(timelines.at_place, *place):
                head = await self._db.reading(turns.get, timeline.head_id)
                await self._recall.prepare(timeline, head.carried.window_start)
