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
_LEADING = re.compile(r"\A(?:\s*+@@[^\n]*+\n?)*+")
_LINE = re.compile(r"^[ \t]*+@@unlock\b[: \t]*+(.*)\n?", re.IGNORECASE | re.MULTILINE)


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
        return bool(self.field and bonds) and all(
            compare(str(getattr(bond, self.field)), self.sign, self.value) for bond in bonds
        )


def _measure(text: str) -> int | None:
    return int(text) if text.isascii() and text.isdecimal() and int(text) <= 100 else None


def gates_apart(content: str) -> tuple[str, str]:
    """An entry's gates, as an author types them, and the entry without them."""
    head = found[0] if (found := _LEADING.match(content)) else ""
    gates = ", ".join(each.strip() for each in _LINE.findall(head))
    return gates, _LINE.sub("", head) + content[len(head) :]


def with_gates(text: str, typed: str) -> str:
    """`typed` has gates between commas, or is blank or “none”."""
    parts = [] if typed.strip().lower() == "none" else re.split(r"[,;]| and ", typed)
    gates = [Gate.parse(each) for each in parts if each.strip()]
    if broken := next((gate for gate in gates if not gate.is_valid), None):
        raise Refusal(unreadable(broken))
    return "".join(f"@@unlock {gate.written}\n" for gate in gates) + text


def unreadable(gate: Gate) -> str:
    return (
        f"“{gate.written[:60]}” is not a gate. Write one such as {EXAMPLES}, with a chapter "
        f"up to {LAST_CHAPTER}, or {', '.join(MEASURES)} up to 100."
    )
