"""How a report looks to moderators, the lasting buttons under it, and posting it for them."""

import asyncio
import logging
from contextlib import suppress

import discord
from discord import ButtonStyle, ui

from bot.domain.reports import Decision, Report, Shown
from bot.domain.turns import Kind, Turn
from bot.engine.moderation.reports import ReportCase
from bot.errors import DeliveryError
from cogs.base_client import BaseClient
from cogs.outbound.channels import find_place
from cogs.outbound.refusals import PlaceGone
from cogs.outbound.requests import SentMessage
from cogs.ui import shares
from cogs.ui.context import actor_of, client_of, engine_of, here
from cogs.ui.text import MESSAGE_LIMIT, NO_MENTIONS, clip, plain, respond
from cogs.ui.views import action, row

log = logging.getLogger(__name__)

# With the reason and the headings, these stay within an embed's 6,000 characters.
MESSAGE_LENGTH = 2400
CONTEXT_LENGTH = 450

NOT_STORED = "These words are in no story, so I do not keep them. Follow the link above."
_DONE = {
    Decision.DISMISS: "Dismissed",
    Decision.REMOVE: "Removed",
    Decision.BLOCK: "User blocked",
    Decision.RETIRE: "Character retired",
}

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
    "Stories under way go on, unless it is a member's private character.",
}
RESUMED = "A moderator has looked, and this story can go on."
NOT_DELETED = (
    "Its words are in no story now, but I could not delete the message. Delete it by hand: {}\n"
    "To delete what others write I need Manage Messages there, and in a DM I never can."
)


def location_of(report: Report, shown: Shown | None = None) -> str:
    if report.from_dm:
        return "a DM"
    server_id, shown = report.realm.partition(":")[2], shown or report.shown
    if not shown.message_id:
        return f"<#{shown.place_id}>" if shown.place_id else "a closed story"
    return f"https://discord.com/channels/{server_id}/{shown.place_id}/{shown.message_id}"


def reporter_of(report: Report) -> str:
    return "an automatic check" if report.automatic else f"<@{report.user_id}>"


def status_line(report: Report) -> str:
    """Always one line."""
    done = [
        f"{_DONE[each.decision]} by <@{each.user_id}> <t:{int(each.at)}:R>"
        for each in report.rulings
    ]
    if report.undeleted:
        done.append("I could not delete the message, so that is to be done by hand")
    return "**Report** · " + (" · ".join(done) or "Waiting for a moderator")


def report_embed(case: ReportCase, seen: str | None = None) -> discord.Embed:
    """`seen` is the message as its reporter saw it, which is known only while they report it."""
    report, turn = case.report, case.turn
    if seen is not None and not (turn and (turn.is_private or _is_piece(seen, turn))):
        words = plain(seen) or "(No text.)"
    else:
        words = (_turn_text(turn) or "(Since deleted.)") if turn else NOT_STORED
    about = [f"Reported by {reporter_of(report)} <t:{int(report.at)}:R>, in {location_of(report)}"]
    if report.character_id and turn:
        about.append(f"Spoken by {clip(plain(turn.speaker), 100)}")
    if report.maker_id:
        about.append(f"A character made by <@{report.maker_id}>")
    if report.accused_id:
        about.append(f"{'Prompted' if _is_prompted(case) else 'Written'} by <@{report.accused_id}>")
    quoted = clip(words, MESSAGE_LENGTH)
    embed = discord.Embed(description="\n".join([*about, f">>> {quoted}"]))
    if report.reason:
        embed.add_field(name="Reason", value=clip(plain(report.reason), 1000), inline=False)
    for back, each in zip(range(len(case.before), 0, -1), case.before, strict=True):
        who = f" (<@{each.author_id}>)" if each.author_id else ""
        line = f"**{clip(plain(each.speaker), 40)}**{who}: {clip(_turn_text(each), CONTEXT_LENGTH)}"
        embed.add_field(name=f"{back} before", value=line, inline=False)
    return embed


def _is_piece(seen: str, turn: Turn) -> bool:
    """Of a reply that can be quoted whole, as in a chat."""
    fits = turn.by_character and len(plain(turn.text)) <= MESSAGE_LENGTH
    return fits and bool(seen) and seen.rpartition("\n")[2] in turn.text


def _turn_text(turn: Turn) -> str:
    direction = f"(Direction: {turn.direction})" if turn.direction else ""
    whispered = "(Whispered) " if turn.is_private and turn.text else ""
    return plain(f"{whispered}{turn.text} {direction}".strip())


