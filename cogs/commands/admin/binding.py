import discord
from discord import app_commands

from bot.domain.timelines import Binding
from bot.errors import Refusal
from cogs.commands.admin.group import admin
from cogs.ui import autocomplete
from cogs.ui.context import actor_of, engine_of, here, place_of
from cogs.ui.text import plain, respond


@admin.command(description="Have a character live in this channel, for everyone")
@app_commands.describe(character="Who", answers="What it answers; when addressed, if left out")
@app_commands.autocomplete(character=autocomplete.characters)
async def bind(
    interaction: discord.Interaction, character: str, answers: Binding = "when addressed"
) -> None:
    channel, actor = interaction.channel, actor_of(interaction)
    if not isinstance(channel, discord.TextChannel):
        raise Refusal("Use this in the text channel itself. Threads get stories through /play.")
    await interaction.response.defer(ephemeral=True)
    entry = await engine_of(interaction).catalogue.find(actor.realm, "character", character)
    await engine_of(interaction).bindings.bind(
        actor, place_of(channel), channel.name, entry, answers
    )
    what = {
        "everything": "every message here, and all of them are stored",
        "when addressed": "whoever speaks to them by name, replies to them or mentions me. "
        "Other messages are not stored",
    }
    await respond(interaction, f"{plain(entry.name)} now answers {what[answers]}.")


@admin.command(description="Have this channel's character leave it")
async def unbind(interaction: discord.Interaction) -> None:
    await interaction.response.defer(ephemeral=True)
    await engine_of(interaction).bindings.unbind(actor_of(interaction), here(interaction))
    await respond(interaction, "Unbound. Whoever bound it has the story in /story list.")
