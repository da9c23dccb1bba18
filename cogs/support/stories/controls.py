"""The buttons that stand in a story's thread."""

import discord
from discord import ui

from bot.domain.timelines import Call, Timeline
from bot.engine.stage import Said
from cogs.support.buttons import action, row
from cogs.support.context import actor_of, engine_of, here


@action("try-again")
async def try_again(interaction: discord.Interaction, head_id: int, retake: int) -> None:
    await interaction.response.defer()
    call = Call(retake=bool(retake))
    await engine_of(interaction).steering.try_again(
        actor_of(interaction), here(interaction), head_id, call
    )
    await interaction.delete_original_response()


def after_failure(timeline: Timeline, call: Call) -> ui.View:
    style = discord.ButtonStyle.primary
    return row(try_again.button(timeline.head_id, int(call.retake), label="Try again", style=style))


def under_reply(said: Said) -> ui.View | None:
    return None
