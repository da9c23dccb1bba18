"""The bot's comings and goings, which decide how long a server's data is kept."""

import discord
from discord.ext import commands

from bot.domain.realms import server_realm
from cogs.client import Greenroom


class Servers(commands.Cog):
    def __init__(self, bot: Greenroom) -> None:
        self.bot = bot
        self.retention = bot.engine.retention

    @commands.Cog.listener()
    async def on_ready(self) -> None:
        # Discord lists a server that is in an outage too.
        await self.retention.roll_call({server_realm(guild.id) for guild in self.bot.guilds})

    @commands.Cog.listener()
    async def on_guild_join(self, guild: discord.Guild) -> None:
        await self.retention.invited_to(server_realm(guild.id))

    @commands.Cog.listener()
    async def on_guild_remove(self, guild: discord.Guild) -> None:
        await self.retention.removed_from(server_realm(guild.id))


async def setup(bot: Greenroom) -> None:
    await bot.add_cog(Servers(bot))
