import discord
from discord import ui

from bot.domain.catalogue import Entry
from cogs.ui.context import actor_of, engine_of
from cogs.ui.story_starting import start_story
from cogs.ui.views_buttons import action, row


async def play_entry(interaction: discord.Interaction, entry_id: int) -> None:
    await interaction.response.defer(ephemeral=True, thinking=True)
    engine, actor = engine_of(interaction), actor_of(interaction)
    entry = await engine.catalogue.get(actor.realm, entry_id)
    await start_story(interaction, await engine.openings.plan(actor, entry))


_play = action("play-character")(play_entry)


def play_row(entry: Entry) -> ui.View:
    return row(_play.button(entry.id, label="Play", style=discord.ButtonStyle.success))
