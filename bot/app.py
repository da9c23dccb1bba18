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
from bot.engine.authoring.previews import Assistant, Auditions, Rehearsals
from bot.engine.authoring.publishing import Curator
from bot.engine.authoring.reference_images import Candidates, Looks
from bot.engine.authoring.worlds import Worlds
from bot.engine.budgets.credits import Credits
from bot.engine.budgets.meter import BudgetMeter, Terms
from bot.engine.budgets.rate_limit import Turnstile
from bot.engine.budgets.story_limits import Limits
from bot.engine.budgets.usage import Allowances
from bot.engine.calls.call import Switchboard
from bot.engine.calls.listen import Listening
from bot.engine.calls.service import Calls
from bot.engine.catalogue.browse import Catalogue
from bot.engine.catalogue.bundled import stock_shelf
from bot.engine.catalogue.search import Finder, stored_definition
from bot.engine.catalogue.versions import Versions
from bot.engine.cluster import Notices
from bot.engine.images.generate import Illustrator, Landing, Portraits
from bot.engine.memories.forget import Forgetting, Upkeep
from bot.engine.memories.manage import Adding, Album
from bot.engine.memories.proposals import Proposals
from bot.engine.moderation.blocks import Blocking
from bot.engine.moderation.reports import Deciding, Reporting
from bot.engine.privacy.erase import Erasing
from bot.engine.privacy.export import Exporting
from bot.engine.privacy.policy import OptOuts
from bot.engine.privacy.purge import Purging
from bot.engine.privacy.retention import Retention
from bot.engine.reply.context import Scenes
from bot.engine.reply.display import Screen, Showing
from bot.engine.reply.failures import Setbacks
from bot.engine.reply.intake import Hearing
from bot.engine.reply.pipeline import Replies
from bot.engine.reply.prefetch import Rereading, Warming
from bot.engine.reply.speakers import Floor
from bot.engine.reply.stream import Writer
from bot.engine.reply.worker import Conversations
from bot.engine.safety.filters import Filters, Services, moderation_endpoint
from bot.engine.safety.labels import Labels
from bot.engine.safety.ratings import Ratings
from bot.engine.safety.wellbeing import Care
from bot.engine.server_settings import HouseRules
from bot.engine.state.status import Status
from bot.engine.state.summaries import Recaps
from bot.engine.state.worker import Chronicler
from bot.engine.stories.cast import Casting
from bot.engine.stories.checkpoints import Checkpoints, Maps
from bot.engine.stories.edits import Corrections
from bot.engine.stories.manage import Removal, Stories, Upgrades
from bot.engine.stories.narrator import Asides
from bot.engine.stories.personas import Personas
from bot.engine.stories.players import Pacing, Seating
from bot.engine.stories.prompt_report import Accounts
from bot.engine.stories.rewind import Rewinding
from bot.engine.stories.start import Bindings, Openings
from bot.engine.stories.steering import Steering
from bot.engine.surface import Stage
from bot.engine.transfer.export import Exports
from bot.engine.transfer.imports import Imports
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
from bot.tasks import Rush

DATABASE = FILE_NAME


