"""/ooc: directions, questions for the narrator, and standing notes."""

import discord
from discord import app_commands
from discord.ext import commands

from bot.app import Engine
from bot.domain.messages import is_question
from cogs.base_client import BaseClient
from cogs.ui.context import actor_of, here
from cogs.ui.permissions import require_thread_posting
from cogs.ui.text import respond


class OocCommands(commands.Cog):
    def __init__(self, engine: Engine) -> None:
        self.engine = engine

    async def interaction_check(self, interaction: discord.Interaction, /) -> bool:
        require_thread_posting(interaction)
        return True

    @app_commands.command(description="Direct the story, or ask the narrator, out of character")
    @app_commands.describe(
        text="Such as “skip to the morning” or “where are we?”",
        standing="Keep it as a note for the whole story. The text “clear” removes the note",
    )
    async def ooc(
        self, interaction: discord.Interaction, text: str, standing: bool = False
    ) -> None:
        await interaction.response.defer(ephemeral=True)
        asking = (actor_of(interaction), here(interaction), text)
        if standing:
            kept = await self.engine.stories.standing_notes.add(*asking)
            done = "Noted, until `/ooc text:clear standing:True`." if kept else "No note stands."
        elif is_question(text):
            await self.engine.reply.narrator.answer(*asking)
            done = "The narrator has answered. The characters heard none of it."
        else:
            await self.engine.stories.ooc.direct(*asking)
            done = "Directed."
        await respond(interaction, done)


async def setup(bot: BaseClient) -> None:
    await bot.add_cog(OocCommands(bot.engine))
