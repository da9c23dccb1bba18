"""A message's menu, under Apps: branch, rewind, edit and report. Remember this is in memory.py."""

import discord
from discord import app_commands

from bot.domain.message_splitting import split_message
from bot.domain.reports import Shown
from bot.domain.turns import MAX_POST, describe
from bot.engine.authoring.fields import Field
from bot.errors import Refusal
from cogs.base_client import BaseClient
from cogs.ui.context import actor_of, client_of, engine_of, here
from cogs.ui.forms import BOX, Form
from cogs.ui.reporting import ask_for_report
from cogs.ui.story_buttons import open_branch
from cogs.ui.text import plain, respond


@app_commands.context_menu(name="Branch from here")
async def branch(interaction: discord.Interaction, message: discord.Message) -> None:
    await interaction.response.defer(ephemeral=True)
    checkpoints = engine_of(interaction).stories.checkpoints
    turn = await checkpoints.turn_at(actor_of(interaction), here(interaction), message.id)
    await open_branch(interaction, turn, f"from turn {turn.depth}")


@app_commands.context_menu(name="Rewind to here")
async def rewind(interaction: discord.Interaction, message: discord.Message) -> None:
    await interaction.response.defer(ephemeral=True)
    engine, actor, place_id = engine_of(interaction), actor_of(interaction), here(interaction)
    turn = await engine.stories.checkpoints.turn_at(actor, place_id, message.id)
    saved = await engine.stories.rewinding.restore(actor, place_id, turn, describe(turn))
    await respond(
        interaction, f"Rewound. To change your mind, /checkpoint restore “{plain(saved)}”."
    )


@app_commands.context_menu(name="Edit reply")
async def edit_reply(interaction: discord.Interaction, message: discord.Message) -> None:
    edits, place_id = engine_of(interaction).stories.edits, here(interaction)
    turn = await edits.editable_reply(actor_of(interaction), place_id, message.id)

    async def save(interaction: discord.Interaction, values: dict[str, str]) -> None:
        await interaction.response.defer(ephemeral=True, thinking=True)
        await edits.edit_reply(
            actor_of(interaction), place_id, message.id, "\n\n".join(values.values())
        )
        await respond(interaction, "Edited. The story now knows it your way.")

    first, *rest = split_message(turn.text, BOX) if len(turn.text) > BOX else [turn.text]
    fields = [Field("1", "Reply", first, long=True, required=True)]
    fields += [Field(str(n), f"Part {n}", part, long=True) for n, part in enumerate(rest, 2)]
    if len(turn.text) > MAX_POST:
        raise Refusal(f"A reply of over {MAX_POST:,} characters cannot be edited. Try /retry.")
    await Form("Edit reply", fields, save).open(interaction)


@app_commands.context_menu(name="Report")
async def report(interaction: discord.Interaction, message: discord.Message) -> None:
    author_id = None if message.author.bot or message.webhook_id else message.author.id
    shown = _reported_message(client_of(interaction), message)
    await ask_for_report(interaction, shown, author_id, _words_as_seen(message))


def _reported_message(client: BaseClient, message: discord.Message) -> Shown:
    by_our_webhook = bool(message.webhook_id) and message.application_id == client.application_id
    # An answer to a command looks like a webhook's message, but is deleted as the bot's own.
    webhook_id = message.webhook_id if by_our_webhook and not message.interaction_metadata else None
    ours = by_our_webhook or message.author == client.user
    return Shown(message.channel.id, message.id, ours, webhook_id)


def _words_as_seen(message: discord.Message) -> str:
    """Where the bot has no webhook, a character's words stand in an embed."""
    parts = [message.content, *(embed.description for embed in message.embeds)]
    parts += [f"(File: {each.filename})" for each in message.attachments]
    return "\n".join(filter(None, parts))


async def setup(bot: BaseClient) -> None:
    for menu in (branch, rewind, edit_reply, report):
        bot.tree.add_command(menu)
