"""A story's variables, which its card, its lore and its preset set and read."""

import re
from collections import ChainMap
from collections.abc import Mapping

from bot.prompt.macros.conditions import compare, is_true, number, written

MOST_STORED = 500_000  # characters, while one prompt is made
MOST_KEPT = 8000  # characters that a turn hands on, since each turn has its own copy

# Noncharacters. No player's name or words are kept in a variable, where erasure would miss them.
PLAYER, PERSONAL = "\ufdd3", "\ufdd4"

# {{setvar::name::value}} and its kin, and the short form, {{.name = value}}. $ is the global store.
FUNCTION = re.compile(r"(setdefault|set|get|add|inc|dec|has|delete|flush)(global|temp)?var")
SHORTHAND = re.compile(r"\s*([.$])([\w-]*\w)\s*(\?\?=?|\|\|=?|[<>!=+-]?=|[<>]|\+\+|--|\Z)")
_VERBS = {"": "get", "=": "set", "+=": "add", "++": "inc", "--": "dec"}


class Variables:
    """The name of a global one begins with $. They too belong to one story."""

    def __init__(self, values: Mapping[str, str] | None = None) -> None:
        self._values: ChainMap[str, str | None] = ChainMap(dict(values or {}))  # None: deleted
        self._room = MOST_STORED
        self._used: set[str] = set()
        self._passing: set[str] = set()

    def copy(self) -> "Variables":
        """For a text that may not be sent. It is quick however many there are."""
        copy = Variables()
        copy._values, copy._room = self._values.new_child(), self._room
        return copy

    def kept(self) -> dict[str, str]:
        """What the next turn starts from. Past the limit, the longest go."""
        lasting = {
            name: value
            for name, value in self._values.items()
            if value is not None and name not in self._passing and PERSONAL not in name + value
        }
        kept, room = {}, MOST_KEPT
        for name in sorted(lasting, key=lambda name: len(name + lasting[name])):
            if (room := room - len(name + lasting[name]) - 1) >= 0:
                kept[name] = lasting[name]
        return kept

    def get(self, name: str) -> str:
        self._used.add(name)
        return self._values.get(name) or ""

    def apply(self, verb: str, name: str, value: str = "", *, afresh: bool = False) -> str:
        """`afresh`: this is done for every reply, so what it starts from nothing is not kept."""
        starts = verb == "set" or (verb == "add" and number(value) is None)
        if afresh and starts and name not in self._used and (verb == "set" or name not in self):
            self._passing.add(name)
        old = self.get(name)
        if verb in ("get", "has"):
            return old if verb == "get" else str(name in self).lower()
        if verb in ("delete", "flush"):
            self._values[name] = None
            return ""
        if verb == "setdefault" and old:
            return ""
        value = {"inc": "1", "dec": "-1"}.get(verb, value)[: self._room]
        self._room -= len(value)
        if verb in ("add", "inc", "dec"):
            first, second = number(old), number(value) if value.strip() else None
            value = old + value if first is None or second is None else written(first + second)
        self._values[name] = value
        return value if verb in ("inc", "dec") else ""

    def shorthand(self, found: re.Match[str], value: str, *, afresh: bool = False) -> str:
        name, sign = found[1].strip(".") + found[2], found[3]
        if sign in _VERBS:
            return self.apply(_VERBS[sign], name, value, afresh=afresh)
        old = self.get(name)
        if sign == "-=":
            return self.apply("add", name, written(-(number(value) or 0)))
        if sign[0] not in "?|":
            return str(compare(old, sign, value)).lower()
        if name in self if sign[0] == "?" else is_true(old):
            return old
        return self.apply("set", name, value) + value if sign.endswith("=") else value

    def __contains__(self, name: str) -> bool:
        return self._values.get(name) is not None
