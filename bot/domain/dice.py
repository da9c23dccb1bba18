"""Rolls sums of dice and numbers, such as 2d6+3 or 4d6kh3."""

import random
from collections import Counter
from dataclasses import dataclass

import regex

from bot.domain.names import name_key
from bot.errors import Refusal

MAX_LENGTH = 60
MAX_DICE = 100
MAX_SIDES = 1000

_CHANCE = random.SystemRandom()
_EXAMPLES = "Try d20, 2d6+3, or 2d20kh1 to keep the highest die."
_TERM = regex.compile(
    r"(?P<sign>[+-]|\A)(?:(?P<count>[0-9]*)d(?P<sides>[0-9]+|%|f)"
    r"(?:(?P<rule>k[hl]?|d[hl])(?P<many>[0-9]*))?|(?P<number>[0-9]{1,6}))"
)
_SUM = regex.compile(f"(?:{_TERM.pattern})+")


@dataclass(frozen=True)
class Roll:
    expression: str  # "2d6+3"
    detail: str  # "(4, 2) + 3", as plain text
    total: int


def roll(expression: str, chance: random.Random = _CHANCE) -> Roll:
    if len(expression) > MAX_LENGTH:
        raise Refusal(f"A roll can have {MAX_LENGTH} characters. {_EXAMPLES}")
    # Spaces may not join numbers: "2d6 3" is a slip, not 2d63.
    expression = regex.sub(r"(?<!\d) | (?!\d)", "", name_key(expression).replace("−", "-"))
    terms = list(_TERM.finditer(expression))
    dice = [term for term in terms if term["sides"]]
    if not dice or not _SUM.fullmatch(expression):
        raise Refusal(f"That is not a dice roll. {_EXAMPLES}")
    if sum(int(term["count"] or 1) for term in dice) > MAX_DICE:
        raise Refusal(f"A roll can have {MAX_DICE} dice. {_EXAMPLES}")
    detail, total = "", 0
    for term in terms:
        shown, value = _throw(term, chance)
        detail += f" {term['sign']} {shown}"
        total += -value if term["sign"] == "-" else value
    return Roll(expression, detail.lstrip(" +"), total)


def _throw(term: regex.Match[str], chance: random.Random) -> tuple[str, int]:
    if term["number"]:
        return term["number"], int(term["number"])
    count = int(term["count"] or 1)
    if not count:
        raise Refusal(f"Roll at least one die. {_EXAMPLES}")
    lowest, highest = _faces(term["sides"])
    thrown = [chance.randint(lowest, highest) for _ in range(count)]
    kept = _kept(thrown, term["rule"], int(term["many"] or 1)) if term["rule"] else thrown
    dropped = Counter(thrown) - Counter(kept)
    shown = list(thrown)
    for face in dropped.elements():
        shown.remove(face)
    aside = f"; dropped {', '.join(map(str, dropped.elements()))}" if dropped else ""
    return f"({', '.join(map(str, shown))}{aside})", sum(shown)


def _faces(sides: str) -> tuple[int, int]:
    """The lowest and the highest."""
    if not sides.isdecimal():
        return (1, 100) if sides == "%" else (-1, 1)
    if not 1 <= int(sides) <= MAX_SIDES:
        raise Refusal(f"A die can have from 1 to {MAX_SIDES} sides. {_EXAMPLES}")
    return 1, int(sides)


def _kept(thrown: list[int], rule: str, many: int) -> list[int]:
    keep = many if rule.startswith("k") else len(thrown) - many
    if not 1 <= keep <= len(thrown):
        raise Refusal(f"Keep at least one die, and no more than you roll. {_EXAMPLES}")
    return sorted(thrown, reverse=rule in ("k", "kh", "dl"))[:keep]
