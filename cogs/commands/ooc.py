"""/ooc and /notes: directions, questions for the narrator, and standing notes."""

from collections.abc import Sequence

import discord
from discord import app_commands
from discord.ext import commands

from bot.app import Engine
from bot.domain.names import matching
from bot.engine.reply.narrator import Taken
from bot.engine.stories.standing_notes import NO_NOTES, numbered
from bot.errors import Refusal
from cogs.base_client import BaseClient
from cogs.ui.autocomplete import Choices
from cogs.ui.context import actor_of, engine_of, here
from cogs.ui.permissions import require_thread_posting
from cogs.ui.text import choices, plain, respond
from cogs.ui.views import show_pages

_DONE = {
    Taken(): "That reads as table talk, so the story is as it was.",
    Taken(answered=True): "The narrator has answered. The characters heard none of it.",
    Taken(directed=True): "Directed.",
    Taken(answered=True, directed=True): "The narrator has answered, and the story follows it too.",
}


async def _show(interaction: discord.Interaction, notes: Sequence[str]) -> None:
    if notes:
        lines = numbered([plain(note) for note in notes])
        how = "\nEvery reply follows these. `/notes remove` takes one away."
        await show_pages(interaction, "Standing notes", [*lines, how])
    else:
        await respond(interaction, f"{NO_NOTES} Add one with `/ooc standing:True`.")


async def _notes(interaction: discord.Interaction, typed: str) -> Choices:
    standing = engine_of(interaction).stories.standing_notes
    try:
        notes = await standing.in_force(actor_of(interaction), here(interaction))
    except Refusal:
        return []
    return choices(matching(numbered(notes), typed, str))


class OocCommands(commands.Cog):
    def __init__(self, engine: Engine) -> None:
        self.engine = engine

    async def interaction_check(self, interaction: discord.Interaction, /) -> bool:
        require_thread_posting(interaction)
        return True

    @app_commands.command(description="Direct the story, or ask the narrator, out of character")
    @app_commands.describe(
        text="Such as “skip to the morning” or “where are we?”",
        standing="Add it to the notes that every reply follows. The text “clear” removes them all",
    )
    async def ooc(
        self, interaction: discord.Interaction, text: str, standing: bool = False
    ) -> None:
        await interaction.response.defer(ephemeral=True)
        asking = (actor_of(interaction), here(interaction), text)
        if standing:
            kept = await self.engine.stories.standing_notes.add(*asking)
            await _show(interaction, kept)
            return
        await respond(interaction, _DONE[await self.engine.reply.narrator.take(*asking)])


class NoteCommands(commands.GroupCog, name="notes", description="This story's standing notes"):
    def __init__(self, engine: Engine) -> None:
        self.notes = engine.stories.standing_notes

    @app_commands.command(
        name="list", description="See the standing notes that every reply follows"
    )
    async def list_(self, interaction: discord.Interaction) -> None:
        await _show(
            interaction, await self.notes.in_force(actor_of(interaction), here(interaction))
        )

    @app_commands.command(description="Remove a standing note, and keep the others")
    @app_commands.describe(note="Which one: its number, some of its words, or “all”")
    @app_commands.autocomplete(note=_notes)
    async def remove(self, interaction: discord.Interaction, note: str) -> None:
        require_thread_posting(interaction)
        await interaction.response.defer(ephemeral=True)
        left = await self.notes.remove(actor_of(interaction), here(interaction), note)
        await _show(interaction, left)


async def setup(bot: BaseClient) -> None:
    await bot.add_cog(OocCommands(bot.engine))
    await bot.add_cog(NoteCommands(bot.engine))