class Engine:
    """The use cases, each handed what it needs. This class only wires them together."""

    def __init__(
        self,
        settings: Settings,
        db: Database,
        models: ChatModels,
        recall: Recall,
        stage: Stage,
        meter: Meter = UNMETERED,
        speech: Speech | None = None,
        images: Images | None = None,
        rush: Rush | None = None,
    ) -> None:
        rush = rush or Rush()
        self.settings, self.db, self.models, self.recall = settings, db, models, recall
        self.owns = owns = settings.shards.owns
        self.stage = stage
        self.speech = speech or Speech(settings, meter=meter)
        self.images = images or Images(settings)
        terms = Terms(settings)
        self.turnstile = turnstile = Turnstile(settings, db, terms, stage)
        self.allowances = Allowances(db, terms)
        self.limits = limits = Limits(settings, db, self.allowances)
        self.credits = Credits(db, settings.daily_credits)
        self.versions = versions = Versions(db)
        self.ratings = ratings = Ratings(db, versions, stage, settings)
        self.moderation = moderation_endpoint(settings, meter)
        self.filters = filters = Filters(ratings, Services(settings, models, self.moderation))
        self.care = care = Care(db, stage, settings.crisis_resources, ratings)
        self.scenes = scenes = Scenes(
            db, versions, recall, models, settings.allowed_models, ratings, stage, rush
        )
        self.warming = Warming(scenes, models)
        self.rereading = Rereading(db, recall, rush)
        screen = Screen(db, versions, stage, Showing(db, stage, filters))
        writer = Writer(models, rush, starts_in_reasoning=settings.starts_in_reasoning)
        floor = Floor(db, versions)
        switchboard = Switchboard(db)
        self.setbacks = Setbacks(db, stage, lambda timeline: self.conversations.wake(timeline))
        self.replies = Replies(
            db,
            versions,
            scenes,
            writer,
            screen,
            floor,
            filters,
            turnstile,
            switchboard,
            self.setbacks,
            self._changed,
        )
        conversations = Conversations(self.replies.answer)
        self.conversations: Conversations = conversations
        self.notices = notices = Notices(
            db, settings.shards, conversations, self._forget, self._changed
        )
        self.chronicler = Chronicler(
            db, models, rush, settings.chronicler_idle_seconds, settings.shards
        )
        self.status = Status(db, conversations, stage, filters, self._changed)
        self.recaps = Recaps(db)

        self.rehearsals = Rehearsals(models, writer, settings.allowed_models)
        self.catalogue = Catalogue(db)
        self.finder = Finder(recall.embedder, partial(stored_definition, versions))
        self.installer = Installer(db, filters, settings.allowed_models)
        self.curator = Curator(db, versions)
        self.drafts = Drafts(db, filters, settings.allowed_models)
        self.assistant = Assistant(
            db, versions, self.drafts, models, self.rehearsals, filters, turnstile
        )
        self.auditions = Auditions(self.drafts, self.speech, filters, turnstile)
        self.looks = Looks(db)
        self.candidates = Candidates(
            db, self.drafts, self.images, filters, turnstile, self.credits, settings.picture_price
        )
        self.worlds = Worlds(db, filters)
        self.house_rules = HouseRules(db)

        self.personas = Personas(db, conversations, filters)
        self.openings = Openings(
            db, self.catalogue, versions, conversations, self.warming, filters, limits
        )
        self.stories = Stories(db, conversations, self.warming, stage, owns)
        self.asides = Asides(db, scenes, models, stage, filters, care, turnstile)
        self.hearing = Hearing(
            db,
            conversations,
            floor,
            self.asides,
            filters,
            care,
            turnstile,
            limits,
            self._changed,
            keeps_pictures=models.takes_pictures,
        )
        self.steering = Steering(db, conversations, screen, filters, care)
        self.rewinding = Rewinding(db, conversations, screen, self._changed)
        self.corrections = Corrections(db, conversations, screen, filters, care, self._changed)
        self.checkpoints = Checkpoints(db, limits)
        self.upgrades = Upgrades(db, versions, conversations)
        self.accounts = Accounts(db, scenes, self.replies.prompts)
        self.maps = Maps(db)
        self.exports = Exports(db, settings.max_stored_mb)
        self.imports = Imports(db, versions, conversations, filters, limits, self._changed)
        self.removal = Removal(db, conversations, self._changed)

        self.dictation = Dictation(db, self.speech, turnstile)
        self.recordings = Recordings(
            db,
            versions,
            self.speech,
            stage,
            filters,
            turnstile,
            self.credits,
            settings.voice_message_price,
        )
        self.read_aloud = ReadAloud(db, self.recordings, stage, switchboard.on_call)
        listening = Listening(self.speech, self.hearing, self.corrections)
        self.calls = Calls(settings, db, switchboard, listening, ratings, self.credits, stage)
        screen.on_new_reply.append(self.read_aloud.replied)

        self.portraits = Portraits(db, versions, ratings)
        self.illustrator = Illustrator(
            db,
            versions,
            self.images,
            stage,
            Landing(db, conversations, screen, ratings),
            filters,
            care,
            turnstile,
            self.credits,
            settings.picture_price,
        )

        self.seating = Seating(db, conversations, stage, ratings)
        self.casting = Casting(db, versions, conversations, stage, ratings)
        self.pacing = Pacing(db, conversations, stage)
        self.bindings = Bindings(db, self.openings, conversations)

        self.reporting = Reporting(db, settings.report_channel)
        self.deciding = Deciding(
            db, self.corrections, self.pacing, notices, settings.report_channel
        )
        self.blocking = Blocking(db, self.pacing)
        self.labels = Labels(db, models, ratings, self.reporting, conversations, stage)
        self.chronicler.on_labels.append(self.labels.judge)

        self.album = Album(db, recall, filters, stage)
        self.adding = Adding(db, recall, self.catalogue, conversations, filters, self._changed)
        self.forgetting = Forgetting(db, self._changed)
        self.memory_upkeep = Upkeep(db)
        proposals = Proposals(db, recall, stage)
        self.chronicler.on_proposals.append(proposals.sift)
        self.chronicler.on_chapter.append(proposals.chapter_began)

        self.purging = purging = Purging(db, recall, settings.data_dir)
        self.erasing = Erasing(db, conversations, purging, notices, self._forget, self._changed)
        self.retention = Retention(db, conversations, self.erasing, purging, self._forget, settings)
        self.exporting = Exporting(db)
        self.optouts = OptOuts(db)

    async def close(self) -> None:
        await self.notices.close()
        await self.retention.close()
        await self.purging.close()
        await self.calls.close()
        await self.illustrator.close()
        await self.candidates.close()
        await self.conversations.close()
        await self.setbacks.close()
        await self.read_aloud.close()
        await self.warming.close()
        await self.rereading.close()
        await self.finder.close()
        await self.chronicler.close()
        await self.memory_upkeep.settled()
        if self.moderation:
            await self.moderation.aclose()

    def _changed(self, timeline: Timeline) -> None:
        """Tells background work that a timeline has new or corrected turns."""
        self.recall.nudge(timeline.story_id)
        self.chronicler.nudge(timeline.story_id)
        self.memory_upkeep.nudge(timeline.story_id)

    def _forget(self, story_ids: Iterable[int]) -> None:
        """Words have been erased, so nothing in flight or in memory may keep them."""
        for story_id in story_ids:
            self.chronicler.withdraw(story_id)
            self.illustrator.withdraw(story_id)
        self.replies.prompts.clear()
        self.versions.clear()
        self.finder.forget()
        self.recall.forget()
        describes_a_minor.cache_clear()


