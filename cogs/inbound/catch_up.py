"""How far each place has been read, and what happened there while the bot was not listening."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime

import discord

from bot.domain.realms import Realm, server_realm
from bot.errors import StorageError
from bot.store import bookmarks, inbox, messages
from bot.store.bookmarks import Bookmark
from bot.store.db.interface import Database
from bot.store.inbox import InboxMessage
from cogs.base_client import BaseClient
from cogs.inbound.proxies import PROXY_BOTS, REPOST_WITHIN, may_be_a_players
from cogs.outbound.refusals import explained
from cogs.ui.context import author_of

DAY = 86_400
SAVED_EVERY_SECONDS = 1  # a crash costs a second look at that much, and the inbox drops repeats
# The gateway lists neither DMs nor archived threads, so each of these costs a request.
DMS_PLAYED_WITHIN, MOST_DMS = 30 * DAY, 1000
ARCHIVED_PLAYED_WITHIN, MOST_ARCHIVED = 3 * DAY, 50

MOST_MESSAGES = 100  # which is one request
OLDEST = DAY


class Bookmarks:
    """Keeps each place's bookmark, and knows the places in which messages may have been missed.

    A place that is `behind` must be caught up before its bookmark moves again.
    """

    def __init__(self, client: discord.Client, db: Database) -> None:
        self._client = client
        self.sessions = 0
        self._db = db
        self.behind: dict[int, Realm] = {}
        self._surveyed: set[int | None] = set()  # servers, and None for the DMs
        self._unsaved: dict[int, tuple[Realm, int]] = {}

    def read_to(self, bookmark: Bookmark) -> int:
        _, unsaved = self._unsaved.get(bookmark.place_id, (None, 0))
        return max(bookmark.read_to, unsaved, _first_id_at(bookmark.since))

    def advance(self, realm: Realm, place_id: int, message_id: int) -> None:
        _, unsaved = self._unsaved.get(place_id, (realm, 0))
        self._unsaved[place_id] = realm, max(unsaved, message_id)

    def session_began(self, shard: int, shards: int) -> None:
        """Whatever happened before it was not sent to that shard."""
        self.sessions += 1
        self._surveyed = {each for each in self._surveyed if ((each or 0) >> 22) % shards != shard}

    def server_lost(self, guild: discord.Guild) -> None:
        self._surveyed.discard(guild.id)

    async def survey(self, guild_id: int | None) -> None:
        """Finds the places of a server, or the DMs, that are behind. It is done once a session."""
        if guild_id in self._surveyed:
            return
        async with self._db.read() as tx:
            if guild_id:
                found = await bookmarks.of_realm(tx, server_realm(guild_id))
            else:
                found = await bookmarks.of_dms(tx, time.time() - DMS_PLAYED_WITHIN, MOST_DMS)
        if guild_id:
            guild = self._client.get_guild(guild_id)
            if guild is None or guild.unavailable:
                return
            found = self._behind_in(guild, found)
        if guild_id not in self._surveyed:
            self.behind |= {each.place_id: each.realm for each in found}
            self._surveyed.add(guild_id)

    async def keep_saving(self) -> None:
        while True:
            await asyncio.sleep(SAVED_EVERY_SECONDS)
            await self.save()

    async def save(self) -> None:
        if saving := dict(self._unsaved):
            with suppress(StorageError):
                async with self._db.write() as tx:
                    await bookmarks.advance(tx, [(r, p, m) for p, (r, m) in saving.items()])
                self._unsaved = dict(self._unsaved.items() - saving.items())

    def _behind_in(self, guild: discord.Guild, found: list[Bookmark]) -> list[Bookmark]:
        listed, unlisted = [], []
        for each in found:
            if place := guild.get_channel_or_thread(each.place_id):
                if (getattr(place, "last_message_id", None) or 0) > self.read_to(each):
                    listed.append(each)
            elif each.played_at > time.time() - ARCHIVED_PLAYED_WITHIN:
                unlisted.append(each)
        return listed + unlisted[:MOST_ARCHIVED]


@dataclass
class Missed:
    new: list[discord.Message] = field(default_factory=list)
    edited: list[discord.Message] = field(default_factory=list)
    deleted: list[int] = field(default_factory=list)
    read_to: int = 0
    left_out: bool = False  # some were too old, or too many
    unclaimed: bool = False  # a proxy bot's repost, whose original is gone


async def missed_in(
    bot: BaseClient, bookmark: Bookmark, read_to: int, before: int | None
) -> Missed:
    """From one page of history, up to a message that is waiting. May raise DeliveryError."""
    kind, _, number = bookmark.realm.partition(":")
    guild_id = int(number) if kind == "server" else None
    place = bot.get_partial_messageable(bookmark.place_id, guild_id=guild_id)
    listed = getattr(bot.get_channel(place.id), "last_message_id", None) or 0
    with explained(lambda: ["Read Message History"]):
        limit = discord.Object(before) if before else None
        page = [each async for each in place.history(limit=MOST_MESSAGES, before=limit)][::-1]
    # The last message may have been deleted, and would then seem new at every start.
    missed = Missed(read_to=before - 1 if before else max([listed, *(each.id for each in page)]))
    if not page:
        return missed

    theirs = [each for each in page if may_be_a_players(each, bot.application_id)]
    since = _first_id_at(bookmark.since)
    async with bot.engine.db.read() as tx:
        known = {each.id for each in theirs if await inbox.get(tx, each.id)}
        span = (bookmark.timeline_id, max(page[0].id, since), page[-1].id)
        stored, shown = await inbox.between(tx, *span), await messages.between(tx, *span)
    last_read = discord.utils.snowflake_time(read_to)
    missed.edited = [m for m in theirs if m.id in known and m.edited_at and m.edited_at > last_read]
    unread = [each for each in theirs if each.id > read_to and each.id not in known]
    gone = [each for each in stored if _is_gone(each, page)]
    missed.deleted = [each.shown_by for each in gone if not _followed(each.message_id, unread)]
    missed.deleted += sorted({each.message_id for each in shown} - {each.id for each in page})
    originals = [each.id for each in theirs if not each.webhook_id]
    originals += [each.message_id for each in gone]
    missed.unclaimed = any(
        each.application_id in PROXY_BOTS and not any(_followed(o, [each]) for o in originals)
        for each in unread
    )

    oldest = _first_id_at(time.time() - OLDEST)
    missed.new = await _with_members(bot, [each for each in unread if each.id > oldest])
    overflows = len(page) == MOST_MESSAGES and page[0].id > read_to
    missed.left_out = overflows or any(each.id <= oldest for each in unread)
    return missed


def _is_gone(incoming: InboxMessage, page: Sequence[discord.Message]) -> bool:
    return not any(each.id in (incoming.message_id, incoming.repost_id) for each in page)


def _followed(message_id: int, messages: Sequence[discord.Message]) -> bool:
    """Whether one of them may be a proxy bot's repost of that message."""
    sent = discord.utils.snowflake_time(message_id)
    return any(
        each.webhook_id and 0 <= (each.created_at - sent).total_seconds() <= REPOST_WITHIN
        for each in messages
    )


async def _with_members(bot: BaseClient, messages: list[discord.Message]) -> list[discord.Message]:
    """History gives no roles and no nicknames. Those who have left the server are dropped."""
    members: dict[int, discord.User | discord.Member | None] = {}
    for message in messages:
        if not message.webhook_id:
            if message.author.id not in members:
                members[message.author.id] = await _member(bot, message)
            message.author = members[message.author.id] or message.author
    return [each for each in messages if each.webhook_id or members[each.author.id]]


async def _member(
    bot: BaseClient, message: discord.Message
) -> discord.User | discord.Member | None:
    scene = await bot.engine.reply.intake.scene_names(author_of(message), message.channel.id)
    if message.guild is None or not (scene and scene.listens):
        return message.author
    with explained(list):
        try:
            return await message.guild.fetch_member(message.author.id)
        except discord.NotFound:
            return None


def _first_id_at(moment: float) -> int:
    return discord.utils.time_snowflake(datetime.fromtimestamp(moment, UTC))
