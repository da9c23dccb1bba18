import asyncio
import logging

from bot.domain.budgets_metering import Payer, paid_by
from bot.domain.timelines import Call, Timeline
from bot.engine.reply.context import Scenes
from bot.errors import GreenroomError
from bot.errors_faults import log_fault
from bot.providers.chat.models import ChatModels

log = logging.getLogger(__name__)


class Warming:
    """Has the embedded model read a story's prefix while the player reads its latest scene."""

    def __init__(self, scenes: Scenes, models: ChatModels) -> None:
        self._scenes = scenes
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
            await self._models.warm((await self._scenes.prompt(timeline, Call())).request)
        except GreenroomError:
            pass  # the first reply meets the same trouble, and reports it
        except Exception as error:
            log_fault(log, "warming the model", error)
