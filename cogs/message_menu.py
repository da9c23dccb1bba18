"""What a right-click or a long press on a story's message offers, under Apps."""

import discord
from discord import app_commands

from bot.domain.rewinding import describe
from cogs.support.client import Greenroom
from cogs.support.context import actor_of, engine_of, here
from cogs.support.stories.branching import open_branch
from cogs.support.text import plain, respond
from cogs.support.views import Field, Form


@app_commands.context_menu(name="Branch from here")
async def branch(interaction: discord.Interaction, message: discord.Message) -> None:
    await interaction.response.defer(ephemeral=True)
    checkpoints = engine_of(interaction).checkpoints
    turn = await checkpoints.turn_at(actor_of(interaction), here(interaction), message.id)
    await open_branch(interaction, turn, f"from turn {turn.depth}")


@app_commands.context_menu(name="Rewind to here")
async def rewind(interaction: discord.Interaction, message: discord.Message) -> None:
    await interaction.response.defer(ephemeral=True)
    engine, actor, place_id = engine_of(interaction), actor_of(interaction), here(interaction)
    turn = await engine.checkpoints.turn_at(actor, place_id, message.id)
    saved = await engine.rewinding.restore(actor, place_id, turn, describe(turn))
    await respond(
        interaction, f"Rewound. To change your mind, /checkpoint restore “{plain(saved)}”."
    )


@app_commands.context_menu(name="Edit reply")
async def edit_reply(interaction: discord.Interaction, message: discord.Message) -> None:
    corrections, place_id = engine_of(interaction).corrections, here(interaction)
    turn = await corrections.editable_reply(actor_of(interaction), place_id, message.id)

    async def save(interaction: discord.Interaction, values: dict[str, str]) -> None:
        await interaction.response.defer(ephemeral=True, thinking=True)
        await corrections.edit_reply(actor_of(interaction), place_id, message.id, values["text"])
        await respond(interaction, "Edited. The story now knows it your way.")

    field = Field("text", "Reply", turn.text, long=True, required=True)
    await interaction.response.send_modal(Form("Edit reply", [field], save))


async def setup(bot: Greenroom) -> None:
    for menu in (branch, rewind, edit_reply):
        bot.tree.add_command(menu)
