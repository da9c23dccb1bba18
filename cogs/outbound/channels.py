"""A thread, channel or DM: what the bot may do there, who reads it, and Discord's refusals."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from enum import IntEnum
from functools import partial
from typing import TypeVar
from weakref import WeakValueDictionary

import aiohttp
import discord
from cachetools import TTLCache
from discord.utils import MISSING

from bot.errors import DeliveryError, Outage
from cogs.inbound.proxies import PROXY_BOTS
from cogs.outbound import discordpy_hooks
from cogs.ui.permissions import missing_permissions, permission_remedy

T = TypeVar("T")

Channel = discord.TextChannel | discord.VoiceChannel | discord.Thread | discord.DMChannel
Home = discord.TextChannel | discord.VoiceChannel | discord.ForumChannel

MOST_COUNTED = 50  # Discord stops there
ASKING_SECONDS = 3  # a reply is waiting
REMEMBERED, REMEMBERED_SECONDS = 10_000, 600


# Discord's refusals, in words that name the cause and who can mend it.


class Code(IntEnum):
    UNKNOWN_CHANNEL = 10003
    UNKNOWN_MESSAGE = 10008
    UNKNOWN_WEBHOOK = 10015
    CHANNEL_FULL_OF_WEBHOOKS = 30007
    TOO_MANY_OLD_EDITS = discordpy_hooks.TOO_MANY_OLD_EDITS
    SERVER_FULL_OF_WEBHOOKS = 30058
    TAG_REQUIRED = 40067
    CANNOT_DM = 50007
    INVALID_WEBHOOK_TOKEN = 50027
    INVALID_FORM = 50035
    THREAD_ARCHIVED = 50083
    TWO_FACTOR_REQUIRED = 60003
    THREAD_LOCKED = 160005
    TOO_MANY_THREADS = 160006
    BLOCKED_BY_AUTOMOD = 200000
    TITLE_BLOCKED_BY_AUTOMOD = 200001
    HARMFUL_LINK = 240000


class PlaceGone(DeliveryError):
    pass


UNREACHABLE = "Discord is not answering just now. Try again in a moment."
LOADING = "Discord is still loading this server for me. Try again in a moment."
TOO_LARGE = "That file is larger than Discord allows here."

CAUSES: dict[int, str] = {
    Code.TAG_REQUIRED: "This forum requires a tag, and has none that I may use. "
    "A server admin can add one that is not for moderators only.",
    Code.TWO_FACTOR_REQUIRED: "This server requires two-factor authentication for that. "
    "Whoever runs me must switch it on for the Discord account that owns the bot.",
    Code.TITLE_BLOCKED_BY_AUTOMOD: "This server's AutoMod blocked the thread's title. "
    "Ask a server admin about its rules.",
    Code.CANNOT_DM: "Your DMs are closed to me. Allow them in your privacy settings.",
    Code.THREAD_ARCHIVED: "This thread is closed. Send a message in it to open it again.",
    Code.THREAD_LOCKED: "This thread is locked. A moderator with Manage Threads can unlock it.",
    Code.TOO_MANY_THREADS: "This server has too many open threads. A moderator can close some.",
    Code.BLOCKED_BY_AUTOMOD: "This server's AutoMod blocked the message. "
    "/retry writes another reply, or ask a server admin about its rules.",
    Code.HARMFUL_LINK: "Discord blocked a link in the message as harmful. Use /retry.",
}


@contextmanager
def explained(missing: Callable[[], list[str]]) -> Iterator[None]:
    """Raise DeliveryError for a failed request. `missing` names the permissions that we lack.

    The original is dropped, since it may quote a webhook's address, which is a secret.
    """
    try:
        yield
    except discord.HTTPException as error:
        raise _explain(error, missing) from None
    except (aiohttp.ClientError, OSError):
        raise Outage(UNREACHABLE) from None


def _explain(error: discord.HTTPException, missing: Callable[[], list[str]]) -> DeliveryError:
    if error.code == Code.UNKNOWN_CHANNEL:
        return PlaceGone("That channel or thread has been deleted.")
    if error.code in CAUSES:
        return DeliveryError(CAUSES[error.code])
    if isinstance(error, discord.Forbidden):
        return DeliveryError(permission_remedy(missing()))
    if error.status == 413:
        return DeliveryError(TOO_LARGE)
    if error.status == 429 or error.status >= 500:
        return Outage(UNREACHABLE)
    return DeliveryError(
        f"Discord refused the message (HTTP {error.status}, code {error.code}). "
        "Try again, and tell whoever runs me if it lasts."
    )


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
        """The `thread` argument of a webhook call."""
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


@dataclass(frozen=True)
class Identity:
    """The name and picture that a message appears under."""

    name: str
    avatar_url: str | None = None


@dataclass(frozen=True)
class SentMessage:
    """A message of ours. With no webhook, the bot sent it as itself."""

    message_id: int
    webhook_id: int | None = None


@dataclass(frozen=True)
class Upload:
    filename: str
    data: bytes = field(repr=False)
    description: str = ""  # its alt text


class Order:
    """discord.py runs each event as a task. This keeps a place's events in their order."""

    def __init__(self) -> None:
        self._locks: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()

    def at(self, place_id: int) -> asyncio.Lock:
        """Take it before any other await: a lock serves its waiters first come, first served."""
        return self._locks.setdefault(place_id, asyncio.Lock())


