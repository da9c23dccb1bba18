"""Making a report: the form, and posting it for the moderators."""

import logging

import discord

from bot.domain.reports import MAX_REASON, Shown
from bot.engine.authoring.fields import Field
from bot.engine.moderation.reports import Filed
from bot.errors import DeliveryError
from cogs.base_client import BaseClient
from cogs.ui.context import actor_of, client_of
from cogs.ui.forms import Form
from cogs.ui.reports import decision_buttons, report_embed, status_line
from cogs.ui.text import plain, respond

log = logging.getLogger(__name__)

REPORT_WAITS = "It waits for this server's admins in /admin reports. If it is urgent, tell one."


async def ask_for_report(
    interaction: discord.Interaction,
    shown: Shown,
    author_id: int | None = None,
    seen: str | None = None,
    *,
    whisper_id: int | None = None,
) -> None:
    client, actor = client_of(interaction), actor_of(interaction)
    reporting = client.engine.moderation.reporting
    if not reporting.has_readers(actor):
        await respond(
            interaction,
            f"Nothing was sent, as DMs have no moderators. {_how_to_reach_operator(client)}",
        )
        return
    await reporting.check(actor, shown.message_id, whisper_id)

    async def send(interaction: discord.Interaction, values: dict[str, str]) -> None:
        await interaction.response.defer(ephemeral=True, thinking=True)
        filed = await reporting.file(actor, shown, author_id, values["reason"], whisper_id)
        await respond(interaction, await _post_report(client, filed, seen))

    readers = "The moderators see" if interaction.guild_id else "Whoever runs me sees"
    hint = f"{readers} your name, this message and a few turns before it."
    field = Field("reason", "Reason", long=True, max_length=MAX_REASON, hint=hint)
    await Form("Report this message", [field], send).open(interaction)


async def _post_report(client: BaseClient, filed: Filed, seen: str | None) -> str:
    """Returns what happened, for the reporter."""
    made = filed.case.report
    if filed.channel_id is None:
        return f"Your report is saved, but no channel is set for reports. {REPORT_WAITS}"
    try:
        posted = await client.sender.notify(
            filed.channel_id,
            status_line(made),
            embed=report_embed(filed.case, seen),
            view=decision_buttons(made),
        )
    except DeliveryError as error:
        log.warning("Channel %d did not take a report. %s", filed.channel_id, error)
        then = _how_to_reach_operator(client) if made.from_dm else REPORT_WAITS
        return f"Your report is saved, but I could not post it in the channel for reports. {then}"
    await client.engine.moderation.reporting.posted(made, filed.channel_id, posted.id)
    return f"Sent to {'whoever runs me' if made.from_dm else 'the moderators'}. Thank you."


def _how_to_reach_operator(client: BaseClient) -> str:
    if contact := client.settings.operator_contact:
        return f"Write to whoever runs me: {plain(contact)}"
    if (application := client.application) is None:
        return "Write to whoever runs me."
    owner = application.team.name if application.team else application.owner.name
    return f"Write to whoever runs me: {plain(owner)}, on Discord."
