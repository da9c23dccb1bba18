import discord

from cogs.commands.story.group import story
from cogs.ui.context import actor_of, engine_of, here
from cogs.ui.text import plain
from cogs.ui.views import show_pages


@story.command(description="Read the story so far")
async def recap(interaction: discord.Interaction) -> None:
    await interaction.response.defer(ephemeral=True)
    engine = engine_of(interaction)
    timeline = await engine.stories.here(actor_of(interaction), here(interaction))
    lines = await engine.recaps.for_player(timeline, interaction.user.id)
    lines = lines or ["Nothing has happened here yet."]
    await show_pages(interaction, "The story so far", [f"- {plain(line)}" for line in lines])