# Who is in a private thread.
#
# Without the members intent Discord neither lists them nor reports their coming. It counts them,
# and says whether a given user is one, so they are known once as many are found as are counted.


@dataclass
class _Roster:
    # discord.py replaces or drops this object whenever the thread's events may have been missed.
    cached: object
    members: set[int]
    confirmed: bool = False


class Readers:
    """Those with Manage Threads can read any thread, and count only once they are members."""

    def __init__(self, client: discord.Client) -> None:
        self._client = client
        self._rosters: TTLCache[int, _Roster] = TTLCache(REMEMBERED, REMEMBERED_SECONDS)
        self._asking = Order()

    async def are_among(self, thread_id: int, user_ids: Collection[int]) -> bool:
        """False unless that is known. This bot and the proxy bots are not readers."""
        try:
            async with asyncio.timeout(ASKING_SECONDS), self._asking.at(thread_id):
                return await self._are_among(thread_id, set(user_ids))
        except (discord.DiscordException, aiohttp.ClientError, OSError, DeliveryError):
            return False

    def saw(self, message: discord.Message) -> None:
        """For each new or edited message. An add leaves a notice, and a mention may be an add."""
        if roster := self._rosters.get(message.channel.id):
            named = {*message.raw_mentions, *(user.id for user in message.mentions)}
            if not message.webhook_id:
                named.add(message.author.id)
            crowd = message.raw_role_mentions or message.role_mentions or message.mention_everyone
            if crowd or message.is_system() or not named <= roster.members:
                self._rosters.pop(message.channel.id, None)

    def forget_all(self) -> None:
        self._rosters.clear()

    async def _are_among(self, thread_id: int, people: set[int]) -> bool:
        me = self._client.user.id if self._client.user else 0
        allowed, cached = {*people, me, *PROXY_BOTS}, self._client.get_channel(thread_id)
        known = self._rosters.get(thread_id)
        current = known and known.confirmed and cached and cached is known.cached
        if known and current and known.members <= allowed:
            return True
        # Listed before asking, so that a change made meanwhile spoils the answer.
        roster = self._rosters[thread_id] = _Roster(cached, allowed)
        thread, members = await asyncio.gather(
            self._client.fetch_channel(thread_id), self._members(thread_id, people)
        )
        if not (isinstance(thread, discord.Thread) and thread.is_private()):
            return False
        if thread.me:
            members.add(me)
        if 0 < thread.member_count - len(members) <= len(PROXY_BOTS):
            members |= await self._members(thread_id, PROXY_BOTS)
        roster.members = members
        roster.confirmed = len(members) == thread.member_count < MOST_COUNTED
        return roster.confirmed and self._rosters.get(thread_id) is roster

    async def _members(self, thread_id: int, user_ids: Collection[int]) -> set[int]:
        is_member = partial(discordpy_hooks.is_thread_member, self._client, thread_id)
        found = await asyncio.gather(*map(is_member, user_ids))
        return {user_id for user_id, there in zip(user_ids, found, strict=True) if there}
