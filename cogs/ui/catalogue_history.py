import discord

from bot.domain.catalogue import EntryKind
from bot.engine.authoring.publishing_rights import Author
from cogs.ui.catalogue_wording import announcement, history_lines
from cogs.ui.context import engine_of
from cogs.ui.text import plain, respond
from cogs.ui.views import show_pages


async def show_versions(
    interaction: discord.Interaction,
    author: Author,
    kind: EntryKind,
    name: str,
    restore: int | None,
) -> None:
    await interaction.response.defer(ephemeral=True)
    curator = engine_of(interaction).curator
    if restore is not None:
        await respond(interaction, announcement(await curator.restore(author, kind, name, restore)))
        return
    entry, changes = await curator.history(author, kind, name)
    lines = history_lines(entry, changes, author.command if kind == "character" else "/world")
    await show_pages(interaction, f"Versions of {plain(entry.name)}", lines)
