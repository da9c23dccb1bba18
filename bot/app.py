"""The composition root: settings in, a running engine out."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager

from bot.domain.progress import Progress, no_progress
from bot.domain.timelines import Timeline
from bot.engine.accounts import Accounts
from bot.engine.asides import Asides
from bot.engine.authoring.assistant import Assistant
from bot.engine.authoring.curator import Curator
from bot.engine.authoring.drafts import Drafts
from bot.engine.authoring.house_rules import HouseRules
from bot.engine.authoring.installer import Installer
from bot.engine.authoring.worlds import Worlds
from bot.engine.catalogue import Catalogue
from bot.engine.checkpoints import Checkpoints
from bot.engine.chronicle.chronicler import Chronicler
from bot.engine.chronicle.recaps import Recaps
from bot.engine.chronicle.status import Status
from bot.engine.conversations import Conversations
from bot.engine.corrections import Corrections
from bot.engine.hearing import Hearing
from bot.engine.maps import Maps
from bot.engine.memories.adding import Adding
from bot.engine.memories.album import Album
from bot.engine.memories.forgetting import Forgetting
from bot.engine.memories.proposals import Proposals
from bot.engine.memories.upkeep import Upkeep
from bot.engine.openings import Openings
from bot.engine.personas import Personas
from bot.engine.rehearsals import Rehearsals
from bot.engine.replies import Replies
from bot.engine.rewinding import Rewinding
from bot.engine.scenes import Scenes
from bot.engine.screen import Screen
from bot.engine.shelf import stock_shelf
from bot.engine.stage import Stage
from bot.engine.steering import Steering
from bot.engine.stories import Stories
from bot.engine.table.bindings import Bindings
from bot.engine.table.casting import Casting
from bot.engine.table.floor import Floor
from bot.engine.table.pacing import Pacing
from bot.engine.table.seating import Seating
from bot.engine.transfer.exports import Exports
from bot.engine.transfer.imports import Imports
from bot.engine.transfer.removal import Removal
from bot.engine.upgrades import Upgrades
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
        floor = Floor(db, versions)
        self.replies = Replies(db, versions, scenes, writer, screen, floor, self._changed)
        self.conversations = conversations = Conversations(self.replies.answer)
        self.chronicler = Chronicler(db, models, settings.chronicler_idle_seconds)
        self.status = Status(db, conversations, self._changed)
        self.recaps = Recaps(db)

        self.rehearsals = Rehearsals(models, writer, settings.allowed_models)
        self.catalogue = Catalogue(db)
        self.installer = Installer(db, settings.allowed_models)
        self.curator = Curator(db, versions)
        self.drafts = Drafts(db, settings.allowed_models)
        self.assistant = Assistant(db, versions, self.drafts, models, self.rehearsals)
        self.worlds = Worlds(db)
        self.house_rules = HouseRules(db)

        self.personas = Personas(db, conversations)
        self.openings = Openings(db, self.catalogue, versions, conversations, self.warming)
        self.stories = Stories(db, conversations, self.warming)
        self.asides = Asides(db, scenes, models, stage)
        self.hearing = Hearing(
            db,
            conversations,
            floor,
            self.asides,
            self._changed,
            keeps_pictures=models.takes_pictures,
        )
        self.steering = Steering(db, conversations, screen)
        self.rewinding = Rewinding(db, conversations, screen, self._changed)
        self.corrections = Corrections(db, conversations, screen, self._changed)
        self.checkpoints = Checkpoints(db)
        self.upgrades = Upgrades(db, versions, conversations)
        self.accounts = Accounts(db, scenes, self.replies.prompts)
        self.maps = Maps(db)
        self.exports = Exports(db)
        self.imports = Imports(db, versions, conversations, self._changed)
        self.removal = Removal(db, conversations, self._changed)

        self.seating = Seating(db, conversations, stage)
        self.casting = Casting(db, versions, conversations, stage)
        self.pacing = Pacing(db, conversations, stage)
        self.bindings = Bindings(db, self.openings, conversations)

        self.album = Album(db, recall)
        self.adding = Adding(db, recall, self.catalogue, conversations, self._changed)
        self.forgetting = Forgetting(db, self._changed)
        self.memory_upkeep = Upkeep(db)
        proposals = Proposals(db, recall, stage)
        self.chronicler.on_proposals.append(proposals.sift)
        self.chronicler.on_chapter.append(proposals.chapter_began)

    async def close(self) -> None:
        await self.conversations.close()
        await self.warming.close()
        await self.chronicler.close()
        await self.memory_upkeep.settled()

    def _changed(self, timeline: Timeline) -> None:
        """Tells background work that a timeline has new or corrected turns."""
        self.recall.nudge(timeline.story_id)
        self.chronicler.nudge(timeline.story_id)
        self.memory_upkeep.nudge(timeline.story_id)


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
        await engine.chronicler.start()
        yield engine
