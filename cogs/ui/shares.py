"""How a request to share a character looks to admins, its lasting buttons, and its outcome."""

import io
import logging
from contextlib import suppress
from typing import Any

import aiohttp
import discord
from discord import ButtonStyle, ui

from bot.domain.realms import Realm
from bot.domain.safety.ratings import rating_of
from bot.engine.authoring.whole_card import WholeCard
from bot.errors import DeliveryError, Outage
from bot.store.share_requests import ShareRequest
from cogs.base_client import BaseClient
from cogs.outbound.channels import find_place
from cogs.ui.catalogue import size_of
from cogs.ui.context import actor_of, client_of, engine_of
from cogs.ui.files import picture_file
from cogs.ui.text import NO_MENTIONS, clip, plain, plain_within, respond
from cogs.ui.views import action, row

log = logging.getLogger(__name__)

# With the rest, these stay within an embed's 6,000 characters.
QUOTED = 1000
LINKS_LISTED = 8
LINK_LENGTH = 100
TEXT_BYTES = 6_000_000  # of the card's file, so that all fits in one upload

_OUTCOMES = {
    "waiting": "Waiting for an admin",
    "approved": "Approved by <@{}>",
    "declined": "Declined by <@{}>",
    "withdrawn": "Withdrawn, or replaced by a later request",
}


def status_line(request: ShareRequest) -> str:
    outcome = _OUTCOMES[request.outcome].format(request.decided_by)
    return f"**Character to share** · from <@{request.user_id}> <t:{int(request.at)}:R> · {outcome}"


