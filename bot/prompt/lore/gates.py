"""What must be true of a story before a lore entry is sent, such as `chapter >= 3`."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from bot.domain.arcs import LAST_CHAPTER, MEASURES, chapter_named
from bot.domain.relationships import Relationship
from bot.errors import Refusal
from bot.prompt.macros.conditions import compare, is_true

EXAMPLES = "“chapter 3”, “trust 60”, “tension < 20” or “var door = open”"
LONGEST = 200  # characters

_GATE = re.compile(
    r"(?:(?P<field>chapter|warmth|trust|tension)\b|var(?:iable)? +(?P<name>\$?[\w.-]+))"
    r" *(?P<sign>[<>!=]=|[<>=]|is\b|) *(?P<value>.*)",
    re.IGNORECASE,
)
# Anywhere in an entry, and however it is spelt: a gate that is missed gives a secret away.
_LINE = re.compile(r"^[ \t]*+@{1,3}[ \t]*+unlock\b[: \t]*+(.*)\n?", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True)
class Gate:
    written: str
    field: str = ""  # of the relationship
    variable: str = ""  # with neither, it could not be read, and stays shut
    sign: str = ""
    value: str = ""

    @classmethod
    def parse(cls, written: str) -> "Gate":
        written = " ".join(written.split())
        plain = written.replace("≥", ">=").replace("≤", "<=")
        if len(written) > LONGEST or not (found := _GATE.fullmatch(plain)):
            return cls(written)
        sign, value = (
            {"=": "==", "is": "=="}.get(found["sign"].lower(), found["sign"]),
            found["value"],
        )
        if found["name"]:
            if sign and not value:
                return cls(written)
            usual = "" if not value else ">=" if value.isdecimal() else "=="
            return cls(written, "", found["name"], sign or usual, value)
        field = found["field"].lower()
        number = chapter_named(value) if field == "chapter" else _measure(value)
        return (
            cls(written) if number is None else cls(written, field, "", sign or ">=", str(number))
        )

    @property
    def is_valid(self) -> bool:
        return bool(self.field or self.variable)

    def is_open(self, bonds: Sequence[Relationship], variable: Callable[[str], str]) -> bool:
        """`bonds` are with those who are being answered. Each must have earned it."""
        if self.variable:
            held = variable(self.variable)
            return compare(held, self.sign, self.value) if self.sign else is_true(held)
        return bool(self.field and bonds) and all(map(self._is_met, bonds))

    def _is_met(self, bond: Relationship) -> bool:
        if bond.mending and self.field != "tension" and self.sign in (">", ">="):
            return False  # nothing is confided while a wrong stands
        value = (
            min(bond.chapter, bond.felt_chapter)
            if self.field == "chapter"
            else bond.measures[self.field]
        )
        return compare(str(value), self.sign, self.value)


def _measure(text: str) -> int | None:
    return int(text) if text.isascii() and text.isdecimal() and int(text) <= 100 else None


def gates_apart(content: str) -> tuple[str, str]:
    """An entry's gates, as an author types them, and the entry without them."""
    if "@" not in content:
        return "", content
    return ", ".join(each.strip() or "?" for each in _LINE.findall(content)), _LINE.sub("", content)


def gates_in(typed: str) -> tuple[Gate, ...]:
    return tuple(Gate.parse(each) for each in re.split(r"[,;]| and ", typed) if each.strip())


def with_gates(text: str, typed: str) -> str:
    """`typed` may be blank, or “none”."""
    gates = () if typed.strip().lower() == "none" else gates_in(typed)
    if broken := next((gate for gate in gates if not gate.is_valid), None):
        raise Refusal(unreadable(broken))
    return "".join(f"@@unlock {gate.written}\n" for gate in gates) + text


def unreadable(gate: Gate) -> str:
    return (
        f"“{gate.written[:60]}” is not a gate. Write one such as {EXAMPLES}, with a chapter "
        f"up to {LAST_CHAPTER}, or {', '.join(MEASURES)} up to 100."
    )
