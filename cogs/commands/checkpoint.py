"""/checkpoint: saving a moment, going back to it and branching from it."""

import discord
from discord import app_commands
from discord.ext import commands

from bot.app import Engine
from bot.domain.names import matching
from bot.errors import Refusal
from cogs.base_client import BaseClient
from cogs.ui.autocomplete import Choices
from cogs.ui.context import actor_of, engine_of, here
from cogs.ui.story_buttons import open_branch
from cogs.ui.text import choices, plain, respond
from cogs.ui.views import confirm, show_pages


async def _names(interaction: discord.Interaction, typed: str) -> Choices:
    try:
        saved = await engine_of(interaction).stories.checkpoints.all(
            actor_of(interaction), here(interaction)
        )
    except Refusal:
        return []
    return choices(matching((each.name for each in saved), typed, str))


class CheckpointCommands(
    commands.GroupCog, name="checkpoint", description="Save, restore and branch"
):
    def __init__(self, engine: Engine) -> None:
        self.checkpoints = engine.stories.checkpoints
        self.rewinding = engine.stories.rewinding

    @app_commands.command(description="Save this moment, with everything the story knows")
    @app_commands.describe(name="What to call it")
    async def save(self, interaction: discord.Interaction, name: str) -> None:
        await interaction.response.defer(ephemeral=True)
        name = await self.checkpoints.save(actor_of(interaction), here(interaction), name)
        await respond(interaction, f"Saved “{plain(name)}”. Restore it or branch from it any time.")

    @app_commands.command(name="list", description="See this story's checkpoints")
    async def list_(self, interaction: discord.Interaction) -> None:
        lines = [
            f"**{plain(each.name)}** · turn {each.depth} · <t:{int(each.saved_at)}:R>"
            + (" · automatic" if each.saved_by is None else "")
            for each in await self.checkpoints.all(actor_of(interaction), here(interaction))
        ]
        await show_pages(interaction, "Checkpoints", lines or ["None yet. Try /checkpoint save."])

    @app_commands.command(description="Go back to a checkpoint; the present is saved first")
    @app_commands.describe(name="Which one")
    @app_commands.autocomplete(name=_names)
    async def restore(self, interaction: discord.Interaction, name: str) -> None:
        await interaction.response.defer(ephemeral=True)
        actor, place_id = actor_of(interaction), here(interaction)
        checkpoint, turn = await self.checkpoints.find(actor, place_id, name)
        saved = await self.rewinding.restore(actor, place_id, turn, f"“{checkpoint.name}”")
        await respond(interaction, f"Restored. To change your mind, restore “{plain(saved)}”.")

    @app_commands.command(description="Play on from a checkpoint in a new thread")
    @app_commands.describe(name="Which one")
    @app_commands.autocomplete(name=_names)
    async def branch(self, interaction: discord.Interaction, name: str) -> None:
        await interaction.response.defer(ephemeral=True)
        checkpoint, turn = await self.checkpoints.find(
            actor_of(interaction), here(interaction), name
        )
        await open_branch(interaction, turn, checkpoint.name)

    @app_commands.command(description="Delete a checkpoint; the story itself stays")
    @app_commands.describe(name="Which one")
    @app_commands.autocomplete(name=_names)
    async def delete(self, interaction: discord.Interaction, name: str) -> None:
        actor, place_id = actor_of(interaction), here(interaction)
        checkpoint = await self.checkpoints.deletable(actor, place_id, name)
        shown = f"“{plain(checkpoint.name)}”"
        if await confirm(interaction, f"Delete the checkpoint {shown}?", "Delete"):
            await self.checkpoints.delete(actor, place_id, checkpoint.name)
            await interaction.edit_original_response(content=f"Deleted {shown}.")


async def setup(bot: BaseClient) -> None:
    await bot.add_cog(CheckpointCommands(bot.engine))
