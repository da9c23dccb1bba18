"""/whisper and /whispers: words for one character or one player."""

import discord
from discord import app_commands
from discord.ext import commands

from bot.domain.names import matching
from bot.engine.stories.whispers import MAX_WHISPER
from bot.errors import Refusal
from cogs.base_client import BaseClient
from cogs.ui import whispers
from cogs.ui.autocomplete import Choices
from cogs.ui.context import actor_of, engine_of, here
from cogs.ui.text import choices, respond, with_emphasis
from cogs.ui.views import show_pages


async def _listeners(interaction: discord.Interaction, typed: str) -> Choices:
    try:
        found = await engine_of(interaction).stories.whispers.listeners(
            actor_of(interaction), here(interaction)
        )
    except Refusal:
        return []
    return choices(matching((each.name for each in found), typed, str))


class WhisperCommands(commands.Cog):
    @app_commands.command(description="Say something that only one character or player hears")
    @app_commands.describe(to="A character or a player in the scene", text="What you whisper")
    @app_commands.autocomplete(to=_listeners)
    async def whisper(
        self,
        interaction: discord.Interaction,
        to: str,
        text: app_commands.Range[str, 1, MAX_WHISPER],
    ) -> None:
        await whispers.send(interaction, to, text)

    @app_commands.command(
        name="whispers", description="Read the whispers that you have sent and received here"
    )
    async def read(self, interaction: discord.Interaction) -> None:
        await interaction.response.defer(ephemeral=True)
        found = await engine_of(interaction).stories.whispers.all(
            actor_of(interaction), here(interaction)
        )
        if not found:
            await respond(interaction, "You have no whispers in this story. /whisper sends one.")
            return
        lines = [
            f"<t:{int(each.turn.at)}:R> {whispers.heading(each)}: "
            + with_emphasis(" ".join(each.turn.text.split()))
            for each in reversed(found)
        ]
        await show_pages(interaction, "Your whispers, newest first", lines)


async def setup(bot: BaseClient) -> None:
    await bot.add_cog(WhisperCommands())
