"""Users who want the bot to ignore them."""

from bot.engine.privacy.erase_in_story import seated_heir
from bot.store import bookmarks, privacy, timelines
from bot.store.db.interface import Database, write_alone

OUT = (
    "You have opted out, everywhere this bot plays. Your messages are ignored and not stored, and "
    "you have left other players' tables. What is already stored stays until you /privacy erase "
    "it. Use /privacy optout again to come back."
)
BACK = "Welcome back. Your messages in your stories are read again."


class OptOuts:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def toggle(self, user_id: int) -> bool:
        """Whether they are now opted out. A story with other players in it passes to them."""
        async with write_alone(self._db) as tx:
            if await privacy.opt_in(tx, user_id):
                await bookmarks.begin_anew_for(tx, user_id)
                return False
            await privacy.opt_out(tx, user_id)
            for timeline_id in await privacy.timelines_owned(tx, user_id):
                if heir := await seated_heir(tx, await timelines.get(tx, timeline_id)):
                    await timelines.set_owner(tx, timeline_id, heir)
        return True
