"""Showing a stored picture again, perhaps in a stricter place or straight from a file."""

from bot.domain.budgets_metering import Payer, paid_by
from bot.domain.timelines import Timeline
from bot.domain.turns import Turn
from bot.engine.images.subject_decency import require_rating
from bot.engine.safety.filters import Filters
from bot.engine.surface import Speaker, Stage
from bot.errors import DeliveryError, FilterDown, Refusal
from bot.store import images, messages, payers
from bot.store.db.interface import Database

NOT_SHOWN = "A picture is not shown here"


class Showing:
    def __init__(self, db: Database, stage: Stage, filters: Filters) -> None:
        self._db = db
        self._stage = stage
        self._filters = filters

    async def again(self, timeline: Timeline, speaker: Speaker, turn: Turn) -> None:
        """One that cannot be shown is told of, and never stands in the way of a reply."""
        async with self._db.read() as tx:
            if await messages.of_turn(tx, timeline.id, turn.id):
                return
            drawing = await images.get(tx, turn.id)
            user_id = await payers.of_turn(tx, timeline, turn.id)
        if drawing is None:
            return
        in_force = await self._filters.ratings.of_story(timeline)
        try:
            require_rating(drawing.rating, in_force, NOT_SHOWN)
            with paid_by(Payer(timeline.realm, user_id)):
                await self._filters.check([("", turn.text)], in_force, NOT_SHOWN)
                await self._filters.picture(drawing.jpeg, in_force, NOT_SHOWN)
            await self._stage.show_picture(timeline, speaker, turn, drawing)
        except (DeliveryError, FilterDown) as error:
            await self._stage.tell(timeline, f"{NOT_SHOWN}. {error} It is in /story export.")
        except Refusal as refusal:
            await self._stage.tell(timeline, str(refusal))
