import discord
from discord import app_commands

from bot.domain.names import matching
from bot.domain.state_edits import FIELDS, MAX_VALUE
from cogs.commands.story.group import story
from cogs.commands.story.status import cast_names
from cogs.ui.autocomplete import Choices
from cogs.ui.context import actor_of, engine_of, here
from cogs.ui.text import choices, clip, plain, respond


async def _fields(_: discord.Interaction, typed: str) -> Choices:
    return choices(matching(FIELDS, typed, str))


@story.command(name="set", description="Correct the place, the time, a relationship and more")
@app_commands.describe(
    field="What to correct",
    value="The new value. For a list: “a; b” replaces it, “+ a” adds, “- a” removes, “none” clears",
    character="Whose feelings, in a scene with several characters",
)
@app_commands.autocomplete(field=_fields, character=cast_names)
async def set_field(
    interaction: discord.Interaction,
    field: str,
    value: app_commands.Range[str, 1, MAX_VALUE],
    character: str | None = None,
) -> None:
    await interaction.response.defer(ephemeral=True)
    now = await engine_of(interaction).status.set(
        actor_of(interaction), here(interaction), field, value, character
    )
    await respond(interaction, f"{clip(plain(now), 1900)}\n-# /undo takes it back.")
