"""Taking messages away, and clearing what a crash or a failure left in a story's place.

A webhook's post has no nonce, and is recorded only once Discord has answered. But nothing is
posted unless the timeline says that it is unfinished, so only those places need looking at.
"""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

import discord

from bot.domain.realms import Realm
from bot.domain.timelines import Timeline
from bot.errors import DeliveryError, NotFound, Outage, StorageError
from bot.store import bookmarks, messages, timelines
from bot.store.db.interface import Database
from bot.store.messages import ShownMessage
from cogs.outbound.avatars import is_title_card
from cogs.outbound.requests import SentMessage
from cogs.outbound.sender import MessageSender
from cogs.outbound.texting import OwnReactions

log = logging.getLogger(__name__)

RECORDING_CAPTION = "🔊 Read aloud"
HISTORY_SEARCHED = 100  # messages, which is one request
MOST_STRAYS = 4  # more than failures leave: the database is older than the thread


class Tidier:
    def __init__(self, db: Database, sender: MessageSender, reactions: OwnReactions) -> None:
        self._db = db
        self._sender = sender
        self._reactions = reactions
        self.suspect: set[int] = set()  # timelines whose places may hold leftovers

    async def suspect_unfinished(self, owns: Callable[[Realm], bool]) -> None:
        """At the start, before anything is posted."""
        async with self._db.read() as tx:
            found = await timelines.unfinished(tx)
            found += [await timelines.get(tx, each) for each in await messages.untidy(tx)]
        self.suspect |= {each.id for each in found if each.place and owns(each.realm)}

    async def sweep(self, timeline: Timeline) -> None:
        """Does nothing unless it is suspect. Nothing else may be posting the story meanwhile."""
        if timeline.id not in self.suspect:
            return
        try:
            strays, seen = await self._strays(timeline), True
        except (DeliveryError, NotFound) as error:
            log.info("Leftovers could not be looked for. %s", error)
            strays, seen = [], not isinstance(error, Outage)
        async with self._db.read() as tx:
            unwanted = await messages.partial_replies(tx, timeline.id) + await messages.off_path(
                tx, timeline.id
            )
        await self.remove(timeline, [*unwanted, *strays])
        await self._reactions.sweep(timeline)
        async with self._db.read() as tx:
            stale = await messages.with_stale_buttons(tx, timeline.id)
        for message in stale:
            await self.clear_buttons(timeline, message)
        if seen:
            self.suspect.discard(timeline.id)

    async def sweep_if_in_doubt(self, timeline: Timeline) -> None:
        if self._sender.take_doubt(place_of(timeline)):
            self.suspect.add(timeline.id)
            await self.sweep(timeline)

    async def _strays(self, timeline: Timeline) -> list[ShownMessage]:
        """The bot's own messages that it has no record of."""
        latest = await self._sender.latest(place_of(timeline), HISTORY_SEARCHED)
        ours = list(filter(self._is_always_recorded, latest))
        async with self._db.read() as tx:
            bookmark = await bookmarks.at_place(tx, timeline.realm, place_of(timeline))
            known = await messages.known(tx, [message.id for message in ours])
        if bookmark is None or bookmark.timeline_id != timeline.id:
            return []
        strays = [
            ShownMessage(message.id, message.webhook_id, timeline.id)
            for message in ours
            # Earlier ones may be another story's.
            if message.id not in known and message.created_at.timestamp() > bookmark.since
        ]
        return strays if len(strays) <= MOST_STRAYS else []

    def _is_always_recorded(self, message: discord.Message) -> bool:
        if self._sender.wrote(message) and is_title_card(message):
            return True
        # A recording is posted beside the story, so one may be on its way at this moment.
        words = message.content + "".join(each.description or "" for each in message.embeds)
        return self._sender.speaks_in(message) and words != RECORDING_CAPTION

    # Keeping Discord and the record of it in step.

    async def remove(self, timeline: Timeline, there: Sequence[ShownMessage]) -> bool:
        if not there:
            return True
        with self.suspect_if_it_fails(timeline):
            await self._db.writing(messages.condemn, there)
            gone = [await self._sender.remove(place_of(timeline), as_sent(each)) for each in there]
            async with self._db.write() as tx:
                await messages.forget(tx, there)
        if not all(gone):
            self.suspect.add(timeline.id)
        return all(gone)

    async def before_deleting(self, timeline: Timeline, sent: SentMessage) -> None:
        """Or after a crash, the bot's own deletion would be taken for a moderator's."""
        message = ShownMessage(sent.message_id, sent.webhook_id, timeline.id)
        try:
            await self._db.writing(messages.condemn, [message])
        except StorageError as error:  # it stays, until the place can be swept
            self.suspect.add(timeline.id)
            raise DeliveryError(str(error)) from error

    async def clear_buttons(self, timeline: Timeline, message: ShownMessage) -> None:
        async def note() -> None:
            with suppress(StorageError):  # they are then cleared a second time
                await self._db.writing(messages.buttons_cleared, message)

        await self._sender.clear_buttons(place_of(timeline), as_sent(message), note)

    @contextmanager
    def suspect_if_it_fails(self, timeline: Timeline) -> Iterator[None]:
        """Round anything that changes Discord and then the record of it."""
        try:
            yield
        except (DeliveryError, StorageError):
            self.suspect.add(timeline.id)
            raise


def place_of(timeline: Timeline) -> int:
    if timeline.place is None:
        raise DeliveryError("That story has no thread. Reopen it from /story list.")
    return timeline.place.id


def as_sent(message: ShownMessage) -> SentMessage:
    return SentMessage(message.message_id, message.webhook_id)
