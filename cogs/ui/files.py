"""Cards, lorebooks and pictures as attachments: downloading, installing and exporting them."""

import asyncio
import io
import re
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext, suppress

import aiohttp
import discord
from discord import ui

from bot.domain.cards import Card, voice_in_words, voice_of
from bot.domain.catalogue import EntryKind
from bot.engine.authoring.install import Installed
from bot.engine.authoring.publishing import Author
from bot.errors import BadFile, Refusal
from bot.formats.files import MAX_FILE_BYTES, MB, check_size
from cogs.ui.catalogue import announcement, play_row, size_of
from cogs.ui.context import engine_of
from cogs.ui.forms import Form
from cogs.ui.text import counted, plain, plain_within, respond
from cogs.ui.views import show_pages

MAX_PICTURE_BYTES = 25 * MB
LARGE_BYTES = 25 * MB
PROGRESS_SECONDS = 2

_one_large_file = asyncio.Lock()


@asynccontextmanager
async def downloaded(file: discord.Attachment, limit: int = MAX_FILE_BYTES) -> AsyncIterator[bytes]:
    """Large files take turns, so that several cannot fill the memory together."""
    check_size(file.size, limit, "This file")
    if file.size > LARGE_BYTES and _one_large_file.locked():
        raise Refusal("I am busy with another large file. Try again in a few minutes.")
    async with _one_large_file if file.size > LARGE_BYTES else nullcontext():
        try:
            data = await file.read()
        except (discord.HTTPException, aiohttp.ClientError, TimeoutError):
            raise BadFile("Discord did not hand over that file. Upload it again.") from None
        yield data


def picture_box(form: Form, advice: str) -> ui.FileUpload[Form]:
    upload: ui.FileUpload[Form] = ui.FileUpload(custom_id="picture", required=True)
    hint = f"PNG, JPEG, WebP, GIF or AVIF. {advice}"
    form.add_item(ui.Label(text="Picture", description=hint, component=upload))
    return upload


def picture_file(png: bytes, stem: object = "picture") -> discord.File:
    return discord.File(io.BytesIO(png), f"{stem}.png")


async def send_export(
    interaction: discord.Interaction, name: str, data: bytes, suffix: str
) -> None:
    if len(data) > interaction.filesize_limit:
        raise Refusal(
            f"That file would be {len(data) / MB:.1f} MB, and Discord takes "
            f"{interaction.filesize_limit // MB} MB here. For a character, CHARX is the smallest."
        )
    stem = re.sub(r"\W+", "-", name).strip("-") or "export"
    file = discord.File(io.BytesIO(data), f"{stem}.{suffix}")
    await respond(interaction, f"**{plain(name)}**, as it is now published.", file=file)


async def install_file(
    interaction: discord.Interaction, author: Author, kind: EntryKind, file: discord.Attachment
) -> None:
    await interaction.response.defer(ephemeral=True)
    installer = engine_of(interaction).authoring.installer
    await installer.check(author)
    async with downloaded(file) as data:
        if total := await installer.count_bundle(data):
            await _install_many(interaction, author, data, total)
        else:
            await _show_installed(
                interaction, await installer.install(author, kind, data, file.filename)
            )


async def _show_installed(interaction: discord.Interaction, installed: Installed) -> None:
    definition = installed.definition
    embed = discord.Embed(
        title=plain_within(definition.name, 256),
        description=plain_within(definition.tagline, 300) or None,
    )
    view = None
    if isinstance(definition, Card):
        view = play_row(installed.published.entry)
        if definition.creator:
            embed.set_footer(text=f"By {definition.creator[:100]}")
        if definition.creator_notes.strip():
            notes = plain_within(definition.creator_notes.strip(), 1024)
            embed.add_field(name="Creator's notes", value=notes, inline=False)
        voice = plain_within(voice_in_words(voice_of(definition)), 1024)
        embed.add_field(name="Voice", value=voice, inline=False)
    embed.add_field(name="Size", value=size_of(definition), inline=False)
    if installed.warnings:
        warnings = "\n".join(f"• {warning}" for warning in installed.warnings)
        embed.add_field(name="Ignored or changed", value=plain_within(warnings, 1024), inline=False)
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

    told_at = await say(f"Installing {counted(total, 'file')}…")
    async for name, outcome in engine_of(interaction).authoring.installer.install_bundle(
        author, data
    ):
        if isinstance(outcome, Refusal):
            failed.append(f"❌ {plain_within(name, 100)}: {plain_within(str(outcome), 300)}")
        else:
            done.append(f"✅ {plain_within(name, 100)}: {_bundle_result(outcome)}")
        if time.monotonic() - told_at > PROGRESS_SECONDS:
            told_at = await say(f"Installing: {len(done) + len(failed):,} of {total:,} files read…")
    await say(f"Installed {len(done):,} of {counted(total, 'file')}.")
    await show_pages(interaction, "Each file", [*failed, *done])


def _bundle_result(installed: Installed) -> str:
    published = installed.published
    state = {
        "new": f"a new {published.entry.kind}",
        "updated": f"now on version {published.number}",
        "unchanged": "already installed",
    }[published.outcome]
    warnings = (
        f"\n-# {plain_within(' '.join(installed.warnings), 300)}" if installed.warnings else ""
    )
    return f"**{plain_within(published.entry.name, 160)}**, {state}{warnings}"
