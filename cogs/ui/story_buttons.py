"""The buttons that stand in a story's thread, and the starting of a branch."""

import discord
from discord import ui

from bot.domain.timelines import PendingReply, Timeline
from bot.domain.turns import Kind, Turn
from bot.engine.stories.players import JoinOutcome
from bot.engine.surface import ShownTurn
from cogs.ui import memories
from cogs.ui.context import actor_of, client_of, engine_of, here
from cogs.ui.text import clip, plain, respond
from cogs.ui.threads import new_place
from cogs.ui.views import action, row

SEATED = (
    "You are in. Write here to play; /persona use changes who you are, and /story leave leaves."
)
RECAP_LINES = 8


# The buttons under a reply, or under a failure to reply.


@action("try-again")
async def try_again(
    interaction: discord.Interaction, head_id: int, retake: int, unprompted: int, *speakers: int
) -> None:
    await interaction.response.defer()
    pending = PendingReply(retake=bool(retake), unprompted=bool(unprompted), speakers=speakers)
    await engine_of(interaction).stories.steering.try_again(
        actor_of(interaction), here(interaction), head_id, pending
    )
    await interaction.delete_original_response()


@action("retake")
async def retake(interaction: discord.Interaction, reply_id: int) -> None:
    await interaction.response.defer()
    await engine_of(interaction).stories.steering.retry(
        actor_of(interaction), here(interaction), "", reply_id
    )


@action("take")
async def take(interaction: discord.Interaction, reply_id: int, step: int) -> None:
    await interaction.response.defer()
    await engine_of(interaction).stories.rewinding.step_take(
        actor_of(interaction), here(interaction), step, reply_id
    )


@action("continue")
async def carry_on(interaction: discord.Interaction, reply_id: int) -> None:
    await interaction.response.defer()
    await engine_of(interaction).stories.steering.carry_on(
        actor_of(interaction), here(interaction), reply_id
    )


@action("undo")
async def undo(interaction: discord.Interaction, reply_id: int) -> None:
    await interaction.response.defer()
    rewinding = engine_of(interaction).stories.rewinding
    if notice := await rewinding.undo(actor_of(interaction), here(interaction), reply_id):
        await respond(interaction, notice)


@action("stop-writing-first")
async def stop_writing_first(interaction: discord.Interaction) -> None:
    await interaction.response.defer(ephemeral=True, thinking=True)
    stopping = engine_of(interaction).writing_first.stopping
    await respond(interaction, await stopping.stop(actor_of(interaction), here(interaction)))


@action("greeting")
async def swap_greeting(interaction: discord.Interaction, shown: int) -> None:
    await interaction.response.defer()
    await engine_of(interaction).stories.first_scenes.swap(
        actor_of(interaction), here(interaction), shown
    )


def after_failure(timeline: Timeline, pending: PendingReply) -> ui.View:
    asked = (timeline.head_id, int(pending.retake), int(pending.unprompted), *pending.speakers[:3])
    return row(try_again.button(*asked, label="Try again", style=discord.ButtonStyle.primary))


def under_reply(shown: ShownTurn) -> ui.View | None:
    reply_id = shown.turn.id
    if shown.greeting:
        number, count = shown.greeting
        return row(swap_greeting.button(number, label=f"Another greeting ({number + 1}/{count})"))
    stop = [stop_writing_first.button(label="Stop writing first")] if shown.turn.reason else []
    # A chat has no others, until there are takes to step through.
    if shown.turn.kind is not Kind.REPLY or (shown.texted and shown.takes == 1):
        return row(*stop) if stop else None
    stepping = [
        take.button(reply_id, -1, label="Previous", disabled=shown.take == 1),
        take.button(
            reply_id,
            1,
            label=f"Next ({shown.take}/{shown.takes})",
            disabled=shown.take == shown.takes,
        ),
    ]
    return row(
        *(stepping if shown.takes > 1 else ()),
        retake.button(reply_id, label="Another take"),
        carry_on.button(reply_id, label="Continue"),
        undo.button(reply_id, label="Undo"),
        *stop,
    )


