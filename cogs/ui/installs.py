"""Asks before an install loses anything, and says what became of each file."""

import asyncio
import io
import time
from collections import Counter
from collections.abc import AsyncIterator

import discord

from bot.domain.cards import Card, voice_in_words, voice_of
from bot.domain.markup import readable
from bot.domain.message_splitting import message_length, split_message
from bot.domain.names import listed
from bot.domain.safety.minors import restriction
from bot.engine.authoring.install import Installed, Outcome, Plan, Skipped, TakenIn
from bot.engine.authoring.publishing import Author
from bot.errors import Refusal
from bot.formats.bulk import Batch
from bot.formats.documents import printable
from bot.prompt.macros import Macros
from cogs.ui.catalogue import announcement, play_row, size_of
from cogs.ui.context import actor_of, engine_of
from cogs.ui.text import (
    MESSAGE_LIMIT,
    NO_MENTIONS,
    Edit,
    clip,
    counted,
    plain,
    plain_within,
    respond,
)
from cogs.ui.views import confirm, show_pages, try_showing

PROGRESS_SECONDS = 2
FIELD_LENGTH = 1024
LOSSES_QUOTED = 3

_WARNINGS = "Ignored or changed"
_IN_HISTORY = "The present version stays in the history."


async def install_one(interaction: discord.Interaction, author: Author, plan: Plan) -> None:
    if plan.loss:
        question = f"{plain_within(plan.loss, 1500)} {_IN_HISTORY} Replace it with this file?"
        if not (agreed := await confirm(interaction, question, "Replace")):
            return
        author = Author(actor_of(agreed), author.personal)
    installed = await engine_of(interaction).authoring.installer.carry_out(author, plan)
    await _show_installed(interaction, author, installed, asked=bool(plan.loss))


async def _show_installed(
    interaction: discord.Interaction, author: Author, installed: Installed, *, asked: bool
) -> None:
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
        if notes := await asyncio.to_thread(_creators_notes, definition):
            embed.add_field(name="Creator's notes", value=notes, inline=False)
        voice = plain_within(voice_in_words(voice_of(definition)), FIELD_LENGTH)
        embed.add_field(name="Voice", value=voice, inline=False)
    embed.add_field(name="Size", value=size_of(definition), inline=False)
    warnings = [f"• {plain(warning)}" for warning in installed.warnings]
    fit = message_length("\n".join(warnings)) <= FIELD_LENGTH
    if warnings and fit:
        embed.add_field(name=_WARNINGS, value="\n".join(warnings), inline=False)
    file = discord.File(io.BytesIO(installed.picture), "picture.png") if installed.picture else None
    embed.set_thumbnail(url=file.uri if file else None)
    lines = [announcement(installed.published, "Installed"), *_notes(installed)]
    text = "\n".join([*lines, *_how_to_overrule(author, installed)])
    if asked:  # in place of the question
        await interaction.edit_original_response(
            content=clip(text, MESSAGE_LIMIT),
            embed=embed,
            view=view,
            attachments=[file] if file else [],
            allowed_mentions=NO_MENTIONS,
        )
    else:
        await respond(interaction, text, embed=embed, view=view, file=file)
    if not fit:
        await show_pages(interaction, _WARNINGS, warnings)


def _creators_notes(card: Card) -> str:
    """They keep their bold and their lists, but hide no link and mention nobody."""
    text = readable(Macros(card.called, "the player").for_readers(card.creator_notes))
    text = discord.utils.escape_mentions(text[: 2 * FIELD_LENGTH])
    text = text.replace("[", "\\[") if "](" in text else text
    parts = split_message(text, FIELD_LENGTH - 2)
    return "".join(parts[:1]) + "\n…" * (len(parts) > 1)


def _notes(installed: Installed) -> list[str]:
    notes = list(installed.notes)
    if other := installed.namesake:
        notes.insert(0, f"A different {other.kind} is called “{other.name}”, so both are kept.")
    if isinstance(installed.definition, Card) and (why := restriction(installed.definition)):
        notes.append(why)
    return [plain(note) for note in notes]


