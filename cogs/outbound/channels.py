"""A thread, channel or DM: finding it, what the bot may do there, and the order of its events."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TypeVar
from weakref import WeakValueDictionary

import discord
from discord.utils import MISSING

from bot.errors import DeliveryError, Outage
from cogs.outbound import discordpy_hooks
from cogs.outbound.refusals import CAUSES, LOADING, Code, explained
from cogs.ui.permissions import missing_permissions, permission_remedy

T = TypeVar("T")

Channel = discord.TextChannel | discord.VoiceChannel | discord.Thread | discord.DMChannel
Home = discord.TextChannel | discord.VoiceChannel | discord.ForumChannel


@dataclass(frozen=True)
class DiscordPlace:
    channel: Channel

    @property
    def home(self) -> Home | None:
        """The channel whose webhooks serve this place. A DM has none."""
        if isinstance(self.channel, discord.DMChannel):
            return None
        return self.channel.parent if isinstance(self.channel, discord.Thread) else self.channel

    @property
    def thread(self) -> discord.abc.Snowflake:
        """The `thread` argument of a webhook's request."""
        return self.channel if isinstance(self.channel, discord.Thread) else MISSING

    @property
    def permissions(self) -> discord.Permissions:
        home = self.home
        if home is None or home.guild.me is None:
            return discord.Permissions.all()  # A DM, or not cached yet: Discord will say.
        return self.channel.permissions_for(home.guild.me)

    @property
    def upload_limit(self) -> int:
        return self.home.guild.filesize_limit if self.home else discordpy_hooks.DM_UPLOAD_LIMIT

    def require(self, *extra: str) -> None:
        """Refuse here what Discord would, as it bans addresses that are refused too often."""
        if missing := self._missing(*extra):
            raise DeliveryError(permission_remedy(missing))
        # Manage Threads would let the bot in, but a moderator has said no.
        if isinstance(self.channel, discord.Thread) and self.channel.locked:
            raise DeliveryError(CAUSES[Code.THREAD_LOCKED])

    def explaining(self) -> AbstractContextManager[None]:
        return explained(self._missing)

    async def awake(self, request: Callable[[], Awaitable[T]]) -> T:
        """Make a request that an archived thread refuses, opening the thread if need be."""
        try:
            return await request()
        except discord.HTTPException as error:
            if error.code != Code.THREAD_ARCHIVED or not isinstance(self.channel, discord.Thread):
                raise
            self.require()
            await self.channel.edit(archived=False)
        return await request()

    def _missing(self, *extra: str) -> list[str]:
        in_thread = isinstance(self.channel, discord.Thread)
        send = "send_messages_in_threads" if in_thread else "send_messages"
        # Discord withholds everything else along with each of the first two.
        for needed in (["view_channel"], [send], extra):
            if needed and (missing := missing_permissions(self.permissions, *needed)):
                return missing
        return []


def is_loading(client: discord.Client, guild_id: int) -> bool:
    """Until it has loaded, the server's channels, roles and age restrictions are unknown."""
    guild = client.get_guild(guild_id)
    return guild is not None and guild.unavailable


async def find_place(client: discord.Client, place_id: int) -> DiscordPlace:
    with explained(lambda: ["View Channel"]):
        channel = client.get_channel(place_id) or await client.fetch_channel(place_id)
    if not isinstance(channel, Channel):
        raise DeliveryError("Stories are played in text channels, threads and DMs, not here.")
    if channel.guild and is_loading(client, channel.guild.id):
        raise Outage(LOADING)
    return DiscordPlace(channel)


class PlaceOrder:
    """discord.py runs each event as a task. This keeps a place's events in their order."""

    def __init__(self) -> None:
        self._locks: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()

    def at(self, place_id: int) -> asyncio.Lock:
        """Take it before any other await: a lock serves its waiters first come, first served."""
        return self._locks.setdefault(place_id, asyncio.Lock())
