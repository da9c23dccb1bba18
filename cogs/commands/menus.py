"""Report, in every message's menu."""

import logging

import discord
from discord import app_commands

from bot.domain.reports import MAX_REASON, Shown
from bot.engine.moderation.reports import Filed
from bot.errors import DeliveryError
from cogs.client import Greenroom
from cogs.ui import reports_wording as wording
from cogs.ui.context import actor_of, client_of
from cogs.ui.reports import buttons
from cogs.ui.text import plain, respond
from cogs.ui.views import Field, Form

log = logging.getLogger(__name__)

WAITS = "It waits for this server's admins in /admin reports. If it is urgent, tell one."


@app_commands.context_menu(name="Report")
async def report(interaction: discord.Interaction, message: discord.Message) -> None:
    client, actor = client_of(interaction), actor_of(interaction)
    reporting = client.engine.reporting
    if not reporting.has_readers(actor):
        await respond(interaction, f"Nothing was sent, as DMs have no moderators. {_ask(client)}")
        return
    await reporting.check(actor, message.id)

    async def send(interaction: discord.Interaction, values: dict[str, str]) -> None:
        await interaction.response.defer(ephemeral=True, thinking=True)
        author_id = None if message.author.bot or message.webhook_id else message.author.id
        filed = await reporting.file(actor, _shown(client, message), author_id, values["reason"])
        await respond(interaction, await _deliver(client, filed, _seen(message)))

    readers = "The moderators see" if interaction.guild_id else "Whoever runs me sees"
    hint = f"{readers} your name, this message and a few turns before it."
    field = Field("reason", "Reason", long=True, max_length=MAX_REASON, hint=hint)
    await Form("Report this message", [field], send).open(interaction)


async def _deliver(client: Greenroom, filed: Filed, seen: str) -> str:
    """Returns what happened, for the reporter."""
    made = filed.case.report
    if filed.channel_id is None:
        return f"Your report is saved, but no channel is set for reports. {WAITS}"
    try:
        posted = await client.courier.notify(
            filed.channel_id,
            wording.status(made),
            embed=wording.card(filed.case, seen),
            view=buttons(made),
        )
    except DeliveryError as error:
        log.warning("Channel %d did not take a report. %s", filed.channel_id, error)
        then = _ask(client) if made.from_dm else WAITS
        return f"Your report is saved, but I could not post it in the channel for reports. {then}"
    await client.engine.reporting.posted(made, filed.channel_id, posted.id)
    return f"Sent to {'whoever runs me' if made.from_dm else 'the moderators'}. Thank you."


def _ask(client: Greenroom) -> str:
    if contact := client.settings.operator_contact:
        return f"Write to whoever runs me: {plain(contact)}"
    if (application := client.application) is None:
        return "Write to whoever runs me."
    owner = application.team.name if application.team else application.owner.name
    return f"Write to whoever runs me: {plain(owner)}, on Discord."


def _shown(client: Greenroom, message: discord.Message) -> Shown:
    by_our_webhook = bool(message.webhook_id) and message.application_id == client.application_id
    # An answer to a command looks like a webhook's message, but is deleted as the bot's own.
    webhook_id = message.webhook_id if by_our_webhook and not message.interaction_metadata else None
    ours = by_our_webhook or message.author == client.user
    return Shown(message.channel.id, message.id, ours, webhook_id)


def _seen(message: discord.Message) -> str:
    """Where the bot has no webhook, a character's words stand in an embed."""
    parts = [message.content, *(embed.description for embed in message.embeds)]
    parts += [f"(File: {each.filename})" for each in message.attachments]
    return "\n".join(filter(None, parts))


async def setup(bot: Greenroom) -> None:
    bot.tree.add_command(report)
