"""The composition root: settings in, a running engine out."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, aclosing, asynccontextmanager

from bot.domain.base import Progress, mark_ids, no_progress
from bot.engine.authoring.wiring import AuthoringUseCases
from bot.engine.budgets.meter import BudgetMeter
from bot.engine.budgets.wiring import BudgetUseCases
from bot.engine.calls.call import ActiveCalls
from bot.engine.calls.listen import Listening
from bot.engine.calls.service import Calls
from bot.engine.catalogue.bundled import sync_bundled_cards
from bot.engine.catalogue.wiring import CatalogueUseCases
from bot.engine.cluster import ClusterEvents
from bot.engine.core import Core
from bot.engine.events import Events
from bot.engine.images.wiring import ImageUseCases
from bot.engine.keys import Keys
from bot.engine.memories.wiring import MemoryUseCases
from bot.engine.moderation.wiring import ModerationUseCases
from bot.engine.presets.library import PresetLibrary
from bot.engine.presets.manage import Presets
from bot.engine.privacy.wiring import PrivacyUseCases
from bot.engine.reply.wiring import ReplyUseCases
from bot.engine.reply.worker import TimelineWorkers
from bot.engine.safety.filters import FilterServices, moderation_endpoint
from bot.engine.safety.wiring import SafetyUseCases
from bot.engine.server_settings import ServerSettings
from bot.engine.state.wiring import StateUseCases
from bot.engine.stories.wiring import StoryUseCases
from bot.engine.surface import Surface
from bot.engine.transfer.wiring import TransferUseCases
from bot.engine.voice.wiring import VoiceUseCases
from bot.engine.writing_first.wiring import WritingFirstUseCases
from bot.prompt.render import compile_templates
from bot.providers.chat.models import ChatModels, open_chat_models
from bot.providers.images.service import Images, open_images
from bot.providers.moderation import ModerationEndpoint
from bot.providers.speech.service import Speech, open_speech
from bot.recall.service import Recall, open_recall
from bot.settings import Settings
from bot.store.db.interface import Database
from bot.store.db.open import FILE_NAME, open_database
from bot.tasks import ReplyPriority, Tasks


class Engine:
    """The use cases, by the package that holds them: `engine.stories.checkpoints`."""

    def __init__(
        self,
        settings: Settings,
        db: Database,
        models: ChatModels,
        recall: Recall,
        surface: Surface,
        *,
        moderation_endpoint: ModerationEndpoint | None = None,
        speech: Speech | None = None,
        image_server: Images | None = None,
        priority: ReplyPriority | None = None,
    ) -> None:
        self.settings, self.db, self.surface = settings, db, surface
        self.models, self.recall, self.moderation_endpoint = models, recall, moderation_endpoint
        self.speech = speech = speech or Speech(settings)
        self.image_server = image_server = image_server or Images(settings)
        self.owns = settings.shards.owns
        self.events, self._tasks = Events(), Tasks()
        self.workers = TimelineWorkers(self._tasks)
        core = Core(db, settings, surface, self.workers, self.events, self._tasks)
        priority, active_calls = priority or ReplyPriority(), ActiveCalls(db)

        self.server_settings = ServerSettings(db)
        self.cluster = ClusterEvents(db, settings.shards, self.workers, self.events, self._tasks)
        self.budgets = budgets = BudgetUseCases(core)
        self.catalogue = CatalogueUseCases(core, recall)
        versions, limits = self.catalogue.versions, budgets.story_limits
        services = FilterServices(settings, models, moderation_endpoint)
        self.safety = safety = SafetyUseCases(core, versions, services)
        filters, ratings = safety.filters, safety.ratings
        self.keys = Keys(settings, db, models, budgets.rate_limiter)
        models.key_of = self.keys.for_payer
        library = PresetLibrary(settings, db)
        self.presets = Presets(db, library, models, budgets.rate_limiter)
        self.reply = reply = ReplyUseCases(
            core, models, recall, priority, versions, library, active_calls, safety, budgets
        )
        self.stories = StoryUseCases(core, self.catalogue, library, reply, safety, limits, models)
        self.transfer = TransferUseCases(core, versions, filters, limits)
        self.authoring = AuthoringUseCases(
            core, models, speech, image_server, versions, library, reply.streamer, filters, budgets
        )
        self.moderation = ModerationUseCases(core, models, ratings, self.stories, self.cluster)
        self.memories = MemoryUseCases(core, recall, self.catalogue.browse, filters)
        self.state = StateUseCases(
            *(core, models, priority, reply.context.records, filters),
            *(self.moderation.labels, self.memories.proposals),
        )
        self.images = ImageUseCases(core, image_server, versions, reply.display, safety, budgets)
        self.voice = VoiceUseCases(core, speech, versions, filters, active_calls, budgets)
        listening = Listening(speech, reply.intake, self.stories.edits)
        self.calls = Calls(
            settings, db, active_calls, listening, ratings, budgets.credits, surface, self._tasks
        )
        self.writing_first = WritingFirstUseCases(core, active_calls)
        self.privacy = PrivacyUseCases(core, recall, self.cluster)

        self.events.timeline_changed.listen(lambda timeline: recall.nudge(timeline.story_id))
        self.events.stories_erased.listen(lambda _: recall.forget())

    async def start_work(self) -> None:
        await self.cluster.start()
        await self.budgets.credits.refund_unfinished(self.settings.shards)
        await self.state.worker.start()
        await self.reply.recall_prefetch.start(self.owns)
        await self.privacy.retention.start()

    async def stop_work(self) -> None:
        """Ends replies, pictures, calls and background work. Messages can still be stored.

        A surface calls it before it disconnects, so that what is cut short can say so.
        """
        await self._tasks.close()

    async def close(self) -> None:
        await self.stop_work()
        await self.memories.cleanup.settled()


@asynccontextmanager
async def open_engine(
    settings: Settings,
    make_surface: Callable[[Database], Surface],
    progress: Progress = no_progress,
) -> AsyncIterator[Engine]:
    if not settings.shards.are_all:
        mark_ids(settings.shards.first)
    async with AsyncExitStack() as stack:
        path = settings.data_dir / FILE_NAME
        db = await stack.enter_async_context(open_database(path, settings.database_url))
        if settings.shards.lead:  # the catalogue is shared, and others may have other folders
            await sync_bundled_cards(db, settings.characters_dir)
        meter = await stack.enter_async_context(aclosing(BudgetMeter(settings, db)))
        models = await stack.enter_async_context(open_chat_models(settings, progress, meter))
        await asyncio.to_thread(compile_templates)
        priority = ReplyPriority()
        recall = await stack.enter_async_context(
            open_recall(settings, db, progress, meter, priority)
        )
        speech = await stack.enter_async_context(open_speech(settings, progress, meter))
        images = await stack.enter_async_context(open_images(settings, meter))
        if endpoint := moderation_endpoint(settings, meter):
            stack.push_async_callback(endpoint.aclose)
        engine = Engine(
            settings,
            db,
            models,
            recall,
            make_surface(db),
            moderation_endpoint=endpoint,
            speech=speech,
            image_server=images,
            priority=priority,
        )
        stack.push_async_callback(engine.close)
        await engine.start_work()
        yield engine
