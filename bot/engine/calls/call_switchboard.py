"""The calls that are up, for the replies that are to be said in them."""

from bot.domain.safety.ratings import Rating
from bot.domain.timelines import Timeline
from bot.engine.calls.call import VoiceCall
from bot.engine.calls.call_admission import company_of, why_not_aloud
from bot.store.db.interface import Database


class Switchboard:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.calls: dict[int, VoiceCall] = {}  # by timeline

    def on_call(self, timeline_id: int) -> bool:
        return timeline_id in self.calls and not self.calls[timeline_id].on_hold

    async def call_for(self, timeline: Timeline, rating: Rating) -> VoiceCall | None:
        """Asked afresh for each reply, since seats and ratings change between reviews."""
        if not self.on_call(timeline.id):
            return None
        call = self.calls[timeline.id]
        async with self._db.read() as tx:
            company = await company_of(tx, timeline, call.room)
        moved = timeline.place != call.timeline.place
        return None if moved or why_not_aloud(call.room, company, rating) else call
