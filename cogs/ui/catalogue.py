"""What authors and admins see of characters and worlds: previews, history, files and installs."""

import asyncio
import io
import re
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext, suppress

import aiohttp
import discord
from discord import ui

from bot.domain.cards import Card, World, in_words, voice_of
from bot.domain.catalogue import Entry, EntryKind
from bot.domain.chat import estimate_tokens
from bot.domain.safety.ratings import rating_of
from bot.domain.setups import NARRATOR
from bot.engine.authoring.drafts import SAMPLING, Draft, card_tokens, texts_of
from bot.engine.authoring.install import Installed
from bot.engine.authoring.publishing import Author, Change, Published
from bot.errors import BadFile, Refusal
from bot.formats.files import MAX_FILE_BYTES, MB, check_size
from bot.prompt.macros import Macros
from cogs.ui.context import actor_of, engine_of
from cogs.ui.forms import Form
from cogs.ui.story import start_story
from cogs.ui.text import clip, plain, respond
from cogs.ui.views import action, row, show_pages

_EXCERPT = 450  # eleven of these stay within an embed's 6,000 characters

MAX_PICTURE_BYTES = 25 * MB
LARGE = 25 * MB

_one_large_file = asyncio.Lock()

PROGRESS_SECONDS = 2


# What authors are told about characters and worlds.


def shown(text: str, limit: int) -> str:
    """Escaping can double a text, so it is clipped afterwards."""
    return clip(plain(text[: limit + 1]), limit)


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def size_of(definition: Card | World) -> str:
    if isinstance(definition, Card):
        tokens, parts = card_tokens(definition), [counted(len(definition.greetings), "greeting")]
    else:
        tokens, parts = estimate_tokens(definition.rules + definition.setting), []
    if definition.lore and (entries := definition.lore.entries):
        lore = sum(estimate_tokens(entry.content) for entry in entries)
        parts.append(f"{counted(len(entries), 'lore entry', 'lore entries')} ({lore:,} tokens)")
    return (
        " · ".join([*([f"About {counted(tokens, 'token')}"] if tokens else []), *parts]) or "Empty"
    )


def announcement(published: Published, verb: str = "Published") -> str:
    name, number = f"**{plain(published.entry.name)}**", published.number
    if published.outcome == "unchanged":
        return f"Nothing changed: {name} is already on version {number}."
    if published.outcome == "updated":
        return (
            f"{name} is now on version {number}. Stories already begun keep their version "
            "until their players use /story upgrade."
        )
    if published.entry.kind == "world":
        return (
            f"{verb} the world {name}. Players can choose it in /play. "
            "Add to it with /world lore, or make it a character's home with /world attach."
        )
    if (rating := rating_of(published.entry.tags)) != "general":
        where = "listed and played" if rating == "adult" else "played"
        return (
            f"{verb} {name}. Its tags make it {rating}, so it is {where} only where that rating "
            "is in force. /safety shows a channel's rating, and what holds it there."
        )
    return f"{verb} {name}. Anyone here can begin a story with /play."


def history_lines(entry: Entry, changes: list[Change], command: str) -> list[str]:
    lines = [f"-# To make one current, give its number as `restore` in {command} versions."]
    for change in changes:
        release = change.release
        current = release.version_id == entry.version_id
        mark = (" (retired)" if entry.retired else " (current)") if current else ""
        by = f"by <@{release.published_by}>" if release.published_by else "with the bot"
        parts = f"\nChanged: {', '.join(change.parts)}" if change.parts else ""
        when = f"<t:{int(release.published_at)}:f>"
        lines.append(f"**Version {release.number}**{mark} · published {when} {by}{parts}")
    return lines


def entry_line(entry: Entry) -> str:
    unlisted = "only for /cast add" if entry.shared and entry.name == NARRATOR else "retired"
    notes = [
        *(["comes with the bot"] if entry.shared else []),
        *([f"by <@{entry.owner_id}>"] if entry.owner_id else []),
        *([unlisted] if entry.retired else []),
    ]
    return " · ".join([f"**{plain(entry.name)}**", *notes])