def _how_to_overrule(author: Author, installed: Installed) -> list[str]:
    """Whether two files are one card is a judgement, which may be wrong either way."""
    kind, other = installed.published.entry.kind, installed.namesake
    command, verb = (author.command, "retire") if kind == "character" else ("/world", "remove")
    if other:
        return [
            f"-# If it is a new version of {plain(other.name)}, {verb} this one, and install the "
            f"file again with that {kind} as its `name`."
        ]
    if installed.published.outcome == "updated" and not installed.took_in_book:
        return [
            f"-# If it is a different {kind}, restore the other with {command} versions, and "
            "install the file again with a new `name`."
        ]
    return []


async def install_many(
    interaction: discord.Interaction, author: Author, batch: Batch, total: int, *, adult: bool
) -> None:
    installer = engine_of(interaction).authoring.installer
    outcomes = installer.install_bundle(author, batch, adult=adult)
    losses = await _report(interaction, interaction.edit_original_response, outcomes, total)
    if not losses:
        return
    lines = [plain_within(loss, 500) for loss in list(losses.values())[:LOSSES_QUOTED]]
    if len(losses) > LOSSES_QUOTED:
        lines.append(f"The list above has the other {len(losses) - LOSSES_QUOTED:,}.")
    lines.append(f"Present versions stay in the history. Install {counted(len(losses), 'file')}?")
    if agreed := await confirm(interaction, "\n".join(lines), "Replace"):
        author = Author(actor_of(agreed), author.personal)
        outcomes = installer.install_bundle(author, batch, adult=adult, agreed=losses)
        await _report(agreed, agreed.edit_original_response, outcomes, len(losses))


async def _report(
    interaction: discord.Interaction,
    edit: Edit,
    outcomes: AsyncIterator[tuple[str, Outcome]],
    total: int,
) -> dict[str, str]:
    """Gives, by path, what the files that were held back would lose."""
    lines: dict[str, list[str]] = {"⚠️": [], "❌": [], "✅": [], "⏭️": []}
    losses, states = {}, Counter[str]()
    await try_showing(edit, f"Installing {counted(total, 'file')}…")
    told_at = time.monotonic()
    async for path, outcome in outcomes:
        sign, text = _result(outcome)
        lines[sign].append(f"{sign} {plain_within(printable(path), 100)}: {text}")
        if isinstance(outcome, Plan):
            losses[path] = outcome.loss
        elif isinstance(outcome, Installed):
            states["updated"] += outcome.published.outcome == "updated"
            states["warned"] += bool(outcome.warnings)
        if time.monotonic() - told_at > PROGRESS_SECONDS:
            read = sum(map(len, lines.values()))
            await try_showing(edit, f"Installing: {read:,} of {total:,} files read…")
            told_at = time.monotonic()
    counts = {
        "New versions of what was here": states["updated"],
        "With warnings": states["warned"],
        "Held back, since something would be lost": len(losses),
        "Skipped as copies": len(lines["⏭️"]),
    }
    summary = [f"Installed {len(lines['✅']):,} of {counted(total, 'file')}."]
    summary += [f"{what}: {count:,}." for what, count in counts.items() if count]
    await try_showing(edit, " ".join(summary))
    await show_pages(interaction, "Each file", [line for each in lines.values() for line in each])
    return losses


def _result(outcome: Outcome) -> tuple[str, str]:
    if isinstance(outcome, Refusal):
        return "❌", plain_within(str(outcome), 600)
    if isinstance(outcome, Plan):
        return "⚠️", f"Held back. {plain(outcome.loss)}"
    if isinstance(outcome, Skipped):
        return "⏭️", plain(outcome.reason)
    if isinstance(outcome, TakenIn):
        return "✅", plain_within(f"a lorebook, now held by {listed(outcome.characters)}", 600)
    published = outcome.published
    state = {
        "new": f"a new {published.entry.kind}",
        "updated": f"now on version {published.number}",
        "unchanged": "already installed",
    }[published.outcome]
    details = [*_notes(outcome), *map(plain, outcome.warnings)]
    head = f"**{plain_within(published.entry.name, 160)}**, {state}"
    return "✅", "\n-# ".join([head, *details])
