"""Lorebooks, inside a card or alone as a world: read in any program's spelling, written in V3's."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from bot.domain.cards import World
from bot.domain.lore import Logic, Lorebook, LoreEntry, Position
from bot.formats.documents import (
    ROLES,
    Fields,
    as_flag,
    as_integer,
    as_number,
    as_rank,
    as_role,
    as_text,
    as_words,
    first,
    numbered,
    one_line,
)
from bot.formats.files import MAX_LORE_ENTRIES, LorebookFile, check_count

_DECORATORS = re.compile(r"\A(?:\s*+@@[^\n]*+\n?)++")
_POSITION_NAMES = {
    "before_char": Position.BEFORE_CHARACTER,
    "before_char_defs": Position.BEFORE_CHARACTER,
    "at_depth": Position.IN_CHAT,
}
# World Info settings that Greenroom does not act on, and their names in a card's extensions.
_CARRIED = {
    "automationId": "automation_id",
    "displayIndex": "display_index",
    "triggers": "triggers",
    "matchPersonaDescription": "match_persona_description",
    "matchCharacterDescription": "match_character_description",
    "matchCharacterPersonality": "match_character_personality",
    "matchCharacterDepthPrompt": "match_character_depth_prompt",
    "matchScenario": "match_scenario",
    "matchCreatorNotes": "match_creator_notes",
}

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
    if not isinstance(entries, list | dict) or (
        entries and not any(map(_is_entry, _entry_list(entries)))
    ):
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
    entries = _entry_list(book.take("entries"))
    check_count(len(entries), MAX_LORE_ENTRIES, "lore entries")
    # originalData is SillyTavern's stale second copy of the whole book.
    book.take("originalData", "kind", "lorebookVersion", "spec", "spec_version")
    book.keep("extensions", book.child("extensions").rest)
    lore = Lorebook(
        name=book.text("name"),
        description=book.text("description"),
        entries=tuple(_read_entry(entry) for entry in entries if isinstance(entry, dict)),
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
        **_without_nulls(settings),
        "extensions": {},
        **lore.unread,
        "entries": [_write_entry(entry, decorators) for entry in lore.entries],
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


def _entry_list(entries: Any) -> list[Any]:
    if isinstance(entries, dict):
        lone = _is_entry(entries) and not any(map(_is_entry, entries.values()))
        return [entries] if lone else numbered(entries)
    return entries if isinstance(entries, list) else []


def _sets(entry: LoreEntry, setting: str) -> bool:
    value = first(entry.unread.get(setting), entry.unread.get("extensions", {}).get(setting))
    return any(value.values()) if isinstance(value, dict) else bool(value)


def _as_logic(value: Any) -> Logic | None:
    return next((logic for logic in Logic if logic == as_number(value)), None)


def _as_level(value: Any) -> int | None:
    level = as_integer(value)
    return int(bool(as_flag(value))) if level is None else level


def _as_position(value: Any) -> Position | None:
    if isinstance(value, str) and value.strip() and as_number(value) is None:
        return _POSITION_NAMES.get(value.strip().lower(), Position.AFTER_CHARACTER)
    return next((position for position in Position if position == as_number(value)), None)


# Our field: how to read it, its name in a card's extensions, then its names elsewhere.
_OPTIONS: dict[str, tuple[Callable[[Any], Any], tuple[str, ...]]] = {
    "position": (_as_position, ("position",)),
    "logic": (_as_logic, ("selectiveLogic", "selective_logic")),
    "probability": (
        lambda value: as_integer(value, high=100),
        ("probability", "activationPercent"),
    ),
    "depth": (as_integer, ("depth",)),
    "role": (as_role, ("role",)),
    "outlet": (as_text, ("outlet_name", "outletName")),
    "group": (as_text, ("group",)),
    "group_override": (as_flag, ("group_override", "groupOverride")),
    "group_weight": (as_integer, ("group_weight", "groupWeight")),
    "group_scoring": (as_flag, ("use_group_scoring", "useGroupScoring")),
    "sticky": (as_integer, ("sticky",)),
    "cooldown": (as_integer, ("cooldown",)),
    "delay": (as_integer, ("delay",)),
    "by_meaning": (as_flag, ("vectorized",)),
    "scan_depth": (as_integer, ("scan_depth", "scanDepth")),
    "case_sensitive": (as_flag, ("case_sensitive", "caseSensitive")),
    "whole_words": (as_flag, ("match_whole_words", "matchWholeWords")),
    "exclude_recursion": (as_flag, ("exclude_recursion", "excludeRecursion")),
    "prevent_recursion": (as_flag, ("prevent_recursion", "preventRecursion")),
    "delay_until_recursion": (_as_level, ("delay_until_recursion", "delayUntilRecursion")),
    "ignore_budget": (as_flag, ("ignore_budget", "ignoreBudget")),
}


def _read_entry(raw: dict[str, Any]) -> LoreEntry:
    own = Fields(raw)
    extensions = own.child("extensions")
    # World Info that began in a card keeps a stale copy of its settings in extensions.
    sources = (own, extensions) if "uid" in raw and "key" in raw else (extensions, own)

    def option(*names: str) -> Any:
        return first(sources[0].take(*names), sources[1].take(*names))

    values = {field: read(option(*names)) for field, (read, names) in _OPTIONS.items()}
    if as_flag(option("useProbability", "use_probability")) is False:
        values["probability"] = None
    enabled, disabled = as_flag(own.take("enabled")), as_flag(own.take("disable", "disabled"))
    values |= {
        "content": own.text("content", "entry", "text", "value"),
        "keys": as_words(own.take("key", "keys", "keywords")),
        "secondary_keys": as_words(
            own.take("keysecondary", "secondary_keys", "secondaryKeys", "secondkey")
        ),
        "comment": own.text("comment", "displayName") or as_text(raw.get("name")),
        "enabled": enabled if disabled is None else not disabled,
        "constant": as_flag(own.take("constant", "alwaysActive", "forceActivation")),
        "selective": as_flag(own.take("selective")),
        "order": as_rank(
            own.take("order", "insertion_order", "insertionOrder", "insertorder", "weight")
        ),
        "priority": as_rank(own.take("priority")),
    }
    if (identity := own.take("id", "uid")) is not None:
        own.rest["id"] = identity
    own.keep("use_regex", as_flag(own.take("use_regex")))
    for name, carried_as in _CARRIED.items():
        if name in own.rest:
            extensions.rest[carried_as] = own.rest.pop(name)
    own.keep("extensions", extensions.rest)
    given = {field: value for field, value in values.items() if value is not None}
    return LoreEntry(**given, unread=own.rest)


def _write_entry(entry: LoreEntry, decorators: bool) -> dict[str, Any]:
    options = {names[0]: getattr(entry, field) for field, (_, names) in _OPTIONS.items()}
    options |= {"role": ROLES.index(entry.role), "useProbability": True}
    written = {
        "use_regex": False,
        **entry.unread,
        "keys": entry.keys,
        "secondary_keys": entry.secondary_keys,
        "content": entry.content if decorators else _DECORATORS.sub("", entry.content),
        "comment": entry.comment,
        "enabled": entry.enabled,
        "constant": entry.constant,
        "selective": entry.selective,
        "insertion_order": entry.order,
        "extensions": entry.unread.get("extensions", {}) | _without_nulls(options),
    }
    if entry.position is not None:
        before = entry.position is Position.BEFORE_CHARACTER
        written["position"] = "before_char" if before else "after_char"
    optional = {"case_sensitive": entry.case_sensitive, "priority": entry.priority}
    return written | _without_nulls(optional)


def _without_nulls(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
