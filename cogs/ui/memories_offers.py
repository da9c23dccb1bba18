"""Keep all and Review. Whoever presses them reaches their own memories and no one else's."""

import discord
from discord import ui

from bot.domain.memories import Offer, counted
from cogs.ui.context import actor_of, engine_of
from cogs.ui.memories import start_review
from cogs.ui.text import plain, respond
from cogs.ui.views import show_pages
from cogs.ui.views_buttons import action, row


@action("keep-memories")
async def keep_all(interaction: discord.Interaction, character_id: int) -> None:
    await interaction.response.defer(ephemeral=True, thinking=True)
    album, actor = engine_of(interaction).album, actor_of(interaction)
    kept = await album.keep(actor, [each.id for each in await album.waiting(actor, character_id)])
    if not kept:
        await respond(interaction, "No memories of yours are waiting. /memory list has the rest.")
        return
    lines = [*(f"- {plain(each.text)}" for each in kept), "-# /memory forget takes one back."]
    await show_pages(interaction, f"Kept {counted(len(kept))}", lines)


@action("review-memories")
async def review(interaction: discord.Interaction, character_id: int) -> None:
    await start_review(interaction, character_id)


def buttons(character_id: int) -> ui.View:
    return row(
        keep_all.button(character_id, label="Keep all"), review.button(character_id, label="Review")
    )


def in_thread(offer: Offer) -> tuple[str, ui.View | None]:
    text = f"-# 💭 {plain(offer.text)}"
    return text, buttons(offer.character_id) if offer.chapter else None


async def on_play(
    interaction: discord.Interaction, character_id: int
) -> tuple[str, ui.View | None]:
    """What to add to the answer to /play."""
    waiting = await engine_of(interaction).album.waiting(actor_of(interaction), character_id)
    if not waiting:
        return "", None
    text = f"\n-# 💭 From earlier stories, {counted(len(waiting))} can come along if you agree."
    return text, buttons(character_id)
