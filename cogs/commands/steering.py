"""Steering a story: /retry, /continue, /undo, /redo, /roll and /pause."""

import discord
from discord import app_commands
from discord.ext import commands

from bot.app import Engine
from cogs.base_client import BaseClient
from cogs.ui import autocomplete, whispers
from cogs.ui.context import actor_of, here
from cogs.ui.permissions import require_thread_posting
from cogs.ui.text import respond


class SteeringCommands(commands.Cog):
    def __init__(self, engine: Engine) -> None:
        self.engine = engine

    async def interaction_check(self, interaction: discord.Interaction, /) -> bool:
        require_thread_posting(interaction)
        return True

    @app_commands.command(description="Get another take of the latest reply")
    @app_commands.describe(
        hint="What to do differently, for this take only",
        character="Whose reply, where several answered. Those after it answer afresh",
    )
    @app_commands.autocomplete(character=autocomplete.in_scene)
    async def retry(
        self, interaction: discord.Interaction, hint: str = "", character: str | None = None
    ) -> None:
        await interaction.response.defer(ephemeral=True)
        stories, asking = self.engine.stories, (actor_of(interaction), here(interaction))
        if not character and await stories.whispers.is_latest(*asking):
            await whispers.show(interaction, await stories.whispers.retry(*asking, hint))
            return
        await stories.steering.retry(*asking, hint, character=character)
        await respond(interaction, "Another take is coming.")

    @app_commands.command(name="continue", description="Let the scene go on without a post")
    async def carry_on(self, interaction: discord.Interaction) -> None:
        await interaction.response.defer(ephemeral=True)
        await self.engine.stories.steering.carry_on(actor_of(interaction), here(interaction))
        await respond(interaction, "The scene goes on.")

    @app_commands.command(description="Take back the last post and its replies, or the last action")
    async def undo(self, interaction: discord.Interaction) -> None:
        await interaction.response.defer(ephemeral=True)
        notice = await self.engine.stories.rewinding.undo(actor_of(interaction), here(interaction))
        await respond(interaction, notice or "Undone.")

    @app_commands.command(description="Bring back what was just undone")
    async def redo(self, interaction: discord.Interaction) -> None:
        await interaction.response.defer(ephemeral=True)
        notice = await self.engine.stories.rewinding.redo(actor_of(interaction), here(interaction))
        await respond(interaction, notice or "Redone.")

    @app_commands.command(description="Roll dice; the characters must respect the result")
    @app_commands.describe(dice="Such as 2d6+3 or d20")
    async def roll(self, interaction: discord.Interaction, dice: str) -> None:
        await interaction.response.defer(ephemeral=True)
        result = await self.engine.stories.steering.roll(
            actor_of(interaction), here(interaction), dice
        )
        await respond(interaction, f"You rolled {result.total}.")

    @app_commands.command(description="Pause the story for everyone, or resume it")
    async def pause(self, interaction: discord.Interaction) -> None:
        await interaction.response.defer(ephemeral=True)
        paused = await self.engine.stories.pauses.toggle_pause(
            actor_of(interaction), here(interaction)
        )
        await respond(interaction, "Paused. Nobody is told who did it." if paused else "Resumed.")


async def setup(bot: BaseClient) -> None:
    await bot.add_cog(SteeringCommands(bot.engine))
