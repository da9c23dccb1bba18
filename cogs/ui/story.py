"""The buttons that stand in a story's thread."""

import discord
from discord import ui

from bot.domain.timelines import Call, Timeline
from bot.domain.turns import Kind
from bot.engine.surface import Said
from cogs.ui.context import actor_of, engine_of, here
from cogs.ui.views_buttons import action, row


@action("try-again")
async def try_again(
    interaction: discord.Interaction, head_id: int, retake: int, unprompted: int, *speakers: int
) -> None:
    await interaction.response.defer()
    call = Call(retake=bool(retake), unprompted=bool(unprompted), speakers=speakers)
    await engine_of(interaction).steering.try_again(
        actor_of(interaction), here(interaction), head_id, call
    )
    await interaction.delete_original_response()


@action("retake")
async def retake(interaction: discord.Interaction, reply_id: int) -> None:
    await interaction.response.defer()
    await engine_of(interaction).steering.retry(
        actor_of(interaction), here(interaction), "", reply_id
    )


@action("take")
async def take(interaction: discord.Interaction, reply_id: int, step: int) -> None:
    await interaction.response.defer()
    await engine_of(interaction).rewinding.step_take(
        actor_of(interaction), here(interaction), step, reply_id
    )


@action("continue")
async def carry_on(interaction: discord.Interaction, reply_id: int) -> None:
    await interaction.response.defer()
    await engine_of(interaction).steering.carry_on(
        actor_of(interaction), here(interaction), reply_id
    )


@action("undo")
async def undo(interaction: discord.Interaction, reply_id: int) -> None:
    await interaction.response.defer()
    await engine_of(interaction).rewinding.undo(actor_of(interaction), here(interaction), reply_id)


def after_failure(timeline: Timeline, call: Call) -> ui.View:
    asked = (timeline.head_id, int(call.retake), int(call.unprompted), *call.speakers[:3])
    return row(try_again.button(*asked, label="Try again", style=discord.ButtonStyle.primary))


def under_reply(said: Said) -> ui.View | None:
    reply = said.turn.id
    if said.turn.kind is not Kind.REPLY:
        return None
    stepping = [
        take.button(reply, -1, label="Previous", disabled=said.take == 1),
        take.button(
            reply, 1, label=f"Next ({said.take}/{said.takes})", disabled=said.take == said.takes
        ),
    ]
    return row(
        *(stepping if said.takes > 1 else ()),
        retake.button(reply, label="Another take"),
        carry_on.button(reply, label="Continue"),
        undo.button(reply, label="Undo"),
    )
