"""What happens in a story's place without a command."""

import time
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager

import discord
from cachetools import TTLCache
from discord.ext import commands

from bot.domain.realms import Actor, server_realm
from bot.engine.hearing import Outcome
from bot.errors import GreenroomError
from cogs.support.client import Greenroom
from cogs.support.context import author_of, realm_of
from cogs.support.hearing.intake import Intake
from cogs.support.hearing.order import Order
from cogs.support.hearing.proxies import is_proxy_command
from cogs.support.stories.joining import join_button
from cogs.support.text import plain


class Listen(commands.Cog):
    def __init__(self, bot: Greenroom) -> None:
        self.bot = bot
        self.engine = bot.engine
        self.courier = bot.courier
        self.intake = Intake(bot)
        self.order = Order()
        self._pointed: TTLCache[int, bool] = TTLCache(maxsize=1000, ttl=3600)

    @commands.Cog.listener()
    async def on_message(self, message: discord.Message) -> None:
        if not self._may_be_a_players(message):
            return
        place_id, arrived = message.channel.id, time.time()
        async with self._telling_refusals(place_id):
            async with self.order.at(place_id):
                taken = await self.intake.message(message, arrived)
            if taken and taken.receipt.outcome is Outcome.NEWCOMER:
                name = plain(taken.author.name)
                offer = f"-# {name}, your posts are not part of this story. Want a seat?"
                await self.courier.notify(place_id, offer, view=join_button())
            if message.guild is None and not (taken and taken.receipt.outcome is Outcome.HEARD):
                await self._point_to_play(message)
            if taken and taken.receipt.question:
                await self.engine.asides.answer(
                    taken.author, place_id, taken.receipt.question, posted=True
                )

    @commands.Cog.listener()
    async def on_raw_typing(self, event: discord.RawTypingEvent) -> None:
        typist = Actor(realm_of(event.guild_id, event.user_id), event.user_id, "")
        async with self.order.at(event.channel_id):
            await self.engine.pacing.typing(typist, event.channel_id)

    @commands.Cog.listener()
    async def on_raw_message_edit(self, event: discord.RawMessageUpdateEvent) -> None:
        if self._may_be_a_players(event.message):
            arrived = time.time()
            async with self._telling_refusals(event.channel_id), self.order.at(event.channel_id):
                await self.intake.edit(event.message, arrived)

    @commands.Cog.listener()
    async def on_raw_message_delete(self, event: discord.RawMessageDeleteEvent) -> None:
        await self._deleted(event.channel_id, [event.message_id])

    @commands.Cog.listener()
    async def on_raw_bulk_message_delete(self, event: discord.RawBulkMessageDeleteEvent) -> None:
        await self._deleted(event.channel_id, event.message_ids)

    @commands.Cog.listener()
    async def on_raw_thread_delete(self, event: discord.RawThreadDeleteEvent) -> None:
        await self.engine.stories.place_gone(server_realm(event.guild_id), event.thread_id)

    @commands.Cog.listener()
    async def on_voice_state_update(self, member: discord.Member, *_: discord.VoiceState) -> None:
        self.engine.calls.people_moved(server_realm(member.guild.id))

    @commands.Cog.listener()
    async def on_user_erased(self, user_id: int) -> None:
        self.intake.forget_author(user_id)

    async def _point_to_play(self, message: discord.Message) -> None:
        place_id = message.channel.id
        if place_id not in self._pointed and await self.engine.stories.none_at(
            author_of(message), place_id
        ):
            self._pointed[place_id] = True
            await self.courier.notify(place_id, "There is no story here yet. Begin one with /play.")

    async def _deleted(self, place_id: int, message_ids: Iterable[int]) -> None:
        for message_id in message_ids:
            self.intake.deletion_coming(message_id)
        async with self.order.at(place_id):
            for message_id in message_ids:
                await self.intake.deleted(place_id, message_id)

    def _may_be_a_players(self, message: discord.Message) -> bool:
        """A webhook's message counts only as the copy of a person's, so it starts no loop."""
        if message.webhook_id:
            ours = message.application_id == self.bot.application_id
            return not ours and message.interaction_metadata is None
        return not (message.author.bot or message.is_system() or is_proxy_command(message))

    @asynccontextmanager
    async def _telling_refusals(self, place_id: int) -> AsyncIterator[None]:
        try:
            yield
        except GreenroomError as error:
            await self.courier.notify(place_id, plain(str(error)))


async def setup(bot: Greenroom) -> None:
    await bot.add_cog(Listen(bot))
