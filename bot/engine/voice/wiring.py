from bot.engine.budgets.wiring import BudgetUseCases
from bot.engine.calls.call import ActiveCalls
from bot.engine.catalogue.versions import Versions
from bot.engine.core import Core
from bot.engine.safety.filters import Filters
from bot.engine.voice.dictation import Dictation
from bot.engine.voice.read_aloud import ReadAloud, Recordings
from bot.providers.speech.service import Speech


class VoiceUseCases:
    def __init__(
        self,
        core: Core,
        speech: Speech,
        versions: Versions,
        filters: Filters,
        active_calls: ActiveCalls,
        budgets: BudgetUseCases,
    ) -> None:
        db, surface, limiter = core.db, core.surface, budgets.rate_limiter
        price = core.settings.voice_message_price
        self.dictation = Dictation(db, speech, limiter)
        self.recordings = Recordings(
            db, versions, speech, surface, filters, limiter, budgets.credits, price
        )
        self.read_aloud = ReadAloud(db, self.recordings, surface, active_calls.on_call, core.tasks)

        core.events.reply_posted.listen(self.read_aloud.replied)
