"""Lorebooks, inside a card or standing alone as a world."""

from collections.abc import Iterator
from typing import Any

from bot.domain.cards_card import World
from bot.domain.lore import Lorebook, LoreEntry
from bot.formats.documents_fields import Fields, as_flag, as_integer, as_text, first, numbered
from bot.formats.documents_text import one_line
from bot.formats.files import MAX_LORE_ENTRIES, check_count
from bot.formats.files_files import LorebookFile
from bot.formats.lorebooks import read_entry, without_nulls, write_entry

_ENTRY_FIELDS = {"content", "entry", "text", "value", "key", "keys", "keywords"}
_WORLD_FIELDS = ("tagline", "rules", "setting")
_IGNORED = {
    "automation_id": "Automations that lore entries would start are never run.",
    "triggers": "Lore entries limited to certain kinds of reply apply to every reply.",
    "characterFilter": "Lore entries limited to certain characters apply to every character.",
}


def lorebook_format(document: dict[str, Any]) -> str | None:
    data, entries = document.get("data"), document.get("entries")
    if document.get("spec") == "lorebook_v3" or (isinstance(data, dict) and "entries" in data):
        return "v3-lorebook"
    if document.get("type") == "risu" and isinstance(data, list | dict):
        return "risu-lorebook"
    if "lorebookVersion" in document:
        return "novelai-lorebook"
    if document.get("kind") == "memory":
        return "agnai-lorebook"
    if not isinstance(entries, list | dict) or (entries and not any(map(_is_entry, _all(entries)))):
        return None
    return "st-world-info" if isinstance(entries, dict) else "character-book"


def read_lorebook_file(document: dict[str, Any], format: str, fallback_name: str) -> LorebookFile:
    if format == "risu-lorebook":
        document = {"name": document.get("name"), "entries": document["data"]}
    book = Fields(document.get("data", document) if format == "v3-lorebook" else document)
    extensions = book.child("extensions")
    ours = extensions.child("greenroom")
    texts = {field: ours.text(field) for field in _WORLD_FIELDS}
    name = one_line(as_text(book.rest.get("name"))) or fallback_name
    book.rest["name"] = ours.rest.pop("lore_name", book.rest.get("name"))
    extensions.keep("greenroom", ours.rest)
    book.keep("extensions", extensions.rest)
    lore = read_book(book.rest)
    if lore == Lorebook(name=name):
        lore = None
    warnings = list(lore_warnings(lore))
    if not (lore and lore.entries) and not any(texts.values()):
        warnings.append("The lorebook has no entries.")
    world = World(name=name, lore=lore, **texts)
    return LorebookFile(format=format, warnings=tuple(warnings), world=world)


def read_book(raw: Any) -> Lorebook | None:
    book = Fields({"entries": raw} if isinstance(raw, list) else raw)
    entries = _all(book.take("entries"))
    check_count(len(entries), MAX_LORE_ENTRIES, "lore entries")
    # originalData is SillyTavern's stale second copy of the whole book.
    book.take("originalData", "kind", "lorebookVersion", "spec", "spec_version")
    book.keep("extensions", book.child("extensions").rest)
    lore = Lorebook(
        name=book.text("name"),
        description=book.text("description"),
        entries=tuple(read_entry(entry) for entry in entries if isinstance(entry, dict)),
        scan_depth=as_integer(book.take("scan_depth", "scanDepth")),
        token_budget=as_integer(book.take("token_budget", "tokenBudget")),
        recursive=as_flag(book.take("recursive_scanning", "recursiveScanning")),
        unread=book.rest,
    )
    return None if lore == Lorebook() else lore


def lore_warnings(lore: Lorebook | None) -> Iterator[str]:
    entries = lore.entries if lore else ()
    if blank := sum(not entry.content.strip() for entry in entries):
        yield f"Lore entries with no text do nothing ({blank} of {len(entries)})."
    for setting, warning in _IGNORED.items():
        if any(_sets(entry, setting) for entry in entries):
            yield warning


def write_book(lore: Lorebook, decorators: bool = True) -> dict[str, Any]:
    settings = {
        "scan_depth": lore.scan_depth,
        "token_budget": lore.token_budget,
        "recursive_scanning": lore.recursive,
    }
    return {
        "name": lore.name,
        "description": lore.description,
        **without_nulls(settings),
        "extensions": {},
        **lore.unread,
        "entries": [write_entry(entry, decorators) for entry in lore.entries],
    }


def world_document(world: World) -> dict[str, Any]:
    book = write_book(world.lore or Lorebook())
    ours = Fields(book["extensions"].get("greenroom")).rest
    ours |= {field: getattr(world, field) for field in _WORLD_FIELDS}
    if world.lore and world.lore.name != world.name:
        ours["lore_name"] = world.lore.name
    book |= {"name": world.name, "extensions": book["extensions"] | {"greenroom": ours}}
    return {"spec": "lorebook_v3", "data": book}


def _is_entry(value: Any) -> bool:
    return isinstance(value, dict) and not _ENTRY_FIELDS.isdisjoint(value)


def _all(entries: Any) -> list[Any]:
    if isinstance(entries, dict):
        lone = _is_entry(entries) and not any(map(_is_entry, entries.values()))
        return [entries] if lone else numbered(entries)
    return entries if isinstance(entries, list) else []


def _sets(entry: LoreEntry, setting: str) -> bool:
    value = first(entry.unread.get(setting), entry.unread.get("extensions", {}).get(setting))
    return any(value.values()) if isinstance(value, dict) else bool(value)
