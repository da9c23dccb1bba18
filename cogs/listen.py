"""What happens in a story's place without a command."""

import discord
from discord.ext import commands

from bot.domain.realms import Actor, server_realm
from bot.engine.hearing import Outcome
from bot.errors import GreenroomError
from cogs.support.client import Greenroom
from cogs.support.context import author_of, realm_of
from cogs.support.stories.joining import join_button
from cogs.support.text import plain


class Listen(commands.Cog):
    def __init__(self, bot: Greenroom) -> None:
        self.bot = bot
        self.engine = bot.engine
        self.courier = bot.courier

    @commands.Cog.listener()
    async def on_message(self, message: discord.Message) -> None:
        if message.author.bot or message.webhook_id or message.is_system():
            return
        author, place_id = author_of(message), message.channel.id
        try:
            outcome = await self.engine.hearing.hear(
                *(author, place_id, message.id, message.clean_content),
                reply_to=message.reference.message_id if message.reference else None,
                mentions_bot=any(user == self.bot.user for user in message.mentions),
            )
            if outcome is Outcome.NEWCOMER:
                offer = (
                    f"-# {plain(author.name)}, your posts are not part of this story. Want a seat?"
                )
                await self.courier.notify(place_id, offer, view=join_button())
        except GreenroomError as error:
            await self.courier.notify(place_id, plain(str(error)))

    @commands.Cog.listener()
    async def on_raw_typing(self, event: discord.RawTypingEvent) -> None:
        typist = Actor(realm_of(event.guild_id, event.user_id), event.user_id, "")
        await self.engine.pacing.typing(typist, event.channel_id)

    @commands.Cog.listener()
    async def on_raw_message_edit(self, event: discord.RawMessageUpdateEvent) -> None:
        message = event.message
        if message.author.bot or message.webhook_id:
            return
        try:
            await self.engine.corrections.message_edited(message.id, message.clean_content)
        except GreenroomError as error:
            await self.courier.notify(message.channel.id, plain(str(error)))

    @commands.Cog.listener()
    async def on_raw_message_delete(self, event: discord.RawMessageDeleteEvent) -> None:
        await self.engine.corrections.message_deleted(event.message_id)

    @commands.Cog.listener()
    async def on_raw_bulk_message_delete(self, event: discord.RawBulkMessageDeleteEvent) -> None:
        for message_id in event.message_ids:
            await self.engine.corrections.message_deleted(message_id)

    @commands.Cog.listener()
    async def on_raw_thread_delete(self, event: discord.RawThreadDeleteEvent) -> None:
        await self.engine.stories.place_gone(server_realm(event.guild_id), event.thread_id)


async def setup(bot: Greenroom) -> None:
    await bot.add_cog(Listen(bot))
