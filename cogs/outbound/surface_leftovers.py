"""The part of the stage that clears away what a crash or a failure left in a story's place.

A webhook's post has no nonce, and is recorded only once Discord has answered. But nothing is
posted unless the timeline says that it is unfinished, so only those places need looking at.
"""

import logging
from collections.abc import Callable

import discord

from bot.domain.realms import Realm
from bot.domain.timelines import Timeline
from bot.errors import DeliveryError, NotFound, Outage
from bot.store import bookmarks, messages, timelines
from bot.store.messages import Post
from cogs.outbound.avatars import is_title_card
from cogs.outbound.surface_posting import Posting, place_of
from cogs.outbound.surface_uploads import RECORDING_CAPTION

log = logging.getLogger(__name__)

SEARCHED = 100  # messages, which is one request
MOST_STRAYS = 4  # more than failures leave: the database is older than the thread


class Leftovers(Posting):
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
            unwanted = await messages.drafts(tx, timeline.id) + await messages.off_path(
                tx, timeline.id
            )
        await self._remove(timeline, [*unwanted, *strays])
        async with self._db.read() as tx:
            stale = await messages.with_stale_buttons(tx, timeline.id)
        for post in stale:
            await self._clear_buttons(timeline, post)
        if seen:
            self.suspect.discard(timeline.id)

    async def _strays(self, timeline: Timeline) -> list[Post]:
        """The bot's own messages that it has no record of."""
        latest = await self._courier.latest(place_of(timeline), SEARCHED)
        ours = list(filter(self._is_always_recorded, latest))
        async with self._db.read() as tx:
            bookmark = await bookmarks.at_place(tx, timeline.realm, place_of(timeline))
            known = await messages.known(tx, [message.id for message in ours])
        if bookmark is None or bookmark.timeline_id != timeline.id:
            return []
        strays = [
            Post(message.id, message.webhook_id, timeline.id)
            for message in ours
            # Earlier ones may be another story's.
            if message.id not in known and message.created_at.timestamp() > bookmark.since
        ]
        return strays if len(strays) <= MOST_STRAYS else []

    def _is_always_recorded(self, message: discord.Message) -> bool:
        if self._courier.wrote(message) and is_title_card(message):
            return True
        # A recording is posted beside the story, so one may be on its way at this moment.
        words = message.content + "".join(each.description or "" for each in message.embeds)
        return self._courier.speaks_in(message) and words != RECORDING_CAPTION
