import discord
from discord import app_commands
from discord.ext import commands

from bot.domain.safety.ratings import Rating
from cogs.support.client import Greenroom
from cogs.support.context import actor_of, engine_of
from cogs.support.text import plain, respond


class Safety(commands.Cog):
    @app_commands.command(description="Your age, your highest rating and break reminders")
    @app_commands.describe(
        adult="Confirm that you are 18 or older, or take that back",
        ceiling="The highest rating for any story that you play in",
        break_minutes="Remind you after this many minutes of play, 15 or more; 0 for never",
    )
    async def safety(
        self,
        interaction: discord.Interaction,
        adult: bool | None = None,
        ceiling: Rating | None = None,
        break_minutes: app_commands.Range[int, 0, 480] | None = None,
    ) -> None:
        await interaction.response.defer(ephemeral=True)
        engine, actor = engine_of(interaction), actor_of(interaction)
        chosen = await engine.care.choose(actor, adult, ceiling, break_minutes)
        chosen["A new story here"] = (await engine.ratings.of_actor(actor)).described
        lines = [f"**{name}:** {plain(value)}" for name, value in chosen.items()]
        await respond(interaction, "\n".join([*lines, "-# Your choices hold in every server."]))


async def setup(bot: Greenroom) -> None:
    await bot.add_cog(Safety())
