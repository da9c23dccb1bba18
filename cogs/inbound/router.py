"""Gives each place's messages to the engine once and in order, fetching any that were missed."""

import asyncio
import logging
import time
from collections.abc import Awaitable
from contextlib import suppress
from typing import TypeVar

import discord
from cachetools import TTLCache

from bot.domain.realms import Realm
from bot.engine.reply.failures import wait_after
from bot.engine.reply.intake import Outcome
from bot.errors import DeliveryError, GreenroomError, Outage, StorageError, log_fault
from bot.store import bookmarks, inbox, timelines
from bot.store.bookmarks import Bookmark
from bot.tasks import Tasks
from cogs.base_client import BaseClient
from cogs.inbound.catch_up import MOST_MESSAGES, Bookmarks, Missed, missed_in
from cogs.inbound.intake import DiscordIntake, Taken
from cogs.inbound.pointers import Pointers, SeatOffers
from cogs.inbound.proxies import may_be_a_players
from cogs.outbound.channels import PlaceOrder
from cogs.outbound.refusals import PlaceGone
from cogs.ui.context import realm_of
from cogs.ui.text import plain

log = logging.getLogger(__name__)

T = TypeVar("T")

PASSING = (StorageError, Outage)  # these pass by themselves, so the message is fetched again
AT_ONCE = 4  # places, so that catching up leaves Discord's limit to those who are playing
LEFT_OUT = (
    f"-# I was away, and have read only the last day's messages here, {MOST_MESSAGES} at most."
)
UNCLAIMED = "-# I was away, and cannot tell whose a proxied post here is. Send it again."
READ_LATER = "I will read what is written here once that is mended, so do not send it again."


