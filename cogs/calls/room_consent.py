"""The buttons by which a person agrees to be heard in calls, or stops."""

import discord
from discord import ui

from cogs.ui.context import actor_of, engine_of
from cogs.ui.text import respond
from cogs.ui.views_buttons import action, row

TERMS = (
    "In a call, your speech is turned into text and becomes your posts in the story. "
    "The sound itself is never stored."
)
AGREED = (
    "You will be heard in calls of stories that you play in, until you choose Stop hearing me "
    "or `/voice consent`."
)
WITHDRAWN = "Your voice is no longer decoded in any call. You can still listen, and type."


def terms(sent_away: bool) -> str:
    return TERMS + (" This bot sends it to a transcription service." if sent_away else "")


@action("hear-me")
async def hear_me(interaction: discord.Interaction, agreed: int) -> None:
    await interaction.response.defer(ephemeral=True, thinking=True)
    await engine_of(interaction).calls.set_agreed(actor_of(interaction), bool(agreed))
    await respond(interaction, AGREED if agreed else WITHDRAWN)


def consent_buttons() -> ui.View:
    return row(
        hear_me.button(1, label="Hear me", style=discord.ButtonStyle.primary),
        hear_me.button(0, label="Stop hearing me"),
    )
