"""/story export and /story import."""

import io
from typing import cast

import discord
from discord import app_commands

from bot.engine.transfer.export import Format
from bot.errors import Refusal
from bot.formats.stories.read import check_story_size
from cogs.commands.story.group import story
from cogs.commands.story.shelf import own_stories
from cogs.ui import autocomplete
from cogs.ui.context import actor_of, engine_of, here
from cogs.ui.text import plain, respond
from cogs.ui.threads import new_place

_FORMATS: dict[Format, str] = {
    "html": "HTML: a page to read",
    "markdown": "Markdown",
    "jsonl": "JSONL: a SillyTavern chat, with swipes",
    "json": "JSON: the whole tree, to import again",
}


@story.command(description="Get a story as a file, to read, keep or play elsewhere")
@app_commands.rename(which="story")
@app_commands.describe(format="HTML if left out", which="Which story; this one if left out")
@app_commands.choices(format=[app_commands.Choice(name=n, value=v) for v, n in _FORMATS.items()])
@app_commands.autocomplete(which=own_stories)
async def export(
    interaction: discord.Interaction, format: str = "html", which: str | None = None
) -> None:
    await interaction.response.defer(ephemeral=True)
    engine, actor = engine_of(interaction), actor_of(interaction)
    file = await engine.exports.export(
        actor,
        here(interaction),
        cast(Format, format),
        timeline_id=(await engine.stories.find(actor, which)).id if which else None,
        limit=interaction.filesize_limit,
    )
    attachment = discord.File(io.BytesIO(file.data), file.filename)
    await respond(interaction, f"Here is your story. {plain(file.note)}".strip(), file=attachment)


@story.command(name="import", description="Play on from a story file or a SillyTavern chat")
@app_commands.describe(
    file="Greenroom's JSON or SillyTavern's JSONL, zipped or not",
    character="Who plays its character; the one of the same name if left out",
    private="Open a private thread",
)
@app_commands.autocomplete(character=autocomplete.characters)
async def import_story(
    interaction: discord.Interaction,
    file: discord.Attachment,
    character: str | None = None,
    private: bool = False,
) -> None:
    check_story_size(file.size)
    await interaction.response.defer(ephemeral=True)
    engine, actor = engine_of(interaction), actor_of(interaction)
    entry = await engine.catalogue.find(actor.realm, "character", character) if character else None
    try:
        data = await file.read()
    except discord.HTTPException:
        raise Refusal("Discord did not hand over that file. Attach it again.") from None
    arrival = await engine.imports.read(actor, data, file.filename, entry)
    async with new_place(interaction, arrival.title, private=private) as place:
        await engine.imports.begin(actor, arrival, place)
    where = f"in <#{place.id}>" if interaction.guild_id else "here"
    await respond(interaction, f"{plain(arrival.report)}\nPlay on {where}.")
