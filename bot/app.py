"""The composition root: settings in, a running engine out."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from functools import partial

from bot.domain.base import Progress, mark_ids, no_progress
from bot.domain.budgets import UNMETERED, Meter
from bot.domain.safety.checks import describes_a_minor
from bot.domain.timelines import Timeline
from bot.engine.authoring.drafts import Drafts
from bot.engine.authoring.install import Installer
from bot.engine.authoring.previews import DraftAssistant, SampleReplies, VoiceSamples
from bot.engine.authoring.publishing import PublishedEntries
from bot.engine.authoring.reference_images import ReferenceCandidates, ReferenceImages
from bot.engine.authoring.worlds import Worlds
from bot.engine.budgets.credits import Credits
from bot.engine.budgets.meter import BudgetMeter, OperatorTerms
from bot.engine.budgets.rate_limit import RateLimiter
from bot.engine.budgets.story_limits import StoryLimits
from bot.engine.budgets.usage import Allowances
from bot.engine.calls.call import ActiveCalls
from bot.engine.calls.listen import Listening
from bot.engine.calls.service import Calls
from bot.engine.catalogue.browse import Catalogue
from bot.engine.catalogue.bundled import sync_bundled_cards
from bot.engine.catalogue.search import CatalogueSearch, stored_definition
from bot.engine.catalogue.versions import Versions
from bot.engine.cluster import ClusterEvents
from bot.engine.images.generate import PictureDelivery, PictureGenerator, Portraits
from bot.engine.memories.forget import Forgetting, MemoryCleanup
from bot.engine.memories.manage import ManualMemories, MemoryManager
from bot.engine.memories.proposals import Proposals
from bot.engine.moderation.blocks import Blocks
from bot.engine.moderation.reports import Reporting, ReportReview
from bot.engine.privacy.erase import Erasing
from bot.engine.privacy.export import DataExport
from bot.engine.privacy.policy import OptOuts
from bot.engine.privacy.purge import Purging
from bot.engine.privacy.retention import Retention
from bot.engine.reply.context import PromptContext
from bot.engine.reply.display import PictureDisplay, TurnDisplay
from bot.engine.reply.failures import ReplyFailures
from bot.engine.reply.intake import MessageIntake
from bot.engine.reply.pipeline import ReplyPipeline
from bot.engine.reply.prefetch import ModelPrefetch, RecallPrefetch
from bot.engine.reply.speakers import SpeakerSelector
from bot.engine.reply.stream import ReplyStreamer
from bot.engine.reply.worker import TimelineWorkers
from bot.engine.safety.filters import Filters, FilterServices, moderation_endpoint
from bot.engine.safety.labels import Labels
from bot.engine.safety.ratings import Ratings
from bot.engine.safety.wellbeing import Wellbeing
from bot.engine.server_settings import ServerSettings
from bot.engine.state.status import Status
from bot.engine.state.summaries import Recaps
from bot.engine.state.worker import StateWorker
from bot.engine.stories.cast import Cast
from bot.engine.stories.checkpoints import Checkpoints, StoryMaps
from bot.engine.stories.edits import Edits
from bot.engine.stories.manage import StoryDeletion, StoryManager, Upgrades
from bot.engine.stories.narrator import Narrator
from bot.engine.stories.personas import Personas
from bot.engine.stories.players import Pauses, Players
from bot.engine.stories.prompt_report import PromptReports
from bot.engine.stories.rewind import Rewinding
from bot.engine.stories.start import Bindings, StoryStarter
from bot.engine.stories.steering import Steering
from bot.engine.surface import Surface
from bot.engine.transfer.export import StoryExports
from bot.engine.transfer.imports import StoryImports
from bot.engine.voice.dictation import Dictation
from bot.engine.voice.read_aloud import ReadAloud, Recordings
from bot.prompt.wording import compile_templates
from bot.providers.chat.models import ChatModels, open_chat_models
from bot.providers.images.service import Images, open_images
from bot.providers.speech.service import Speech, open_speech
from bot.recall.service import Recall, open_recall
from bot.settings import Settings
from bot.store.db.interface import Database
from bot.store.db.open import FILE_NAME, open_database
from bot.tasks import ReplyPriority

DATABASE = FILE_NAME


class Engine:
    """The use cases, each handed what it needs. This class only wires them together."""

    def __init__(
        self,
        settings: Settings,
        db: Database,
        models: ChatModels,
        recall: Recall,
        surface: Surface,
        meter: Meter = UNMETERED,
        speech: Speech | None = None,
        images: Images | None = None,
        priority: ReplyPriority | None = None,
    ) -> None:
        priority = priority or ReplyPriority()
        self.settings, self.db, self.models, self.recall = settings, db, models, recall
        self.owns = owns = settings.shards.owns
        self.surface = surface
        self.speech = speech or Speech(settings, meter=meter)
        self.images = images or Images(settings)
        terms = OperatorTerms(settings)
        self.rate_limiter = rate_limiter = RateLimiter(settings, db, terms, surface)
        self.allowances = Allowances(db, terms)
        self.limits = limits = StoryLimits(settings, db, self.allowances)
        self.credits = Credits(db, settings.daily_credits)
        self.versions = versions = Versions(db)
        self.ratings = ratings = Ratings(db, versions, surface, settings)
        self.moderation = moderation_endpoint(settings, meter)
        self.filters = filters = Filters(ratings, FilterServices(settings, models, self.moderation))
        self.wellbeing = wellbeing = Wellbeing(db, surface, settings.crisis_resources, ratings)
        self.context = context = PromptContext(
            db, versions, recall, models, settings.allowed_models, ratings, surface, priority
        )
        self.model_prefetch = ModelPrefetch(context, models)
        self.recall_prefetch = RecallPrefetch(db, recall, priority)
        display = TurnDisplay(db, versions, surface, PictureDisplay(db, surface, filters))
        streamer = ReplyStreamer(models, priority, starts_in_reasoning=settings.starts_in_reasoning)
        selector = SpeakerSelector(db, versions)
        active_calls = ActiveCalls(db)
        self.failures = ReplyFailures(db, surface, lambda timeline: self.workers.wake(timeline))
        self.replies = ReplyPipeline(
            db,
            versions,
            context,
            streamer,
            display,
            selector,
            filters,
            rate_limiter,
            active_calls,
            self.failures,
            self._changed,
        )
        workers = TimelineWorkers(self.replies.answer)
        self.workers: TimelineWorkers = workers
        self.cluster_events = cluster_events = ClusterEvents(
            db, settings.shards, workers, self._forget, self._changed
        )
        self.state_worker = StateWorker(
            db, models, priority, settings.chronicler_idle_seconds, settings.shards
        )
        self.status = Status(db, workers, surface, filters, self._changed)
        self.recaps = Recaps(db)

        self.sample_replies = SampleReplies(models, streamer, settings.allowed_models)
        self.catalogue = Catalogue(db)
        self.catalogue_search = CatalogueSearch(
            recall.embedder, partial(stored_definition, versions)
        )
        self.installer = Installer(db, filters, settings.allowed_models)
        self.published_entries = PublishedEntries(db, versions)
        self.drafts = Drafts(db, filters, settings.allowed_models)
        self.assistant = DraftAssistant(
            db, versions, self.drafts, models, self.sample_replies, filters, rate_limiter
        )
        self.voice_samples = VoiceSamples(self.drafts, self.speech, filters, rate_limiter)
        self.looks = ReferenceImages(db)
        self.candidates = ReferenceCandidates(
            db,
            self.drafts,
            self.images,
            filters,
            rate_limiter,
            self.credits,
            settings.picture_price,
        )
        self.worlds = Worlds(db, filters)
        self.server_settings = ServerSettings(db)

        self.personas = Personas(db, workers, filters)
        self.openings = StoryStarter(
            db, self.catalogue, versions, workers, self.model_prefetch, filters, limits
        )
        self.stories = StoryManager(db, workers, self.model_prefetch, surface, owns)
        self.narrator = Narrator(db, context, models, surface, filters, wellbeing, rate_limiter)
        self.intake = MessageIntake(
            db,
            workers,
            selector,
            self.narrator,
            filters,
            wellbeing,
            rate_limiter,
            limits,
            self._changed,
            keeps_pictures=models.takes_pictures,
        )
        self.steering = Steering(db, workers, display, filters, wellbeing)
        self.rewinding = Rewinding(db, workers, display, self._changed)
        self.edits = Edits(db, workers, display, filters, wellbeing, self._changed)
        self.checkpoints = Checkpoints(db, limits)
        self.upgrades = Upgrades(db, versions, workers)
        self.accounts = PromptReports(db, context, self.replies.prompts)
        self.maps = StoryMaps(db)
        self.exports = StoryExports(db, settings.max_stored_mb)
        self.imports = StoryImports(db, versions, workers, filters, limits, self._changed)
        self.removal = StoryDeletion(db, workers, self._changed)

        self.dictation = Dictation(db, self.speech, rate_limiter)
        self.recordings = Recordings(
            db,
            versions,
            self.speech,
            surface,
            filters,
            rate_limiter,
            self.credits,
            settings.voice_message_price,
        )
        self.read_aloud = ReadAloud(db, self.recordings, surface, active_calls.on_call)
        listening = Listening(self.speech, self.intake, self.edits)
        self.calls = Calls(settings, db, active_calls, listening, ratings, self.credits, surface)
        display.on_new_reply.append(self.read_aloud.replied)

        self.portraits = Portraits(db, versions, ratings)
        self.picture_generator = PictureGenerator(
            db,
            versions,
            self.images,
            surface,
            PictureDelivery(db, workers, display, ratings),
            filters,
            wellbeing,
            rate_limiter,
            self.credits,
            settings.picture_price,
        )

        self.seating = Players(db, workers, surface, ratings)
        self.casting = Cast(db, versions, workers, surface, ratings)
        self.pacing = Pauses(db, workers, surface)
        self.bindings = Bindings(db, self.openings, workers)

        self.reporting = Reporting(db, settings.report_channel)
        self.report_review = ReportReview(
            db, self.edits, self.pacing, cluster_events, settings.report_channel
        )
        self.blocking = Blocks(db, self.pacing)
        self.labels = Labels(db, models, ratings, self.reporting, workers, surface)
        self.state_worker.on_labels.append(self.labels.judge)

        self.memory_manager = MemoryManager(db, recall, filters, surface)
        self.adding = ManualMemories(db, recall, self.catalogue, workers, filters, self._changed)
        self.forgetting = Forgetting(db, self._changed)
        self.memory_cleanup = MemoryCleanup(db)
        proposals = Proposals(db, recall, surface)
        self.state_worker.on_proposals.append(proposals.sift)
        self.state_worker.on_chapter.append(proposals.chapter_began)

        self.purging = purging = Purging(db, recall, settings.data_dir)
        self.erasing = Erasing(db, workers, purging, cluster_events, self._forget, self._changed)
        self.retention = Retention(db, workers, self.erasing, purging, self._forget, settings)
        self.exporting = DataExport(db)
        self.optouts = OptOuts(db)

    async def close(self) -> None:
        await self.cluster_events.close()
        await self.retention.close()
        await self.purging.close()
        await self.calls.close()
        await self.picture_generator.close()
        await self.candidates.close()
        await self.workers.close()
        await self.failures.close()
        await self.read_aloud.close()
        await self.model_prefetch.close()
        await self.recall_prefetch.close()
        await self.catalogue_search.close()
        await self.state_worker.close()
        await self.memory_cleanup.settled()
        if self.moderation:
            await self.moderation.aclose()

    def _changed(self, timeline: Timeline) -> None:
        """Tells background work that a timeline has new or corrected turns."""
        self.recall.nudge(timeline.story_id)
        self.state_worker.nudge(timeline.story_id)
        self.memory_cleanup.nudge(timeline.story_id)

    def _forget(self, story_ids: Iterable[int]) -> None:
        """Words have been erased, so nothing in flight or in memory may keep them."""
        for story_id in story_ids:
            self.state_worker.withdraw(story_id)
            self.picture_generator.withdraw(story_id)
        self.replies.prompts.clear()
        self.versions.clear()
        self.catalogue_search.forget()
        self.recall.forget()
        describes_a_minor.cache_clear()


@asynccontextmanager
async def open_engine(
    settings: Settings,
    make_surface: Callable[[Database], Surface],
    progress: Progress = no_progress,
) -> AsyncIterator[Engine]:
    if not settings.shards.are_all:
        mark_ids(settings.shards.first)
    async with AsyncExitStack() as stack:
        path = settings.data_dir / DATABASE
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
        engine = Engine(
            settings, db, models, recall, make_surface(db), meter, speech, images, priority
        )
        stack.push_async_callback(engine.close)
        await engine.cluster_events.start()
        await engine.credits.refund_unfinished(settings.shards)
        await engine.state_worker.start()
        await engine.recall_prefetch.start(engine.owns)
        await engine.retention.start()
        yield engine
