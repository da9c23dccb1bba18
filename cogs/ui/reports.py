"""The lasting buttons under a report."""

import logging
from contextlib import suppress

import discord
from discord import ButtonStyle, ui

from bot.domain.reports import Decision, Report, Shown
from bot.errors import DeliveryError
from cogs.client import Greenroom
from cogs.outbound.channels_failures import PlaceGone
from cogs.outbound.channels_places import find_place
from cogs.outbound.channels_values import Posted
from cogs.ui import reports_wording as wording
from cogs.ui.context import actor_of, client_of, engine_of, here
from cogs.ui.text import MESSAGE_LIMIT, NO_MENTIONS, clip, respond
from cogs.ui.views_buttons import action, row

log = logging.getLogger(__name__)

# Discord stores a decision's place in this table, so add to its end.
_LABELS = {
    Decision.DISMISS: "Dismiss",
    Decision.REMOVE: "Remove",
    Decision.BLOCK: "Block the user",
    Decision.RETIRE: "Retire the character",
}
_OUTCOMES = {
    Decision.DISMISS: "Dismissed.",
    Decision.REMOVE: "Removed. The message is gone, and its words are in no story.",
    Decision.BLOCK: "Blocked from playing in this server. /admin unblock lifts that.",
    Decision.RETIRE: "Retired: nobody can begin a story with that character. "
    "Stories under way go on.",
}
RESUMED = "A moderator has looked, and this story can go on."
LEFT = (
    "Its words are in no story now, but I could not delete the message. Delete it by hand: {}\n"
    "To delete what others write I need Manage Messages there, and in a DM I never can."
)


def buttons(report: Report) -> ui.View | None:
    offered = [
        decide.button(
            report.id,
            number,
            label=label,
            style=ButtonStyle.secondary if decision is Decision.DISMISS else ButtonStyle.danger,
        )
        for number, (decision, label) in enumerate(_LABELS.items())
        if decision in report.choices
    ]
    return row(*offered) if offered else None


@action("report-open")
async def open_report(interaction: discord.Interaction, report_id: int) -> None:
    await interaction.response.defer(ephemeral=True, thinking=True)
    deciding = engine_of(interaction).deciding
    case = await deciding.read(actor_of(interaction), here(interaction), report_id)
    status, view = wording.status(case.report), buttons(case.report)
    await respond(interaction, status, embed=wording.card(case), view=view)


@action("report")
async def decide(interaction: discord.Interaction, report_id: int, number: int) -> None:
    await interaction.response.defer()
    client, decision = client_of(interaction), list(_LABELS)[number]
    settled = await client.engine.deciding.decide(
        actor_of(interaction), here(interaction), report_id, decision
    )
    report = settled.report
    outcome = _OUTCOMES[decision] if settled.changed else "That was already settled."
    if left := [each for each in settled.to_delete if not await _delete(client, each)]:
        report = await client.engine.deciding.could_not_delete(report)
        outcome = LEFT.format(" ".join(wording.where(report, each) for each in left[:5]))
    if pressed := interaction.message:
        await interaction.edit_original_response(
            content=_restated(pressed, report), view=buttons(report), allowed_mentions=NO_MENTIONS
        )
    if report.posted and not (pressed and pressed.id == report.posted.message_id):
        await _update_posted(client, report, report.posted)
    for timeline in settled.resumed:
        with suppress(DeliveryError):
            await client.engine.stage.tell(timeline, RESUMED, aloud=True)
    await respond(interaction, outcome + (" The story can go on." if settled.resumed else ""))


def _restated(message: discord.Message, report: Report) -> str:
    """Without Embed Links, the report itself stands under the first line."""
    rest = message.content.partition("\n")[2]
    return clip(f"{wording.status(report)}\n{rest}".strip(), MESSAGE_LIMIT)


async def _update_posted(client: Greenroom, report: Report, posted: Shown) -> None:
    try:
        place = await find_place(client, posted.place_id)
        place.require("read_message_history")
        with place.explaining():
            message = await place.channel.fetch_message(posted.message_id)
            await message.edit(
                content=_restated(message, report),
                view=buttons(report),
                allowed_mentions=NO_MENTIONS,
            )
    except DeliveryError as error:  # its next press brings it up to date
        log.info("Report %d was left as posted. %s", report.id, error)


async def _delete(client: Greenroom, shown: Shown) -> bool:
    if not shown.ours:
        try:
            place = await find_place(client, shown.place_id)
        except DeliveryError as error:
            return isinstance(error, PlaceGone)
        if place.home is None or not place.permissions.manage_messages:
            return False
    return await client.courier.remove(shown.place_id, Posted(shown.message_id, shown.webhook_id))
