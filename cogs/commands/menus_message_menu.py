"""What a right-click or a long press on a story's message offers, under Apps."""

import discord
from discord import app_commands

from bot.domain.markup import split_message
from bot.domain.turns import MAX_POST
from bot.domain.turns_rewinding import describe
from bot.errors import Refusal
from cogs.client import Greenroom
from cogs.ui.context import actor_of, engine_of, here
from cogs.ui.story_branching import open_branch
from cogs.ui.text import plain, respond
from cogs.ui.views import Field, Form

BOX = 4000  # the characters that one box of a form holds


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
        await corrections.edit_reply(
            actor_of(interaction), place_id, message.id, "\n\n".join(values.values())
        )
        await respond(interaction, "Edited. The story now knows it your way.")

    first, *rest = split_message(turn.text, BOX) if len(turn.text) > BOX else [turn.text]
    fields = [Field("1", "Reply", first, long=True, required=True)]
    fields += [Field(str(n), f"Part {n}", part, long=True) for n, part in enumerate(rest, 2)]
    if len(turn.text) > MAX_POST:
        raise Refusal(f"A reply of over {MAX_POST:,} characters cannot be edited. Try /retry.")
    await Form("Edit reply", fields, save).open(interaction)


async def setup(bot: Greenroom) -> None:
    for menu in (branch, rewind, edit_reply):
        bot.tree.add_command(menu)
