"""One lore entry, in any program's spelling, and back in the V3 card's."""

import re
from collections.abc import Callable
from typing import Any

from bot.domain.lore import Logic, LoreEntry, Position
from bot.formats.documents_fields import (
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
)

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


def read_entry(raw: dict[str, Any]) -> LoreEntry:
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


def write_entry(entry: LoreEntry, decorators: bool) -> dict[str, Any]:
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
        "extensions": entry.unread.get("extensions", {}) | without_nulls(options),
    }
    if entry.position is not None:
        before = entry.position is Position.BEFORE_CHARACTER
        written["position"] = "before_char" if before else "after_char"
    optional = {"case_sensitive": entry.case_sensitive, "priority": entry.priority}
    return written | without_nulls(optional)


def without_nulls(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
