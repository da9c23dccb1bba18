"""The composition root: settings in, a running engine out."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager

from bot.domain.progress import Progress, no_progress
from bot.domain.timelines import Timeline
from bot.engine.catalogue import Catalogue
from bot.engine.conversations import Conversations
from bot.engine.hearing import Hearing
from bot.engine.installer import Installer
from bot.engine.openings import Openings
from bot.engine.personas import Personas
from bot.engine.rehearsals import Rehearsals
from bot.engine.replies import Replies
from bot.engine.scenes import Scenes
from bot.engine.screen import Screen
from bot.engine.shelf import stock_shelf
from bot.engine.stage import Stage
from bot.engine.steering import Steering
from bot.engine.stories import Stories
from bot.engine.versions import Versions
from bot.engine.warming import Warming
from bot.engine.writer import Writer
from bot.memory.recall import Recall, open_recall
from bot.providers.chat import ChatModels, open_chat_models
from bot.settings import Settings
from bot.store.database import open_database
from bot.store.sql import Database

DATABASE = "greenroom.db"


class Engine:
    """The use cases, each handed what it needs. This class only wires them together."""

    def __init__(
        self, settings: Settings, db: Database, models: ChatModels, recall: Recall, stage: Stage
    ) -> None:
        self.db, self.models, self.recall = db, models, recall
        self.versions = versions = Versions(db)
        self.scenes = scenes = Scenes(db, versions, recall, models, settings.allowed_models)
        self.warming = Warming(scenes, models)
        screen = Screen(db, versions, stage)
        writer = Writer(models)
        self.replies = Replies(db, versions, scenes, writer, screen, self._changed)
        self.conversations = conversations = Conversations(self.replies.answer)

        self.rehearsals = Rehearsals(models, writer, settings.allowed_models)
        self.catalogue = Catalogue(db)
        self.installer = Installer(db)

        self.personas = Personas(db, conversations)
        self.openings = Openings(db, self.catalogue, versions, conversations, self.warming)
        self.stories = Stories(db, conversations, self.warming)
        self.hearing = Hearing(db, conversations)
        self.steering = Steering(db, conversations)

    async def close(self) -> None:
        await self.conversations.close()
        await self.warming.close()

    def _changed(self, timeline: Timeline) -> None:
        """Tells background work that a timeline has new or corrected turns."""
        self.recall.nudge(timeline.story_id)


@asynccontextmanager
async def open_engine(
    settings: Settings, make_stage: Callable[[Database], Stage], progress: Progress = no_progress
) -> AsyncIterator[Engine]:
    async with AsyncExitStack() as stack:
        db = await stack.enter_async_context(open_database(settings.data_dir / DATABASE))
        await stock_shelf(db, settings.characters_dir)
        models = await stack.enter_async_context(open_chat_models(settings, progress))
        recall = await stack.enter_async_context(open_recall(settings, db, progress))
        engine = Engine(settings, db, models, recall, make_stage(db))
        stack.push_async_callback(engine.close)
        yield engine
