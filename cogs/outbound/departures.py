"""Who has left a thread or its server.

Without the members intent Discord reports neither, but it answers for one user at a time.
"""

import asyncio
from collections.abc import Collection
from contextlib import suppress

import aiohttp
import discord
from cachetools import LRUCache

from bot.errors import DeliveryError
from cogs.outbound import discordpy_hooks
from cogs.outbound.channels import find_place

ASKING_SECONDS = 3
REMEMBERED = 10_000


class Departures:
    def __init__(self, client: discord.Client) -> None:
        self._client = client
        self._added: LRUCache[tuple[int, int], bool] = LRUCache(REMEMBERED)  # thread and user

    def saw(self, message: discord.Message) -> None:
        if message.type is discord.MessageType.recipient_add:
            self._added.update({(message.channel.id, user.id): True for user in message.mentions})

    async def among(
        self, place_id: int, user_ids: Collection[int], wrote: Collection[int]
    ) -> set[int]:
        """Only those who are known to have left. `wrote` have written there, and so joined it."""
        gone = set()

        async def ask(channel: discord.abc.GuildChannel | discord.Thread, user_id: int) -> None:
            with suppress(discord.DiscordException, aiohttp.ClientError, OSError, DeliveryError):
                joined = user_id in wrote or (place_id, user_id) in self._added
                if not await self._is_there(channel, user_id, joined=joined):
                    gone.add(user_id)

        with suppress(DeliveryError, TimeoutError):
            async with asyncio.timeout(ASKING_SECONDS):
                channel = (await find_place(self._client, place_id)).channel
                if not isinstance(channel, discord.DMChannel):
                    await asyncio.gather(*(ask(channel, each) for each in user_ids))
        return gone

    async def _is_there(
        self, channel: discord.abc.GuildChannel | discord.Thread, user_id: int, *, joined: bool
    ) -> bool:
        # One can read a public thread, and take a seat in it, without ever being its member.
        listed = isinstance(channel, discord.Thread) and (joined or channel.is_private())
        if listed and not await discordpy_hooks.is_thread_member(self._client, channel.id, user_id):
            return False
        try:
            await channel.guild.fetch_member(user_id)
        except discord.NotFound:
            return False
        return True
