"""Notes that every reply of a story follows."""

from bot.domain.messages import check_length
from bot.domain.realms import Actor
from bot.engine.access import (
    as_director,
)
from bot.engine.reply.worker import TimelineWorkers
from bot.engine.safety.filters import Filters
from bot.engine.safety.wellbeing import Wellbeing
from bot.engine.surface import Surface
from bot.engine.turns import change_setup, setup_of, take_in
from bot.store.db.interface import Database

MAX_NOTE = 1000


class StandingNotes:
    def __init__(
        self,
        db: Database,
        workers: TimelineWorkers,
        surface: Surface,
        filters: Filters,
        wellbeing: Wellbeing,
    ) -> None:
        self._db = db
        self._workers = workers
        self._surface = surface
        self._filters = filters
        self._wellbeing = wellbeing

    async def add(self, actor: Actor, place_id: int, text: str) -> str:
        """Returns the note now in force. The word "clear" removes it."""
        text = check_length(text, MAX_NOTE)
        text = "" if text.lower().strip(".") in ("clear", "none", "off") else text
        async with self._db.read() as tx:
            timeline = await as_director(tx, actor, place_id)
        await self._wellbeing.listen(timeline, actor.user_id, text, aside=True)
        await self._filters.said(timeline, text, by=actor.user_id)
        async with self._workers.hold(timeline.id):
            async with self._db.write() as tx:
                timeline = await take_in(tx, timeline.id)
                setup = await setup_of(tx, timeline)
                if setup.standing_note == text:
                    return text
                what = f"the standing note “{text}”" if text else "clearing the standing note"
                timeline = await change_setup(
                    tx, timeline, actor, what, setup.but(standing_note=text)
                )
            notice = f"📌 Standing note: {text}" if text else "📌 The standing note is cleared."
            if len(setup.players) > 1:
                notice += f" ({(setup.player(actor.user_id) or actor).name})"
            await self._surface.tell(timeline, notice)
        return text
