import discord
from discord import app_commands

from bot.domain.timelines import (
    Actions,
    Joining,
    Length,
    Mode,
    OwnRating,
    Pace,
    PointOfView,
    Switch,
    Turns,
)
from cogs.commands.story.group import story
from cogs.ui.context import actor_of, engine_of, here
from cogs.ui.text import clip, plain, respond
from cogs.ui.views_credits import agrees_to_pay


@story.command(description="See or change how this story is told")
@app_commands.describe(
    mode="Precise stays close to the card; creative takes more risks",
    length="How long replies are",
    pace="How quickly relationships move",
    point_of_view="How replies are narrated",
    language="The language of replies, or “auto” to follow yours",
    rating="A lower rating than is allowed here, or “auto” for the highest",
    joining="Who may join: nobody, those you approve, or anyone",
    turns="When characters answer",
    wait_seconds="The longest wait for all players to post",
    read_aloud="Whether every reply comes with a recording in the character's voice",
    actions="Whether a character who speaks aloud skips actions or narrates them",
)
async def settings(
    interaction: discord.Interaction,
    mode: Mode | None = None,
    length: Length | None = None,
    pace: Pace | None = None,
    point_of_view: PointOfView | None = None,
    language: app_commands.Range[str, 1, 40] | None = None,
    rating: OwnRating | None = None,
    joining: Joining | None = None,
    turns: Turns | None = None,
    wait_seconds: app_commands.Range[int, 1, 86_400] | None = None,
    read_aloud: Switch | None = None,
    actions: Actions | None = None,
) -> None:
    given = {
        "mode": mode,
        "length": length,
        "pace": pace,
        "point_of_view": point_of_view,
        "language": language,
        "rating": rating,
        "joining": joining,
        "turns": turns,
        "wait_seconds": wait_seconds,
        "read_aloud": read_aloud,
        "actions": actions,
    }
    changes = {name: value for name, value in given.items() if value is not None}
    await interaction.response.defer(ephemeral=True)
    engine, actor = engine_of(interaction), actor_of(interaction)
    if read_aloud == "on":
        price = await engine.read_aloud.offer(actor, here(interaction))
        if not await agrees_to_pay(interaction, "setting, for each reply read aloud,", price):
            return
        await engine.read_aloud.agree(actor, here(interaction), price)
    now = await engine.stories.adjust(actor, here(interaction), changes)
    in_force = await engine.ratings.of_story(await engine.stories.here(actor, here(interaction)))
    shown = now.described() | {"Rating in force": clip(in_force.described, 900)}
    lines = [f"**{name}:** {plain(value)}" for name, value in shown.items()]
    await respond(interaction, "\n".join(["Saved."] * bool(changes) + lines))
