"""What the parts of the stage share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from bot.domain.timelines import Timeline
from bot.errors import DeliveryError, StorageError
from bot.store import messages
from bot.store.db.interface import Database
from bot.store.messages import Post
from cogs.outbound.avatars import Portraits
from cogs.outbound.channels_values import Posted
from cogs.outbound.sender import Courier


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
        self.suspect: set[int] = set()  # timelines whose places may hold leftovers

    async def _remove(self, timeline: Timeline, there: Sequence[Post]) -> bool:
        if not there:
            return True
        with self._suspect_if_it_fails(timeline):
            await self._db.writing(messages.condemn, there)
            gone = [await self._courier.remove(place_of(timeline), as_posted(p)) for p in there]
            async with self._db.write() as tx:
                await messages.forget(tx, there)
        if not all(gone):
            self.suspect.add(timeline.id)
        return all(gone)

    async def _before_deleting(self, timeline: Timeline, posted: Posted) -> None:
        """Or after a crash, the bot's own deletion would be taken for a moderator's."""
        post = Post(posted.message_id, posted.webhook_id, timeline.id)
        try:
            await self._db.writing(messages.condemn, [post])
        except StorageError as error:  # it stays, until the place can be swept
            self.suspect.add(timeline.id)
            raise DeliveryError(str(error)) from error

    async def _clear_buttons(self, timeline: Timeline, post: Post) -> None:
        async def note() -> None:
            with suppress(StorageError):  # they are then cleared a second time
                await self._db.writing(messages.buttons_cleared, post)

        await self._courier.clear_buttons(place_of(timeline), as_posted(post), note)

    @contextmanager
    def _suspect_if_it_fails(self, timeline: Timeline) -> Iterator[None]:
        """Round anything that changes Discord and then the record of it."""
        try:
            yield
        except (DeliveryError, StorageError):
            self.suspect.add(timeline.id)
            raise
