from bot.engine.core import Core
from bot.engine.memories.proposals import Proposals
from bot.engine.moderation.labels import Labels
from bot.engine.safety.filters import Filters
from bot.engine.state.chapters import ChapterLines
from bot.engine.state.extract import StateExtractor
from bot.engine.state.records import Records
from bot.engine.state.status import Status
from bot.engine.state.summaries import Recaps, Summariser
from bot.engine.state.worker import StateWorker
from bot.providers.chat.models import ChatModels
from bot.tasks import ReplyPriority


class StateUseCases:
    def __init__(
        self,
        core: Core,
        models: ChatModels,
        priority: ReplyPriority,
        records: Records,
        filters: Filters,
        labels: Labels,
        proposals: Proposals,
    ) -> None:
        db, events, idle = core.db, core.events, core.settings.chronicler_idle_seconds
        chapters = ChapterLines(db, core.surface)
        extractor = StateExtractor(db, models, records, chapters, idle, labels, proposals, events)
        summariser = Summariser(db, models, idle)
        self.worker = StateWorker(
            db, extractor, summariser, priority, core.settings.shards, core.tasks
        )
        self.status = Status(db, core.workers, records, core.surface, filters, events)
        self.recaps = Recaps(db)

        events.timeline_changed.listen(lambda timeline: self.worker.nudge(timeline.story_id))
        events.stories_erased.listen(self.worker.withdraw)
