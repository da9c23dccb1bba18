"""What authors and admins are told of characters and worlds, and the Play button under it."""

import discord
from discord import ui

from bot.domain.cards import Card, World
from bot.domain.catalogue import Entry, EntryKind
from bot.domain.chat import estimate_tokens
from bot.domain.realms import is_server
from bot.domain.safety.ratings import rating_of
from bot.domain.setups import NARRATOR
from bot.engine.authoring.drafts import Draft, card_tokens
from bot.engine.authoring.publishing import Author, Published, VersionChange
from bot.store.share_requests import ShareRequest
from cogs.ui.context import actor_of, engine_of
from cogs.ui.starting import start_story
from cogs.ui.text import counted, plain, respond
from cogs.ui.views import action, row, show_pages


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
            f"until their players use /story upgrade.{_reach(published.entry)}"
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
            f"{_for_its_maker(published)}"
        )
    if published.entry.own:
        return f"{verb} {name}. Begin a story with /play.{_for_its_maker(published)}"
    return f"{verb} {name}. Anyone here can begin a story with /play."


def _for_its_maker(published: Published) -> str:
    entry = published.entry
    if not entry.own:
        return ""
    told = ""
    if is_server(entry.home):
        told = (
            " Only you can list or start this character. Where others can read, it speaks "
            "marked as unofficial, until you offer it to the server with /mycharacter share."
        )
    if published.listed_as != entry.name:
        told += f" Another has that name here, so /play offers **{plain(published.listed_as)}**."
    return told


def _reach(entry: Entry) -> str:
    """Whether a member's new version has reached the server."""
    if not (entry.own and entry.own.shared_version_id):
        return ""
    if entry.own.shared_version_id == entry.version_id:
        return " The server has this version too."
    return " The server keeps the version that it has, until you use /mycharacter share again."


def _history_lines(entry: Entry, changes: list[VersionChange], command: str) -> list[str]:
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


def own_line(entry: Entry, request: ShareRequest | None) -> str:
    """With the latest request to share it."""
    assert entry.own
    shared = entry.own.shared_version_id
    notes = ["retired" if entry.retired else "private"]
    if shared:
        notes = ["shared" if shared == entry.version_id else "another version is shared"]
    if entry.own.sanction == "barred":
        notes = ["retired by an admin after a report"]
    elif entry.own.sanction:
        notes.append("an admin took it out of the catalogue")
    if request and request.outcome == "waiting":
        notes.append("waiting for an admin's approval")
    elif request and request.outcome == "declined" and request.version_id != shared:
        notes.append("an admin declined your last request to share it")
    return " · ".join([f"**{plain(entry.name)}**", *notes])


def draft_status(draft: Draft) -> str:
    if draft.entry and draft.entry.retired:
        return "**Draft** of a retired character. Publishing brings them back to the catalogue."
    if draft.overtaken:
        return (
            "**Draft.** Another version was published after you began it. Publishing replaces "
            "that one, which stays in the history."
        )
    if draft.entry and not draft.edited:
        return "This is the published version. Changes go to a draft until you publish."
    if draft.author.personal:
        return "**Draft**, saved as you go. Publish it to play it; that shows it to nobody else."
    return "**Draft**, saved as you go. Players see nothing of it until you publish."


async def show_versions(
    interaction: discord.Interaction,
    author: Author,
    kind: EntryKind,
    name: str,
    restore: int | None,
) -> None:
    await interaction.response.defer(ephemeral=True)
    entries = engine_of(interaction).authoring.published
    if restore is not None:
        await respond(interaction, announcement(await entries.restore(author, kind, name, restore)))
        return
    entry, changes = await entries.history(author, kind, name)
    lines = _history_lines(entry, changes, author.command if kind == "character" else "/world")
    await show_pages(interaction, f"Versions of {plain(entry.name)}", lines)


async def play_entry(interaction: discord.Interaction, entry_id: int) -> None:
    await interaction.response.defer(ephemeral=True, thinking=True)
    engine, actor = engine_of(interaction), actor_of(interaction)
    entry = await engine.catalogue.browse.get(actor.realm, entry_id, actor.user_id)
    await start_story(interaction, await engine.stories.starter.plan(actor, entry))


_play = action("play-character")(play_entry)


def play_row(entry: Entry) -> ui.View:
    return row(_play.button(entry.id, label="Play", style=discord.ButtonStyle.success))
