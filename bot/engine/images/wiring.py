from bot.engine.budgets.wiring import BudgetUseCases
from bot.engine.catalogue.versions import Versions
from bot.engine.core import Core
from bot.engine.images.generate import PictureDelivery, PictureGenerator, Portraits
from bot.engine.reply.display import TurnDisplay
from bot.engine.safety.wiring import SafetyUseCases
from bot.providers.images.service import Images


class ImageUseCases:
    def __init__(
        self,
        core: Core,
        images: Images,
        versions: Versions,
        display: TurnDisplay,
        safety: SafetyUseCases,
        budgets: BudgetUseCases,
    ) -> None:
        delivery = PictureDelivery(core.db, core.workers, display, safety.ratings)
        self.generator = PictureGenerator(
            core.db,
            versions,
            images,
            core.surface,
            delivery,
            safety.filters,
            safety.wellbeing,
            budgets.rate_limiter,
            budgets.credits,
            core.settings.picture_price,
            core.tasks,
        )
        self.portraits = Portraits(core.db, versions, safety.ratings)

        core.events.stories_erased.listen(self.generator.withdraw)