def _is_prompted(case: ReportCase) -> bool:
    if case.turn and case.turn.is_private:
        return case.turn.kind is Kind.PRIVATE_REPLY
    return case.report.shown.ours


def decision_buttons(report: Report) -> ui.View | None:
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
    card = [show_card.button(report.id, label="Read the card")] * bool(report.maker_id)
    return row(*offered, *card) if offered else None


@action("report-card")
async def show_card(interaction: discord.Interaction, report_id: int) -> None:
    await interaction.response.defer(ephemeral=True, thinking=True)
    review = engine_of(interaction).moderation.review
    whole = await review.card(actor_of(interaction), here(interaction), report_id)
    embed, files = shares.card_in_view(whole)
    await interaction.edit_original_response(embed=embed, attachments=files)


@action("report-open")
async def open_report(interaction: discord.Interaction, report_id: int) -> None:
    await interaction.response.defer(ephemeral=True, thinking=True)
    review = engine_of(interaction).moderation.review
    case = await review.read(actor_of(interaction), here(interaction), report_id)
    status, view = status_line(case.report), decision_buttons(case.report)
    await respond(interaction, status, embed=report_embed(case), view=view)


@action("report")
async def decide(interaction: discord.Interaction, report_id: int, number: int) -> None:
    await interaction.response.defer()
    client, decision = client_of(interaction), list(_LABELS)[number]
    settled = await client.engine.moderation.review.decide(
        actor_of(interaction), here(interaction), report_id, decision
    )
    report = settled.report
    outcome = _OUTCOMES[decision] if settled.changed else "That was already settled."
    if left := [each for each in settled.to_delete if not await _delete(client, each)]:
        report = await client.engine.moderation.review.could_not_delete(report)
        outcome = NOT_DELETED.format(" ".join(location_of(report, each) for each in left[:5]))
    if pressed := interaction.message:
        await interaction.edit_original_response(
            content=_restated(pressed, report),
            view=decision_buttons(report),
            allowed_mentions=NO_MENTIONS,
        )
    if report.posted and not (pressed and pressed.id == report.posted.message_id):
        await _update_posted(client, report, report.posted)
    await shares.clear_settled(client, report.realm)
    for timeline in settled.resumed:
        with suppress(DeliveryError):
            await client.engine.surface.tell(timeline, RESUMED, aloud=True)
    await respond(interaction, outcome + (" The story can go on." if settled.resumed else ""))


def _restated(message: discord.Message, report: Report) -> str:
    """Without Embed Links, the report itself stands under the first line."""
    rest = message.content.partition("\n")[2]
    return clip(f"{status_line(report)}\n{rest}".strip(), MESSAGE_LIMIT)


async def _update_posted(client: BaseClient, report: Report, posted: Shown) -> None:
    try:
        place = await find_place(client, posted.place_id)
        place.require("read_message_history")
        with place.explaining():
            message = await place.channel.fetch_message(posted.message_id)
            await message.edit(
                content=_restated(message, report),
                view=decision_buttons(report),
                allowed_mentions=NO_MENTIONS,
            )
    except DeliveryError as error:  # its next press brings it up to date
        log.info("Report %d was left as posted. %s", report.id, error)


async def _delete(client: BaseClient, shown: Shown) -> bool:
    if not shown.ours:
        try:
            place = await find_place(client, shown.place_id)
        except DeliveryError as error:
            return isinstance(error, PlaceGone)
        if place.home is None or not place.permissions.manage_messages:
            return False
    return await client.sender.remove(
        shown.place_id, SentMessage(shown.message_id, shown.webhook_id)
    )


class ReportPoster:
    """Puts the reports that labels have made before the moderators."""

    def __init__(self, bot: BaseClient) -> None:
        self._bot = bot
        self._posting = asyncio.Lock()

    async def post_waiting(self) -> None:
        """One that cannot be posted waits in /admin reports, and is tried again with the next."""
        if not self._bot.is_ready():
            return
        engine = self._bot.engine
        async with self._posting:
            for channel_id, case in await engine.moderation.reporting.unposted(engine.owns):
                try:
                    posted = await self._bot.sender.notify(
                        channel_id,
                        status_line(case.report),
                        embed=report_embed(case),
                        view=decision_buttons(case.report),
                    )
                except DeliveryError as error:
                    log.warning("Channel %d did not take a report. %s", channel_id, error)
                else:
                    await engine.moderation.reporting.posted(case.report, channel_id, posted.id)
