"""Keeps each place's bookmark, and knows the places in which messages may have been missed."""

import asyncio
import time
from contextlib import suppress
from datetime import UTC, datetime

import discord

from bot.domain.realms import Realm, server_realm
from bot.errors import StorageError
from bot.store import bookmarks
from bot.store.bookmarks import Bookmark
from bot.store.db.interface import Database

DAY = 86_400
SAVED_EVERY_SECONDS = 1  # a crash costs a second look at that much, and the inbox drops repeats
# The gateway lists neither DMs nor archived threads, so each of these costs a request.
DMS_PLAYED_WITHIN, MOST_DMS = 30 * DAY, 1000
ARCHIVED_PLAYED_WITHIN, MOST_ARCHIVED = 3 * DAY, 50


def first_id_at(moment: float) -> int:
    return discord.utils.time_snowflake(datetime.fromtimestamp(moment, UTC))


class Bookmarks:
    """A place that is `behind` must be caught up before its bookmark moves again."""

    def __init__(self, client: discord.Client, db: Database) -> None:
        self._client = client
        self.sessions = 0
        self._db = db
        self.behind: dict[int, Realm] = {}
        self._surveyed: set[int | None] = set()  # servers, and None for the DMs
        self._unsaved: dict[int, tuple[Realm, int]] = {}

    def read_to(self, bookmark: Bookmark) -> int:
        _, unsaved = self._unsaved.get(bookmark.place_id, (None, 0))
        return max(bookmark.read_to, unsaved, first_id_at(bookmark.since))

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
