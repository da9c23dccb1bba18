from bot.engine.budgets.wiring import BudgetUseCases
from bot.engine.calls.call import ActiveCalls
from bot.engine.catalogue.versions import Versions
from bot.engine.core import Core
from bot.engine.presets.library import PresetLibrary
from bot.engine.reply.channel_intake import ChannelIntake
from bot.engine.reply.context import PromptContext
from bot.engine.reply.directions import Directions
from bot.engine.reply.display import PictureDisplay, TurnDisplay
from bot.engine.reply.failures import ReplyFailures
from bot.engine.reply.intake import MessageIntake
from bot.engine.reply.joining_in import JoiningIn
from bot.engine.reply.narrator import Narrator
from bot.engine.reply.overhearing import Overhearing
from bot.engine.reply.pipeline import ReplyPipeline
from bot.engine.reply.prefetch import ModelPrefetch, RecallPrefetch
from bot.engine.reply.rooms import Rooms
from bot.engine.reply.speakers import SpeakerSelector
from bot.engine.reply.stream import ReplyStreamer
from bot.engine.reply.waiting import Waiting
from bot.engine.safety.wiring import SafetyUseCases
from bot.engine.writing_first.occasions import Occasions
from bot.engine.writing_first.sending import FirstMessages
from bot.providers.chat.models import ChatModels
from bot.recall.interests import InterestMatcher
from bot.recall.service import Recall
from bot.tasks import ReplyPriority


class ReplyUseCases:
    def __init__(
        self,
        core: Core,
        models: ChatModels,
        recall: Recall,
        priority: ReplyPriority,
        versions: Versions,
        presets: PresetLibrary,
        active_calls: ActiveCalls,
        safety: SafetyUseCases,
        budgets: BudgetUseCases,
    ) -> None:
        db, surface, events = core.db, core.surface, core.events
        filters, wellbeing, limiter = safety.filters, safety.wellbeing, budgets.rate_limiter
        speakers = SpeakerSelector(db, versions)
        self.context = PromptContext(
            db, versions, recall, models, presets, safety.ratings, surface, priority
        )
        self.rate_limiter = limiter
        self.streamer = ReplyStreamer(models, priority)
        self.display = TurnDisplay(
            db, versions, surface, PictureDisplay(db, surface, filters), events
        )
        failures = ReplyFailures(db, surface, core.workers, core.tasks)
        self.rooms = rooms = Rooms(core.tasks)
        overhearing = Overhearing(
            db, rooms, core.workers, filters, takes_pictures=models.takes_pictures
        )
        matcher = InterestMatcher(recall.indexer.models)
        joining_in = JoiningIn(db, versions, rooms, matcher, core.workers)
        self.pipeline = ReplyPipeline(
            db,
            versions,
            self.context,
            self.streamer,
            self.display,
            speakers,
            Waiting(db, surface),
            filters,
            limiter,
            active_calls,
            failures,
            overhearing,
            FirstMessages(db, Occasions(db, surface)),
            events,
        )
        self.directions = Directions(db, core.workers, surface, filters, wellbeing)
        self.narrator = Narrator(
            db,
            versions,
            self.directions,
            self.context,
            models,
            surface,
            filters,
            wellbeing,
            limiter,
        )
        self.intake = MessageIntake(
            db,
            core.workers,
            ChannelIntake(speakers, rooms),
            self.narrator,
            filters,
            wellbeing,
            limiter,
            budgets.story_limits,
            events,
            joining_in,
            keeps_pictures=models.takes_pictures,
        )
        self.model_prefetch = ModelPrefetch(self.context, models, core.tasks)
        self.recall_prefetch = RecallPrefetch(db, recall, priority, core.tasks)

        core.workers.answer = self.pipeline.answer
        events.user_erased.listen(rooms.forget_author)
        events.stories_erased.listen(lambda _: joining_in.clear())
        events.stories_erased.listen(lambda _: self.pipeline.prompts.clear())
