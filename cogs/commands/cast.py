"""/cast: the characters in a scene."""

import discord
from discord import app_commands
from discord.ext import commands

from bot.app import Engine
from bot.domain.names import matching
from bot.domain.setups import NARRATOR
from cogs.base_client import BaseClient
from cogs.ui import autocomplete
from cogs.ui.autocomplete import Choices
from cogs.ui.context import actor_of, here
from cogs.ui.text import CHOICE_COUNT, choices, plain, respond


async def _castable(interaction: discord.Interaction, typed: str) -> Choices:
    found = choices(matching([NARRATOR], typed, str)) + await autocomplete.characters(
        interaction, typed
    )
    return found[:CHOICE_COUNT]


class CastCommands(commands.GroupCog, name="cast", description="The characters in this scene"):
    def __init__(self, engine: Engine) -> None:
        self.cast = engine.stories.cast

    @app_commands.command(description="Bring another character, or a narrator, into the scene")
    @app_commands.describe(character="Who")
    @app_commands.autocomplete(character=_castable)
    async def add(self, interaction: discord.Interaction, character: str) -> None:
        await interaction.response.defer(ephemeral=True)
        added = await self.cast.add(actor_of(interaction), here(interaction), character)
        await respond(interaction, f"Speak to {plain(added.name)} by name, or use /cast speak.")

    @app_commands.command(description="Have a character leave the scene")
    @app_commands.describe(character="Who")
    @app_commands.autocomplete(character=autocomplete.in_scene)
    async def remove(self, interaction: discord.Interaction, character: str) -> None:
        await interaction.response.defer(ephemeral=True)
        gone = await self.cast.remove(actor_of(interaction), here(interaction), character)
        await respond(
            interaction, f"{plain(gone.name)} will remember this much, if you add them again."
        )

    @app_commands.command(description="Give a character the next word")
    @app_commands.describe(character="Who")
    @app_commands.autocomplete(character=autocomplete.in_scene)
    async def speak(self, interaction: discord.Interaction, character: str) -> None:
        await interaction.response.defer(ephemeral=True)
        speaker = await self.cast.speak(actor_of(interaction), here(interaction), character)
        await respond(interaction, f"{plain(speaker.name)} is next.")

    @app_commands.command(name="list", description="See who is in the scene")
    async def list_(self, interaction: discord.Interaction) -> None:
        scene = await self.cast.scene(actor_of(interaction), here(interaction))
        cast, players = (
            ", ".join(each.name for each in side) for side in (scene.cast, scene.players)
        )
        await respond(interaction, f"**Characters:** {plain(cast)}\n**Players:** {plain(players)}")


async def setup(bot: BaseClient) -> None:
    await bot.add_cog(CastCommands(bot.engine))
