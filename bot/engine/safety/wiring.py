from bot.domain.safety.minors import forget_texts
from bot.engine.catalogue.versions import Versions
from bot.engine.core import Core
from bot.engine.safety.filters import Filters, FilterServices
from bot.engine.safety.ratings import Ratings
from bot.engine.safety.wellbeing import Wellbeing


class SafetyUseCases:
    def __init__(self, core: Core, versions: Versions, services: FilterServices) -> None:
        db, settings, surface = core.db, core.settings, core.surface
        self.ratings = Ratings(db, versions, surface, settings)
        self.filters = Filters(self.ratings, services)
        self.wellbeing = Wellbeing(
            db,
            surface,
            settings.crisis_resources,
            self.ratings,
            small_model=settings.uses_embedded_model,
        )

        core.events.stories_erased.listen(lambda _: forget_texts())
