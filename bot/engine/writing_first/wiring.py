from bot.engine.calls.call import ActiveCalls
from bot.engine.core import Core
from bot.engine.writing_first.consent import Stopping
from bot.engine.writing_first.occasions import Occasions
from bot.engine.writing_first.schedule import Schedule


class WritingFirstUseCases:
    def __init__(self, core: Core, active_calls: ActiveCalls) -> None:
        self.stopping = Stopping(core.db)
        self.schedule = Schedule(core, Occasions(core.db, core.surface), active_calls.on_call)

        core.events.timeline_changed.listen(self.schedule.nudge)
        core.events.settings_changed.listen(self.schedule.nudge)