class MessageRouter:
    def __init__(self, bot: BaseClient) -> None:
        self._bot = bot
        self._engine = bot.engine
        self.intake = DiscordIntake(bot)
        self.order = PlaceOrder()
        self.responses = Responses(bot)
        self.bookmarks = Bookmarks(bot, bot.engine.db)
        self._fetched: TTLCache[int, bool] = TTLCache(10_000, 600)  # their events may yet come
        self._told: TTLCache[int, bool] = TTLCache(10_000, 600)
        self._fell_behind = asyncio.Event()
        self._tasks = Tasks()

    def start(self) -> None:
        self._tasks.spawn("catching up", self._keep_up())
        self._tasks.spawn("saving bookmarks", self.bookmarks.keep_saving())

    async def close(self) -> None:
        await self._tasks.close()
        await self.bookmarks.save()

    async def survey(self, guild_id: int | None) -> None:
        await self.bookmarks.survey(guild_id)
        if self.bookmarks.behind:
            self._fell_behind.set()

    async def arrived(self, message: discord.Message) -> Taken | None:
        """For every message, the bot's own too, since each moves the bookmark."""
        place_id, arrived = message.channel.id, time.time()
        realm, session = _realm_at(message), self.bookmarks.sessions
        theirs, taken = may_be_a_players(message, self._bot.application_id), None
        async with self.order.at(place_id):
            try:
                await self.survey(message.guild.id if message.guild else None)
                if place_id in self.bookmarks.behind:
                    if not theirs:
                        return None
                    # What follows it will come by itself, unless its session has ended.
                    live = session == self.bookmarks.sessions
                    await self._catch_up(place_id, before=message.id if live else None)
                if theirs and message.id not in self._fetched:
                    taken = await self.responses.telling_refusals(
                        place_id, self.intake.message(message, arrived)
                    )
            except PASSING as error:
                await self._put_off(place_id, realm, error)
                return None
            if realm:
                self.bookmarks.advance(realm, place_id, message.id)
        return taken

    async def corrected(self, place_id: int, message_id: int, work: Awaitable[None]) -> None:
        """For an edit or a deletion. One that cannot be stored is found by catching up."""
        try:
            await self.responses.telling_refusals(place_id, work)
        except PASSING as error:
            async with self._engine.db.read() as tx:
                incoming = await inbox.get(tx, message_id)
                realm = (await timelines.get(tx, incoming.timeline_id)).realm if incoming else None
            await self._put_off(place_id, realm, error)

    async def _put_off(self, place_id: int, realm: Realm | None, error: GreenroomError) -> None:
        log.warning("Messages in %d will be fetched later. %s", place_id, error)
        if realm is None:
            return
        self.bookmarks.behind[place_id] = realm
        self._fell_behind.set()
        if isinstance(error, StorageError) and place_id not in self._told:
            with suppress(StorageError):  # it may not be a story's place, so nothing is said
                if await self._bookmark(realm, place_id):
                    self._told[place_id] = True
                    await self.responses.say(place_id, f"{plain(str(error))} {READ_LATER}")

    async def _bookmark(self, realm: Realm, place_id: int) -> Bookmark | None:
        async with self._engine.db.read() as tx:
            return await bookmarks.at_place(tx, realm, place_id)

    async def _keep_up(self) -> None:
        tries = 0
        while await self._fell_behind.wait():
            self._fell_behind.clear()
            places = list(self.bookmarks.behind)
            await asyncio.gather(*(self._work_through(places[n::AT_ONCE]) for n in range(AT_ONCE)))
            tries = tries + 1 if self.bookmarks.behind.keys() & places else 0
            if tries:
                await asyncio.sleep(wait_after(tries))
                self._fell_behind.set()

    async def _work_through(self, places: list[int]) -> None:
        for place_id in places:
            try:
                async with self.order.at(place_id):
                    if place_id in self.bookmarks.behind:
                        await self._catch_up(place_id, before=None)
            except PASSING as error:
                log.info("Messages in %d could not be fetched yet. %s", place_id, error)

    async def _catch_up(self, place_id: int, before: int | None) -> None:
        """The place stays behind if this raises."""
        realm = self.bookmarks.behind.pop(place_id)  # first, since it may fall behind again
        try:
            if bookmark := await self._bookmark(realm, place_id):
                read_to = self.bookmarks.read_to(bookmark)
                await self._hand_over(
                    bookmark, await missed_in(self._bot, bookmark, read_to, before)
                )
        except PASSING:
            self.bookmarks.behind[place_id] = realm
            raise
        except PlaceGone:
            await self._engine.stories.manager.place_gone(realm, place_id)
        except GreenroomError as error:
            log.info("Messages in %d cannot be fetched. %s", place_id, error)
        except Exception as error:
            log_fault(log, "catching up", error)
        self._told.pop(place_id, None)

    async def _hand_over(self, bookmark: Bookmark, missed: Missed) -> None:
        place_id = bookmark.place_id
        for message_id in missed.deleted:
            await self.intake.deleted(place_id, message_id)
        for message in missed.edited:
            await self.responses.telling_refusals(place_id, self.intake.edit(message, time.time()))
        if missed.new:
            async with self._engine.stories.manager.backlog(bookmark.timeline_id) as make_turns:
                for message in missed.new:
                    taken = await self.responses.telling_refusals(
                        place_id, self.intake.message(message, time.time(), missed=True)
                    )
                    self._fetched[message.id] = True
                    self.bookmarks.advance(bookmark.realm, place_id, message.id)
                    if taken:
                        self._tasks.spawn("a follow-up", self.responses.follow_up(place_id, taken))
                        await make_turns()
        self.bookmarks.advance(bookmark.realm, place_id, missed.read_to)
        for due, notice in ((missed.left_out, LEFT_OUT), (missed.unclaimed, UNCLAIMED)):
            if due:
                await self.responses.say(place_id, notice)


class Responses:
    """What the bot itself says when it is handed a message."""

    def __init__(self, bot: BaseClient) -> None:
        self._bot = bot
        self._offers = SeatOffers(bot)
        self.pointers = Pointers(bot)

    async def say(self, place_id: int, text: str) -> None:
        with suppress(DeliveryError):
            await self._bot.sender.notify(place_id, text)

    async def telling_refusals(self, place_id: int, work: Awaitable[T]) -> T | None:
        """Raises only what is `PASSING`."""
        try:
            return await work
        except PASSING:
            raise
        except GreenroomError as error:
            await self.say(place_id, plain(str(error)))
        except Exception as error:  # it would fail again, and the place would never catch up
            log_fault(log, "a message", error)
        return None

    async def follow_up(self, place_id: int, taken: Taken) -> None:
        """What need not keep the place's other messages waiting."""
        try:
            if taken.receipt.outcome is Outcome.NEWCOMER:
                await self._offers.offer(place_id, taken.author.name)
            await self._bot.engine.reply.intake.follow_up(taken.author, place_id, taken.receipt)
        except GreenroomError as error:
            await self.say(place_id, plain(str(error)))


def _realm_at(message: discord.Message) -> Realm | None:
    """The bot's own message in a DM does not say whose DM it is."""
    if message.guild is None and message.author.bot:
        return None
    return realm_of(message.guild.id if message.guild else None, message.author.id)
