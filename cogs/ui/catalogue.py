"""The install commands' progress and results."""

import time
from contextlib import suppress

import discord

from bot.domain.cards import in_words
from bot.domain.cards_card import Card
from bot.domain.cards_voices import voice_of
from bot.domain.catalogue import EntryKind
from bot.engine.authoring.install import Installed
from bot.engine.authoring.publishing_rights import Author
from bot.errors import Refusal
from cogs.ui.catalogue_files import downloaded, picture_file
from cogs.ui.catalogue_playing import play_row
from cogs.ui.catalogue_wording import announcement, counted, shown, size_of
from cogs.ui.context import engine_of
from cogs.ui.text import respond
from cogs.ui.views import show_pages

PROGRESS_SECONDS = 2


async def install(
    interaction: discord.Interaction, author: Author, kind: EntryKind, file: discord.Attachment
) -> None:
    await interaction.response.defer(ephemeral=True)
    installer = engine_of(interaction).installer
    await installer.check(author)
    async with downloaded(file) as data:
        if total := await installer.count_bundle(data):
            await _install_many(interaction, author, data, total)
        else:
            await _show(interaction, await installer.install(author, kind, data, file.filename))


async def _show(interaction: discord.Interaction, installed: Installed) -> None:
    definition = installed.definition
    embed = discord.Embed(
        title=shown(definition.name, 256), description=shown(definition.tagline, 300) or None
    )
    view = None
    if isinstance(definition, Card):
        view = play_row(installed.published.entry)
        if definition.creator:
            embed.set_footer(text=f"By {definition.creator[:100]}")
        if definition.creator_notes.strip():
            notes = shown(definition.creator_notes.strip(), 1024)
            embed.add_field(name="Creator's notes", value=notes, inline=False)
        voice = shown(in_words(voice_of(definition)), 1024)
        embed.add_field(name="Voice", value=voice, inline=False)
    embed.add_field(name="Size", value=size_of(definition), inline=False)
    if installed.warnings:
        warnings = "\n".join(f"• {warning}" for warning in installed.warnings)
        embed.add_field(name="Ignored or changed", value=shown(warnings, 1024), inline=False)
    file = picture_file(installed.picture) if installed.picture else None
    embed.set_thumbnail(url=file.uri if file else None)
    text = announcement(installed.published, "Installed")
    await respond(interaction, text, embed=embed, view=view, file=file)


async def _install_many(
    interaction: discord.Interaction, author: Author, data: bytes, total: int
) -> None:
    done: list[str] = []
    failed: list[str] = []

    async def say(text: str) -> float:
        with suppress(discord.HTTPException):  # the install goes on without its progress line
            await interaction.edit_original_response(content=text)
        return time.monotonic()

    said = await say(f"Installing {counted(total, 'file')}…")
    async for name, outcome in engine_of(interaction).installer.install_bundle(author, data):
        if isinstance(outcome, Refusal):
            failed.append(f"❌ {shown(name, 100)}: {shown(str(outcome), 300)}")
        else:
            done.append(f"✅ {shown(name, 100)}: {_result(outcome)}")
        if time.monotonic() - said > PROGRESS_SECONDS:
            said = await say(f"Installing: {len(done) + len(failed):,} of {total:,} files read…")
    await say(f"Installed {len(done):,} of {counted(total, 'file')}.")
    await show_pages(interaction, "Each file", [*failed, *done])


def _result(installed: Installed) -> str:
    published = installed.published
    state = {
        "new": f"a new {published.entry.kind}",
        "updated": f"now on version {published.number}",
        "unchanged": "already installed",
    }[published.outcome]
    warnings = f"\n-# {shown(' '.join(installed.warnings), 300)}" if installed.warnings else ""
    return f"**{shown(published.entry.name, 160)}**, {state}{warnings}"
