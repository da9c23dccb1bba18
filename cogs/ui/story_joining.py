"""The buttons by which a newcomer comes to the table."""

import discord
from discord import ui

from bot.engine.stories.players import Joining
from cogs.ui.context import actor_of, engine_of, here
from cogs.ui.story_starting import first_play_notice
from cogs.ui.text import plain, respond
from cogs.ui.views_buttons import action, row

SEATED = (
    "You are in. Write here to play; /persona use changes who you are, and /story leave leaves."
)


async def ask_to_join(interaction: discord.Interaction) -> None:
    await interaction.response.defer(ephemeral=True, thinking=True)
    actor = actor_of(interaction)
    outcome, timeline = await engine_of(interaction).seating.join(actor, here(interaction))
    notice = await first_play_notice(interaction)
    if outcome is Joining.SEATED:
        await respond(interaction, SEATED + notice)
        return
    await respond(
        interaction,
        f"The story's owner has been asked. Until then, your posts are not in it.{notice}",
    )
    buttons = row(
        decide.button(actor.user_id, 1, label="Approve", style=discord.ButtonStyle.success),
        decide.button(actor.user_id, 0, label="Decline"),
    )
    question = f"{plain(actor.name)} would like to join this story."
    await call_on(interaction, timeline.owner_id, question, buttons)


async def call_on(interaction: discord.Interaction, user_id: int, text: str, view: ui.View) -> None:
    """The one kind of message that pings, since it waits on that person. Answer privately first."""
    only_them = discord.AllowedMentions(
        everyone=False, roles=False, users=[discord.Object(user_id)]
    )
    await interaction.followup.send(f"<@{user_id}> {text}", view=view, allowed_mentions=only_them)


@action("join")
async def join(interaction: discord.Interaction) -> None:
    await ask_to_join(interaction)


@action("admit")
async def decide(interaction: discord.Interaction, user_id: int, admit: int) -> None:
    await interaction.response.defer()
    await engine_of(interaction).seating.decide(
        actor_of(interaction), here(interaction), user_id, admit=bool(admit)
    )
    outcome = (
        "has a seat at the table." if admit else "is welcome to watch, but not to join this one."
    )
    await interaction.edit_original_response(content=f"-# <@{user_id}> {outcome}", view=None)


def join_button() -> ui.View:
    return row(join.button(label="Join", style=discord.ButtonStyle.primary))
