from bot.engine.cluster import ClusterEvents
from bot.engine.core import Core
from bot.engine.moderation.blocks import Blocks
from bot.engine.moderation.labels import Labels
from bot.engine.moderation.reports import Reporting, ReportReview
from bot.engine.safety.ratings import Ratings
from bot.engine.stories.wiring import StoryUseCases
from bot.providers.chat.models import ChatModels


class ModerationUseCases:
    def __init__(
        self,
        core: Core,
        models: ChatModels,
        ratings: Ratings,
        stories: StoryUseCases,
        cluster: ClusterEvents,
    ) -> None:
        db, channel = core.db, core.settings.report_channel
        self.reporting = Reporting(db, channel)
        self.blocks = Blocks(db, stories.pauses, stories.bindings)
        self.review = ReportReview(db, stories.edits, self.blocks, cluster, channel)
        self.labels = Labels(
            db, models, ratings, self.reporting, core.workers, core.surface, core.events
        )
        core.events.whispered.listen(
            lambda *said: core.tasks.spawn("checking a whisper", self.labels.check_whisper(*said))
        )
