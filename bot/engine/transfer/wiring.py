from bot.engine.budgets.story_limits import StoryLimits
from bot.engine.catalogue.versions import Versions
from bot.engine.core import Core
from bot.engine.safety.filters import Filters
from bot.engine.transfer.export import StoryExports
from bot.engine.transfer.imports import StoryImports


class TransferUseCases:
    def __init__(
        self, core: Core, versions: Versions, filters: Filters, limits: StoryLimits
    ) -> None:
        self.exports = StoryExports(core.db, core.settings.max_stored_mb)
        self.imports = StoryImports(core.db, versions, core.workers, filters, limits, core.events)