@asynccontextmanager
async def open_engine(
    settings: Settings, make_stage: Callable[[Database], Stage], progress: Progress = no_progress
) -> AsyncIterator[Engine]:
    if not settings.shards.are_all:
        mark_ids(settings.shards.first)
    async with AsyncExitStack() as stack:
        path = settings.data_dir / DATABASE
        db = await stack.enter_async_context(open_database(path, settings.database_url))
        if settings.shards.lead:  # the catalogue is shared, and others may have other folders
            await stock_shelf(db, settings.characters_dir)
        meter = await stack.enter_async_context(aclosing(BudgetMeter(settings, db)))
        models = await stack.enter_async_context(open_chat_models(settings, progress, meter))
        await asyncio.to_thread(compile_templates)
        rush = Rush()
        recall = await stack.enter_async_context(open_recall(settings, db, progress, meter, rush))
        speech = await stack.enter_async_context(open_speech(settings, progress, meter))
        images = await stack.enter_async_context(open_images(settings, meter))
        engine = Engine(settings, db, models, recall, make_stage(db), meter, speech, images, rush)
        stack.push_async_callback(engine.close)
        await engine.notices.start()
        await engine.credits.refund_unfinished(settings.shards)
        await engine.chronicler.start()
        await engine.rereading.start(engine.owns)
        await engine.retention.start()
        yield engine
