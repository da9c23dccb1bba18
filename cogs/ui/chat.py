"""The offer to make a story a chat, which stands under the answer that begins it."""

import discord
from discord import ui

from bot.domain.timelines import Timeline
from bot.errors import Refusal
from cogs.ui.context import actor_of, engine_of, here
from cogs.ui.text import respond
from cogs.ui.views import action, row

OFFER = "\n-# Rather text than play a scene? A chat has short messages, typing and reactions."
NOW_A_CHAT = (
    "This is now a chat, so write as you would to anyone. /retry and /undo change a reply, "
    "and /story settings style brings the scene back."
)


def chat_offer(timeline: Timeline, view: ui.View | None = None) -> tuple[str, ui.View | None]:
    """A line to end the answer with, and its buttons. Whoever has chosen a style is not asked."""
    settings = timeline.settings
    if settings.is_chat:
        return f"\n-# This is a chat. {_more_to_set(timeline)}".rstrip(), view
    if settings.style != "as written" or not (timeline.binding or timeline.realm.startswith("dm:")):
        return "", view
    return OFFER, (view or row()).add_item(_make_chat.button(timeline.id, label="Make it a chat"))


def _more_to_set(timeline: Timeline) -> str:
    hints = []
    if not timeline.settings.timezone:
        whose = "this channel's" if timeline.binding else "your"
        hints += [f"For the character to know {whose} time of day, use /story settings timezone."]
    if timeline.settings.writes_first == "off":
        hints += ["/story settings writes_first lets it get in touch, and send reminders."]
    return " ".join(hints)


@action("chat")
async def _make_chat(interaction: discord.Interaction, timeline_id: int) -> None:
    await interaction.response.defer(ephemeral=True, thinking=True)
    manager, actor = engine_of(interaction).stories.manager, actor_of(interaction)
    timeline = await manager.owned(actor, here(interaction))
    if timeline.id != timeline_id:
        raise Refusal("Another story is here now. /story settings style makes that one a chat.")
    # One press says nothing of their next story, which may be a scene again.
    await manager.adjust(actor, here(interaction), {"style": "chat"}, lasts=False)
    await respond(interaction, f"{NOW_A_CHAT} {_more_to_set(timeline)}".strip())
