"""The `@@name value` lines with which a V3 lore entry may begin."""

import re
from dataclasses import dataclass, replace
from typing import Any

from bot.domain.chat import Role
from bot.domain.lore import Position

_LINE = re.compile(r"\s*@@(?P<fallback>@?)(?P<name>\w+)(?P<value>[^\n]*)")
_NUMBER = re.compile(r"-?[0-9]{1,9}")
_SWITCHES = {
    "activate",
    "dont_activate",
    "keep_activate_after_match",
    "dont_activate_after_match",
    "ignore_on_max_context",
}
_NUMBERS = {
    "activate_only_after",
    "activate_only_every",
    "is_greeting",
    "scan_depth",
    "depth",
    "reverse_depth",
}
_POSITIONS = {
    "before_desc": Position.BEFORE_CHARACTER,
    "after_desc": Position.AFTER_CHARACTER,
    "personality": Position.AFTER_CHARACTER,
    "scenario": Position.AFTER_CHARACTER,
}


@dataclass(frozen=True)
class Decorators:
    activate: bool = False
    dont_activate: bool = False
    keep_activate_after_match: bool = False
    dont_activate_after_match: bool = False
    ignore_on_max_context: bool = False
    activate_only_after: int = 0
    activate_only_every: int = 0
    is_greeting: int | None = None
    scan_depth: int | None = None
    additional_keys: tuple[str, ...] = ()
    exclude_keys: tuple[str, ...] = ()
    depth: int | None = None
    reverse_depth: int | None = None
    role: Role | None = None
    position: Position | None = None


def split_decorators(content: str) -> tuple[Decorators, str]:
    """The decorators that apply, and the content without any."""
    decorators = Decorators()
    at = 0
    satisfied = False
    while line := _LINE.match(content, at):
        at = line.end()
        if line["fallback"] and satisfied:
            continue
        value = _value(line["name"], line["value"].strip())
        satisfied = value is not None
        if satisfied:
            decorators = replace(decorators, **{line["name"]: value})
    return decorators, content[at:].strip()


def _value(name: str, text: str) -> Any:
    """None where the decorator or its value is not supported."""
    if name in _SWITCHES:
        return True
    if name in _NUMBERS:
        return max(int(text), 0) if _NUMBER.fullmatch(text) else None
    if name in ("additional_keys", "exclude_keys"):
        return tuple(text.split(","))
    if name == "role":
        return text if text in ("system", "user", "assistant") else None
    return _POSITIONS.get(text) if name == "position" else None
