"""What the bot says to somebody who writes to it where they are in no story."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, field

import discord
from cachetools import TTLCache

from bot.domain.base import HOUR
from bot.domain.names import listed
from bot.engine.notices import Seldom
from bot.errors import GreenroomError
from cogs.base_client import BaseClient
from cogs.inbound.content import mentions_bot
from cogs.inbound.proxies import may_be_a_players
from cogs.ui.context import author_of
from cogs.ui.story_buttons import join_button
from cogs.ui.text import NO_MENTIONS, plain

POINTED_EVERY_SECONDS = 300
CHANNELS_NAMED = 3
OFFER_STANDS_SECONDS = 1800
ONLOOKERS_NAMED = 5


class Pointers:
    def __init__(self, bot: BaseClient) -> None:
        self._bot = bot
        self._stories = bot.engine.stories
        self._in_dms = Seldom(HOUR)
        self._in_servers = Seldom(POINTED_EVERY_SECONDS)

    async def point(self, message: discord.Message) -> None:
        """For any message that no story took."""
        if not may_be_a_players(message, self._bot.application_id) or message.webhook_id:
            return
        if message.guild and not self._calls_the_bot(message):
            return
        author, place_id = author_of(message), message.channel.id
        with suppress(GreenroomError):
            if not await self._stories.manager.none_at(author, place_id):
                return
            if message.guild is None:
                if self._in_dms.allows(place_id):
                    text = (
                        "There is no story here yet. Begin one with /play, or bring your own "
                        "character with /mycharacter install."
                    )
                    await self._bot.sender.notify(place_id, text)
            elif self._in_servers.allows(place_id, (author.realm, author.user_id)):
                await self._bot.sender.notify(place_id, await self._directions(message))

    def _calls_the_bot(self, message: discord.Message) -> bool:
        """Not in a reply to its notice, which may be the last pointer."""
        me, answered = self._bot.user, message.reference and message.reference.resolved
        if me is None or (isinstance(answered, discord.Message) and answered.author == me):
            return False
        return mentions_bot(message, me.id)

    async def _directions(self, message: discord.Message) -> str:
        author, bindings = author_of(message), self._stories.bindings
        bound = [each.place.id for each in await bindings.bound_channels(author) if each.place]
        allowed = await bindings.open_channels(author)
        here = getattr(message.channel, "parent_id", message.channel.id)
        text = "There is no story here."
        if not allowed or here in allowed:
            text += " Begin one with /play, or see who there is with /characters."
        elif channels := _seen_by(message, allowed):
            text += f" Begin one with /play in {channels}."
        else:
            text += " Begin one with /play in a DM to me."
        if channels := _seen_by(message, tuple(bound)):
            text += f" You can also talk to a character in {channels}."
        return text


def _seen_by(message: discord.Message, channel_ids: tuple[int, ...]) -> str:
    guild, member = message.guild, message.author
    if guild is None or not isinstance(member, discord.Member):
        return ""
    channels = filter(None, map(guild.get_channel, channel_ids))
    seen = [each.mention for each in channels if each.permissions_for(member).view_channel]
    return listed(seen[:CHANNELS_NAMED], "or")


@dataclass
class _Offer:
    names: list[str] = field(default_factory=list)
    message: discord.Message | None = None
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class SeatOffers:
    """Onlookers who write at about the same time share one offer, which gains their names."""

    def __init__(self, bot: BaseClient) -> None:
        self._bot = bot
        self._standing = TTLCache[int, _Offer](5000, OFFER_STANDS_SECONDS, time.time)

    async def offer(self, place_id: int, name: str) -> None:
        offer = self._standing.setdefault(place_id, _Offer())
        async with offer.lock:
            offer.names.append(plain(name))
            names = offer.names
            if len(names) > ONLOOKERS_NAMED:
                names = [*names[:ONLOOKERS_NAMED], "others"]
            text = f"-# {listed(names)}, your posts are not part of this story. Want a seat?"
            if offer.message is None:
                offer.message = await self._bot.sender.notify(place_id, text, view=join_button())
            elif len(offer.names) <= ONLOOKERS_NAMED + 1:
                with suppress(discord.HTTPException):  # a moderator may have deleted it
                    await offer.message.edit(content=text, allowed_mentions=NO_MENTIONS)
