"""What happens in a story's place without a command."""

import discord
from discord.ext import commands

from bot.domain.realms import server_realm
from bot.errors import GreenroomError
from cogs.support.client import Greenroom
from cogs.support.context import author_of
from cogs.support.text import plain


class Listen(commands.Cog):
    def __init__(self, bot: Greenroom) -> None:
        self.engine = bot.engine
        self.courier = bot.courier

    @commands.Cog.listener()
    async def on_message(self, message: discord.Message) -> None:
        if message.author.bot or message.webhook_id or message.is_system():
            return
        try:
            await self.engine.hearing.hear(
                author_of(message), message.channel.id, message.id, message.clean_content
            )
        except GreenroomError as error:
            await self.courier.notify(message.channel.id, plain(str(error)))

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
