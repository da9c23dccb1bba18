"""What the parts of the stage share."""

from collections.abc import Sequence

from bot.domain.timelines import Timeline
from bot.errors import DeliveryError
from bot.store import posts
from bot.store.posts import Post
from bot.store.sql import Database
from cogs.support.delivery import Courier, Posted
from cogs.support.stories.portraits import Portraits


def place_of(timeline: Timeline) -> int:
    if timeline.place is None:
        raise DeliveryError("That story has no thread. Reopen it from /story list.")
    return timeline.place.id


def as_posted(post: Post) -> Posted:
    return Posted(post.message_id, post.webhook_id)


class Posting:
    def __init__(self, db: Database, courier: Courier) -> None:
        self._db = db
        self._courier = courier
        self._portraits = Portraits(db, courier)

    async def _remove(self, timeline: Timeline, there: Sequence[Post]) -> bool:
        if not there:
            return True
        # Forgotten first, so that the bot's own deletion never blanks a turn.
        async with self._db.write() as tx:
            await posts.forget(tx, there)
        return all(
            [await self._courier.remove(place_of(timeline), as_posted(post)) for post in there]
        )