# Joining a story.


async def ask_to_join(interaction: discord.Interaction) -> None:
    await interaction.response.defer(ephemeral=True, thinking=True)
    actor = actor_of(interaction)
    outcome, timeline = await engine_of(interaction).stories.players.join(actor, here(interaction))
    notice = await first_play_notice(interaction)
    if outcome is JoinOutcome.SEATED:
        offer, view = await memories.scope_at(interaction, here(interaction))
        await respond(interaction, SEATED + notice + offer, view=view)
        return
    await respond(
        interaction,
        f"The story's owner has been asked. Until then, your posts are not in it.{notice}",
    )
    buttons = row(
        admit_or_decline.button(
            actor.user_id, 1, label="Approve", style=discord.ButtonStyle.success
        ),
        admit_or_decline.button(actor.user_id, 0, label="Decline"),
    )
    question = f"{plain(actor.name)} would like to join this story."
    await ping(interaction, timeline.owner_id, question, buttons)


async def ping(interaction: discord.Interaction, user_id: int, text: str, view: ui.View) -> None:
    """The one kind of message that pings, since it waits on that person. Answer privately first."""
    only_them = discord.AllowedMentions(
        everyone=False, roles=False, users=[discord.Object(user_id)]
    )
    await interaction.followup.send(f"<@{user_id}> {text}", view=view, allowed_mentions=only_them)


@action("join")
async def join(interaction: discord.Interaction) -> None:
    await ask_to_join(interaction)


@action("admit")
async def admit_or_decline(interaction: discord.Interaction, user_id: int, admit: int) -> None:
    await interaction.response.defer()
    await engine_of(interaction).stories.players.decide(
        actor_of(interaction), here(interaction), user_id, admit=bool(admit)
    )
    outcome = (
        "has a seat at the table." if admit else "is welcome to watch, but not to join this one."
    )
    await interaction.edit_original_response(content=f"-# <@{user_id}> {outcome}", view=None)


def join_button() -> ui.View:
    return row(join.button(label="Join", style=discord.ButtonStyle.primary))


# Starting a branch.


async def first_play_notice(interaction: discord.Interaction) -> str:
    """To end a private answer with. It is blank after the first time."""
    notice = await engine_of(interaction).safety.wellbeing.welcome(interaction.user.id)
    return notice and f"\n-# {notice}"


async def open_branch(interaction: discord.Interaction, turn: Turn, name: str) -> None:
    """Opens a new thread at that turn, with a recap and a link back. Defer first."""
    client, actor, place_id = client_of(interaction), actor_of(interaction), here(interaction)
    engine = client.engine
    source, title = await engine.stories.checkpoints.plan_branch(actor, place_id, name)
    private = source.place is None or source.place.private
    async with new_place(interaction, title, private=private) as place:
        branch = await engine.stories.checkpoints.branch(actor, place_id, turn, title)
        in_place = place.id == place_id
        origin = (
            "The story that was here is in /story list." if in_place else f"From <#{place_id}>."
        )
        recap = [
            plain(clip(line, 400))
            for line in (await engine.state.recaps.for_thread(branch))[-RECAP_LINES:]
        ]
        embed = discord.Embed(
            title=clip(f"A branch: {plain(title)}", 256),
            description=clip("\n".join([origin, "", "**The story so far**", *recap]), 4000),
        )
        try:
            await client.sender.notify(place.id, embed=embed)
        finally:
            await engine.stories.manager.resume(actor, branch.id, place)
    where = "here" if in_place else f"in <#{place.id}>"
    offer, view = await memories.scope_at(interaction, place.id)
    text = f"The branch goes on {where}. The original is as you left it."
    await respond(interaction, text + offer if view else text, view=view)
