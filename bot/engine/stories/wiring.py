from bot.engine.budgets.story_limits import StoryLimits
from bot.engine.catalogue.wiring import CatalogueUseCases
from bot.engine.core import Core
from bot.engine.presets.library import PresetLibrary
from bot.engine.reply.wiring import ReplyUseCases
from bot.engine.safety.wiring import SafetyUseCases
from bot.engine.stories.bindings import Bindings
from bot.engine.stories.cast import Cast
from bot.engine.stories.checkpoints import Checkpoints, StoryMaps
from bot.engine.stories.edits import Edits
from bot.engine.stories.first_scenes import FirstScenes, Translator
from bot.engine.stories.lorebooks import Lorebooks
from bot.engine.stories.manage import StoryDeletion, StoryManager, Upgrades
from bot.engine.stories.personas import Personas
from bot.engine.stories.players import Pauses, Players
from bot.engine.stories.prompt_report import PromptReports
from bot.engine.stories.reactions import Reactions
from bot.engine.stories.rewind import Rewinding
from bot.engine.stories.sequels import Sequels
from bot.engine.stories.standing_notes import StandingNotes
from bot.engine.stories.start import StoryStarter
from bot.engine.stories.steering import Steering
from bot.engine.stories.suggestions import Suggestions
from bot.engine.stories.whispers import Whispers
from bot.providers.chat.models import ChatModels


class StoryUseCases:
    def __init__(
        self,
        core: Core,
        catalogue: CatalogueUseCases,
        presets: PresetLibrary,
        reply: ReplyUseCases,
        safety: SafetyUseCases,
        limits: StoryLimits,
        models: ChatModels,
    ) -> None:
        db, surface, workers, events = core.db, core.surface, core.workers, core.events
        versions, display, prefetch = catalogue.versions, reply.display, reply.model_prefetch
        filters, wellbeing = safety.filters, safety.wellbeing
        limiter = reply.rate_limiter
        translator = Translator(models, filters, limiter)
        self.starter = StoryStarter(
            db, catalogue.browse, versions, workers, prefetch, filters, limits, translator
        )
        self.sequels = Sequels(db, catalogue.browse, self.starter, workers, surface, events)
        self.manager = StoryManager(
            db, workers, prefetch, surface, presets, core.settings.shards.owns, events
        )
        self.first_scenes = FirstScenes(
            db, versions, workers, display, filters, translator, self.manager, events
        )
        self.suggestions = Suggestions(db, workers, models, reply, safety, limiter)
        self.whispers = Whispers(core, versions, reply, safety, limits)
        self.upgrades = Upgrades(db, versions, workers)
        self.deletion = StoryDeletion(db, workers, events)
        self.steering = Steering(db, workers, display, filters, wellbeing)
        self.standing_notes = StandingNotes(db, workers, surface, filters, wellbeing)
        self.rewinding = Rewinding(db, workers, display, events)
        self.edits = Edits(db, workers, display, filters, wellbeing, events)
        self.checkpoints = Checkpoints(db, limits)
        self.reactions = Reactions(db)
        self.maps = StoryMaps(db)
        self.prompt_reports = PromptReports(db, reply.context, reply.pipeline.prompts)
        self.lorebooks = Lorebooks(db, versions, workers, filters, models)
        self.personas = Personas(db, workers, filters)
        self.players = Players(db, workers, surface, safety.ratings)
        self.pauses = Pauses(db, workers, surface)
        self.cast = Cast(db, versions, workers, surface, safety.ratings, events)
        self.bindings = Bindings(
            db, self.starter, self.cast, workers, surface, reply.rooms, wellbeing
        )