def card_in_view(whole: WholeCard) -> tuple[discord.Embed, list[discord.File]]:
    card = whole.card
    embed = discord.Embed(
        title=plain_within(card.name, 256), description=plain_within(card.tagline, 300) or None
    )
    links = [f"`{clip(each, LINK_LENGTH).replace('`', '')}`" for each in whole.links[:LINKS_LISTED]]
    if more := len(whole.links) - len(links):
        links.append(f"And {more:,} more, in the file.")
    fields = {
        "Speaks as": plain_within(card.nickname, 100),
        "Description": plain_within(card.description, QUOTED),
        "Personality": plain_within(card.personality, QUOTED // 2),
        "First scene": plain_within("".join(card.greetings[:1]), QUOTED),
        "Tags": plain_within(", ".join(card.tags), 300),
        "Links": "\n".join(links) or "None.",
        "Size": size_of(card),
    }
    for name, value in fields.items():
        if value.strip():
            embed.add_field(name=name, value=value, inline=False)
    text = whole.text.encode(errors="replace")
    holds = "every word of the card" if len(text) <= TEXT_BYTES else "only the start of this card"
    embed.set_footer(text=f"card.txt has {holds}.")
    files = [discord.File(io.BytesIO(text[:TEXT_BYTES]), "card.txt")]
    if whole.portrait:
        files.append(picture_file(whole.portrait))
        embed.set_thumbnail(url=files[-1].uri)
    if whole.pictures:
        files.append(discord.File(io.BytesIO(whole.pictures), "other-pictures.jpg"))
        embed.set_image(url=files[-1].uri)
    return embed, files


def _buttons(request: ShareRequest) -> ui.View:
    return row(
        decide.button(request.id, 1, label="Approve", style=ButtonStyle.success),
        decide.button(request.id, 0, label="Decline", style=ButtonStyle.danger),
    )


async def post_request(client: BaseClient, request: ShareRequest, channel_id: int) -> None:
    """Where the whole card cannot be shown, an admin opens it privately before deciding."""
    review = client.engine.authoring.share_review
    whole, status = await review.card(request), status_line(request)
    try:
        place = await find_place(client, channel_id)
        fit_to_show = rating_of(whole.card.tags) != "adult" or (place.home and place.home.is_nsfw())
        if fit_to_show and place.permissions.attach_files and place.permissions.embed_links:
            embed, files = card_in_view(whole)
            view = _buttons(request)
            sent = await client.sender.notify(
                channel_id, status, embed=embed, files=files, view=view
            )
        else:
            view = row(open_request.button(request.id, label="Open"))
            sent = await client.sender.notify(channel_id, status, view=view)
    except DeliveryError as error:  # it waits in /admin shares
        log.warning("Channel %d did not take a request to share. %s", channel_id, error)
    else:
        await review.posted(request, channel_id, sent.id)


async def clear_settled(client: BaseClient, realm: Realm) -> None:
    """A settled request's post keeps its outcome, and no copy of the card."""
    review = client.engine.authoring.share_review
    for request in await review.posts_to_clear(realm):
        try:
            place = await find_place(client, request.posted_channel_id or 0)
            with place.explaining():
                message = place.channel.get_partial_message(request.posted_message_id or 0)
                await message.edit(**_settled(request))
        except Outage:
            continue  # it is tried again with the next
        except DeliveryError as error:
            log.info("Request %d was left as posted. %s", request.id, error)
        await review.cleared(request)


def _settled(request: ShareRequest) -> dict[str, Any]:
    return {
        "content": status_line(request),
        "embed": None,
        "attachments": [],
        "view": None,
        "allowed_mentions": NO_MENTIONS,
    }


@action("share-open")
async def open_request(interaction: discord.Interaction, request_id: int) -> None:
    await interaction.response.defer(ephemeral=True, thinking=True)
    review = engine_of(interaction).authoring.share_review
    request = await review.get(actor_of(interaction), request_id)
    if request.outcome != "waiting":
        await respond(interaction, status_line(request))
        return
    embed, files = card_in_view(await review.card(request))
    await interaction.edit_original_response(
        content=status_line(request),
        embed=embed,
        attachments=files,
        view=_buttons(request),
        allowed_mentions=NO_MENTIONS,
    )


@action("share")
async def decide(interaction: discord.Interaction, request_id: int, approve: int) -> None:
    await interaction.response.defer()
    client, actor = client_of(interaction), actor_of(interaction)
    review = client.engine.authoring.share_review
    decided = await review.decide(actor, request_id, approve=bool(approve))
    await interaction.edit_original_response(**_settled(decided.request))
    await clear_settled(client, actor.realm)
    if not decided.name:
        await respond(interaction, "That request was already settled, so nothing was changed.")
        return
    name = f"**{plain(decided.name)}**"
    server = plain(interaction.guild.name if interaction.guild else "") or "the server"
    if approve:
        outcome = f"Approved: anyone here can play this version of {name}."
        news = f"An admin of {server} has approved {name}. Anyone there can now play that version."
    else:
        outcome = f"Declined: this version of {name} stays private."
        news = (
            f"An admin of {server} has declined to share {name}. "
            "You can still play the character yourself."
        )
    if not await _tell_maker(client, decided.request.user_id, news):
        outcome += " I could not DM its maker, who will see this in /mycharacter list."
    await respond(interaction, outcome)


async def _tell_maker(client: BaseClient, user_id: int, news: str) -> bool:
    with suppress(discord.HTTPException, aiohttp.ClientError, OSError):
        channel = await client.create_dm(discord.Object(user_id))
        await channel.send(news, allowed_mentions=NO_MENTIONS, suppress_embeds=True)
        return True
    return False


async def show_waiting(interaction: discord.Interaction) -> None:
    """Defer the interaction first."""
    waiting = await engine_of(interaction).authoring.share_review.waiting(actor_of(interaction))
    if not waiting:
        await respond(interaction, "No characters are waiting. /admin audit shows those settled.")
        return
    lines, buttons = [], []
    for number, (request, name) in enumerate(waiting, 1):
        since = f"from <@{request.user_id}> <t:{int(request.at)}:R>"
        lines.append(f"**{number}.** {plain_within(name, 80)}, {since}")
        buttons.append(open_request.button(request.id, label=str(number)))
    embed = discord.Embed(
        title=f"Characters waiting to be shared: {len(waiting)}", description="\n".join(lines)
    ).set_footer(text="Oldest first. Open one by its number, to read the card and decide.")
    await respond(interaction, embed=embed, view=row(*buttons))
