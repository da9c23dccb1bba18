import discord
from discord import app_commands
from discord.ext import commands

from bot.app import Engine
from bot.domain.names import matching
from bot.errors import NotFound
from cogs.support import completions
from cogs.support.catalogue.browser import Browser, common_tags, tags_of
from cogs.support.client import Greenroom
from cogs.support.completions import Choices
from cogs.support.context import actor_of, engine_of
from cogs.support.text import choices


async def _tags(interaction: discord.Interaction, typed: str) -> Choices:
    entries = await engine_of(interaction).catalogue.search(
        actor_of(interaction).realm, "character"
    )
    return choices(matching(common_tags(entries), typed, str)[:25])


class Characters(commands.Cog):
    def __init__(self, engine: Engine) -> None:
        self.catalogue = engine.catalogue

    @app_commands.command(description="Browse the characters, and pick one to play with")
    @app_commands.describe(query="Words from a name, a tagline or a tag", tag="Only with this tag")
    @app_commands.autocomplete(query=completions.characters, tag=_tags)
    async def characters(
        self, interaction: discord.Interaction, query: str = "", tag: str = ""
    ) -> None:
        await interaction.response.defer(ephemeral=True)
        entries = await self.catalogue.search(actor_of(interaction).realm, "character", query)
        tag = tag.strip().lower()
        if not any(not tag or tag in tags_of(entry) for entry in entries):
            raise NotFound(
                "No character matches that. Use /characters alone to see them all."
                if query or tag
                else "There are no characters here. An admin can add one with /character install."
            )
        await Browser(interaction.user.id, entries, tag).show(interaction)


async def setup(bot: Greenroom) -> None:
    await bot.add_cog(Characters(bot.engine))
