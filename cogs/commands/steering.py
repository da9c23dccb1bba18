"""Steering a story: /ooc, /retry, /continue, /undo, /redo, /roll and /pause."""

import discord
from discord import app_commands
from discord.ext import commands

from bot.app import Engine
from bot.domain.messages import is_question
from cogs.base_client import BaseClient
from cogs.ui.context import actor_of, here
from cogs.ui.permissions import missing_permissions
from cogs.ui.text import respond


class SteeringCommands(commands.Cog):
    def __init__(self, engine: Engine) -> None:
        self.engine = engine

    async def interaction_check(self, interaction: discord.Interaction, /) -> bool:
        """What these commands lead to is shown in the thread, so say now if it cannot be."""
        in_thread = isinstance(interaction.channel, discord.Thread)
        if in_thread and missing_permissions(
            interaction.app_permissions, "send_messages_in_threads"
        ):
            raise app_commands.BotMissingPermissions(["send_messages_in_threads"])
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
            kept = await self.engine.stories.steering.set_standing_note(*asking)
            done = "Noted, until `/ooc text:clear standing:True`." if kept else "No note stands."
        elif is_question(text):
            await self.engine.reply.narrator.answer(*asking)
            done = "The narrator has answered. The characters heard none of it."
        else:
            await self.engine.stories.steering.direct(*asking)
            done = "Directed."
        await respond(interaction, done)

    @app_commands.command(description="Get another take of the latest reply")
    @app_commands.describe(hint="What to do differently, for this take only")
    async def retry(self, interaction: discord.Interaction, hint: str = "") -> None:
        await interaction.response.defer(ephemeral=True)
        await self.engine.stories.steering.retry(actor_of(interaction), here(interaction), hint)
        await respond(interaction, "Another take is coming.")

    @app_commands.command(name="continue", description="Let the scene go on without a post")
    async def carry_on(self, interaction: discord.Interaction) -> None:
        await interaction.response.defer(ephemeral=True)
        await self.engine.stories.steering.carry_on(actor_of(interaction), here(interaction))
        await respond(interaction, "The scene goes on.")

    @app_commands.command(description="Take back the last post and its replies, or the last action")
    async def undo(self, interaction: discord.Interaction) -> None:
        await interaction.response.defer(ephemeral=True)
        await self.engine.stories.rewinding.undo(actor_of(interaction), here(interaction))
        await respond(interaction, "Undone.")

    @app_commands.command(description="Bring back what was just undone")
    async def redo(self, interaction: discord.Interaction) -> None:
        await interaction.response.defer(ephemeral=True)
        await self.engine.stories.rewinding.redo(actor_of(interaction), here(interaction))
        await respond(interaction, "Redone.")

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