def status(draft: Draft) -> str:
    if draft.entry and draft.entry.retired:
        return "**Draft** of a retired character. Publishing brings them back to the catalogue."
    if draft.overtaken:
        return (
            "**Draft.** Another version was published after you began it. Publishing replaces "
            "that one, which stays in the history."
        )
    if draft.entry and not draft.edited:
        return "This is the published version. Changes go to a draft until you publish."
    return "**Draft**, saved as you go. Players see nothing of it until you publish."


def preview(draft: Draft) -> discord.Embed:
    card, texts = draft.card, texts_of(draft.card)
    macros = Macros(card.called, draft.author.actor.name)
    embed = discord.Embed(title=shown(card.name, 256), description=shown(card.tagline, 300) or None)
    parts = {
        "Description": card.description,
        "Personality": card.personality,
        "Speaking style": card.speaking_style,
        "Boundaries": card.boundaries,
        "Scenario": card.scenario,
        "Greeting": card.greetings[0] if card.greetings else "",
        "Examples": card.examples,
        "Appearance": card.appearance,
        "Tags": texts["tags"],
        "Model": ", ".join(
            f"{key.replace('_', ' ')} {texts[key]}"
            for key in ("model", *SAMPLING)
            if texts.get(key)
        ),
    }
    for label, text in parts.items():
        if text := macros.for_readers(text[: 2 * _EXCERPT]).strip():
            # A greeting is a scene, so its italics are shown as players will see them.
            value = clip(text, _EXCERPT) if label == "Greeting" else shown(text, _EXCERPT)
            embed.add_field(name=label, value=value, inline=False)
    embed.add_field(name="Voice", value=shown(in_words(voice_of(card)), _EXCERPT), inline=False)
    return embed.set_footer(text=size_of(card))


async def show_versions(
    interaction: discord.Interaction,
    author: Author,
    kind: EntryKind,
    name: str,
    restore: int | None,
) -> None:
    await interaction.response.defer(ephemeral=True)
    published_entries = engine_of(interaction).authoring.published
    if restore is not None:
        await respond(
            interaction, announcement(await published_entries.restore(author, kind, name, restore))
        )
        return
    entry, changes = await published_entries.history(author, kind, name)
    lines = history_lines(entry, changes, author.command if kind == "character" else "/world")
    await show_pages(interaction, f"Versions of {plain(entry.name)}", lines)


# Files on their way from and to Discord.


@asynccontextmanager
async def downloaded(file: discord.Attachment, limit: int = MAX_FILE_BYTES) -> AsyncIterator[bytes]:
    """Large files take turns, so that several cannot fill the memory together."""
    check_size(file.size, limit, "This file")
    if file.size > LARGE and _one_large_file.locked():
        raise Refusal("I am busy with another large file. Try again in a few minutes.")
    async with _one_large_file if file.size > LARGE else nullcontext():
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


async def play_entry(interaction: discord.Interaction, entry_id: int) -> None:
    await interaction.response.defer(ephemeral=True, thinking=True)
    engine, actor = engine_of(interaction), actor_of(interaction)
    entry = await engine.catalogue.browse.get(actor.realm, entry_id)
    await start_story(interaction, await engine.stories.starter.plan(actor, entry))


_play = action("play-character")(play_entry)


def play_row(entry: Entry) -> ui.View:
    return row(_play.button(entry.id, label="Play", style=discord.ButtonStyle.success))


async def install(
    interaction: discord.Interaction, author: Author, kind: EntryKind, file: discord.Attachment
) -> None:
    """The install commands' progress and results."""

    await interaction.response.defer(ephemeral=True)
    installer = engine_of(interaction).authoring.installer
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
    async for name, outcome in engine_of(interaction).authoring.installer.install_bundle(
        author, data
    ):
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
