"""What authors are told about characters and worlds."""

from bot.domain.cards_card import Card, World
from bot.domain.catalogue import Entry
from bot.domain.chat_tokens import estimate_tokens
from bot.domain.safety.ratings import rating_of
from bot.domain.setups import NARRATOR
from bot.engine.authoring.drafts_texts import card_tokens
from bot.engine.authoring.publishing import Published
from bot.engine.authoring.publishing_curator import Change
from cogs.ui.text import clip, plain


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
