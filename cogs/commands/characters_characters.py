import discord
from discord import app_commands
from discord.ext import commands

from bot.domain.budgets_metering import Payer, paid_by
from bot.domain.names import matching
from bot.errors import NotFound
from cogs.client import Greenroom
from cogs.commands.characters import Browser, common_tags, tags_of
from cogs.ui import autocomplete
from cogs.ui.autocomplete import Choices
from cogs.ui.context import actor_of, engine_of
from cogs.ui.text import choices


async def _tags(interaction: discord.Interaction, typed: str) -> Choices:
    entries = await autocomplete.offered_characters(interaction)
    return choices(matching(common_tags(entries), typed, str)[:25])


class Characters(commands.Cog):
    @app_commands.command(description="Browse the characters, and pick one to play with")
    @app_commands.describe(
        query="A name, a tag, or the kind of character that you want", tag="Only with this tag"
    )
    @app_commands.autocomplete(query=autocomplete.characters, tag=_tags)
    async def characters(
        self, interaction: discord.Interaction, query: str = "", tag: str = ""
    ) -> None:
        await interaction.response.defer(ephemeral=True)
        engine, actor = engine_of(interaction), actor_of(interaction)
        await engine.blocking.admit(actor)
        offered = await autocomplete.offered_characters(interaction)
        with paid_by(Payer(actor.realm, actor.user_id)):
            entries = (await engine.finder.find(offered, query)).entries
        tag = tag.strip().lower()
        if not any(not tag or tag in tags_of(entry) for entry in entries):
            raise NotFound(
                "No character matches that. Use /characters alone to see them all."
                if query or tag
                else "There are no characters here. An admin can add one with /character install."
            )
        await Browser(interaction.user.id, entries, tag).show(interaction)


async def setup(bot: Greenroom) -> None:
    await bot.add_cog(Characters())
