from bot.engine.authoring.drafts import Drafts
from bot.engine.authoring.install import Installer
from bot.engine.authoring.previews import DraftAssistant, SampleReplies, VoiceSamples
from bot.engine.authoring.publishing import PublishedEntries
from bot.engine.authoring.reference_images import ReferenceCandidates, ReferenceImages
from bot.engine.authoring.sharing import ShareReview, Sharing
from bot.engine.authoring.worlds import Worlds
from bot.engine.budgets.wiring import BudgetUseCases
from bot.engine.catalogue.versions import Versions
from bot.engine.core import Core
from bot.engine.presets.library import PresetLibrary
from bot.engine.reply.stream import ReplyStreamer
from bot.engine.safety.filters import Filters
from bot.providers.chat.models import ChatModels
from bot.providers.images.service import Images
from bot.providers.speech.service import Speech


class AuthoringUseCases:
    def __init__(
        self,
        core: Core,
        models: ChatModels,
        speech: Speech,
        images: Images,
        versions: Versions,
        presets: PresetLibrary,
        streamer: ReplyStreamer,
        filters: Filters,
        budgets: BudgetUseCases,
    ) -> None:
        db, settings, limiter = core.db, core.settings, budgets.rate_limiter
        self.installer = Installer(db, filters, presets, models)
        self.published = PublishedEntries(db, versions)
        self.sharing = Sharing(db, versions, filters)
        self.share_review = ShareReview(db, versions, filters)
        self.worlds = Worlds(db, filters)
        self.drafts = drafts = Drafts(db, filters, presets)
        self.sample_replies = SampleReplies(models, streamer)
        self.assistant = DraftAssistant(
            db, versions, drafts, presets, models, self.sample_replies, filters, limiter
        )
        self.voice_samples = VoiceSamples(drafts, speech, filters, limiter)
        self.reference_images = ReferenceImages(db)
        self.candidates = ReferenceCandidates(
            db,
            drafts,
            images,
            filters,
            limiter,
            budgets.credits,
            settings.picture_price,
            core.tasks,
        )
