"""Who is in a private thread.

Without the members intent Discord neither lists them nor reports their coming. It counts them,
and says whether a given user is one, so they are known once as many are found as are counted.
"""

import asyncio
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

import aiohttp
import discord
from cachetools import TTLCache

from bot.errors import DeliveryError
from cogs.inbound.proxies import PROXY_BOTS
from cogs.outbound import discordpy_hooks
from cogs.outbound.channels import PlaceOrder

MOST_COUNTED = 50  # Discord stops there
ASKING_SECONDS = 3  # a reply is waiting
REMEMBERED, REMEMBERED_SECONDS = 10_000, 600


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
        self._asking = PlaceOrder()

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
