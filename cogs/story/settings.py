import discord
from discord import app_commands

from bot.domain.timelines import Joining, Length, Mode, Pace, PointOfView, Turns
from cogs.story.group import story
from cogs.support.context import actor_of, engine_of, here
from cogs.support.text import plain, respond


@story.command(description="See or change how this story is told")
@app_commands.describe(
    mode="Precise stays close to the card; creative takes more risks",
    length="How long replies are",
    pace="How quickly relationships move",
    point_of_view="How replies are narrated",
    language="The language of replies, or “auto” to follow yours",
    joining="Who may join: nobody, those you approve, or anyone",
    turns="When characters answer",
    wait_seconds="The longest wait for all players to post",
)
async def settings(
    interaction: discord.Interaction,
    mode: Mode | None = None,
    length: Length | None = None,
    pace: Pace | None = None,
    point_of_view: PointOfView | None = None,
    language: app_commands.Range[str, 1, 40] | None = None,
    joining: Joining | None = None,
    turns: Turns | None = None,
    wait_seconds: app_commands.Range[int, 1, 86_400] | None = None,
) -> None:
    given = {
        "mode": mode,
        "length": length,
        "pace": pace,
        "point_of_view": point_of_view,
        "language": language,
        "joining": joining,
        "turns": turns,
        "wait_seconds": wait_seconds,
    }
    changes = {name: value for name, value in given.items() if value is not None}
    now = await engine_of(interaction).stories.adjust(
        actor_of(interaction), here(interaction), changes
    )
    lines = [f"**{name}:** {plain(value)}" for name, value in now.described().items()]
    await respond(interaction, "\n".join(["Saved."] * bool(changes) + lines))
