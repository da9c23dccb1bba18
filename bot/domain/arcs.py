"""The kinds of relationship, the chapters of each, and where one starts."""

from bisect import bisect_right
from collections.abc import Mapping
from typing import Annotated, Literal, get_args

from pydantic import Field, ValidationError

from bot.domain.base import Value
from bot.domain.names import listed, name_key
from bot.errors import Refusal

# What the character is to the player. Open: it has not become any of these.
Arc = Literal["open", "friend", "romance", "family", "rival", "enemy", "mentor", "pupil"]
ARCS: tuple[Arc, ...] = get_args(Arc)

_USUAL = ("first impressions", "getting acquainted", "growing closer", "close", "devoted")
CHAPTERS: Mapping[Arc, tuple[str, ...]] = {
    "open": _USUAL,
    "romance": _USUAL,
    "friend": (*_USUAL[:2], "friends", "close friends", "friends for life"),
    "family": ("distant", "on speaking terms", "at ease", "close", "inseparable"),
    "rival": (
        "sizing up",
        "a worthy opponent",
        "grudging respect",
        "sworn rivals",
        "two of a kind",
    ),
    "enemy": ("at odds", "a truce", "uneasy allies", "allies", "side by side"),
    "mentor": ("on trial", "taken on", "a promising pupil", "the right hand", "equals"),
    "pupil": ("in doubt", "listening", "learning fast", "a true pupil", "equals"),
}
LAST_CHAPTER = len(_USUAL)
# These grow by trust alone, which stands for respect. The others need warmth too.
BY_TRUST: frozenset[Arc] = frozenset({"rival", "enemy", "mentor", "pupil"})

USUAL = {"warmth": 20, "trust": 20, "tension": 10}
MEASURES = tuple(USUAL)
THRESHOLDS = (30, 50, 70, 85)  # what it takes to leave each chapter but the last
_WITHIN = (20, 40, 60, 77, 90)  # where a relationship stands that starts in each chapter

START_RULES = {
    "kind": f"one of {listed(ARCS, 'or')}",
    "chapter": f"a whole number from 1 (strangers) to {LAST_CHAPTER} (devoted)",
    **dict.fromkeys(MEASURES, "a whole number from 0 to 100"),
}

ByHand = Literal["warmth", "trust", "tension", "chapter"]
Measure = Annotated[int, Field(ge=0, le=100)]
Chapter = Annotated[int, Field(ge=1, le=LAST_CHAPTER)]
Count = Annotated[int, Field(ge=0, le=1_000_000)]


def chapter_for(closeness: int) -> int:
    return bisect_right(THRESHOLDS, closeness) + 1


def chapter_named(typed: str) -> int | None:
    """By its number, or by its name in any arc."""
    if (key := name_key(typed)).isdecimal():
        return int(key) if len(key) < 4 and 1 <= int(key) <= LAST_CHAPTER else None
    return next((names.index(key) + 1 for names in CHAPTERS.values() if key in names), None)


def closeness(kind: Arc, warmth: int, trust: int) -> int:
    return trust if kind in BY_TRUST else min(warmth, trust)


class Start(Value):
    """Where a relationship starts. It holds no text, so it may pass to any audience."""

    kind: Arc = "open"
    chapter: Chapter | None = None  # what is left out follows from the rest
    warmth: Measure | None = None
    trust: Measure | None = None
    tension: Measure | None = None
    # Only from an earlier story. They are as in a relationship.
    beats: Count = 0
    mending: Count = 0
    mended: Count = 0
    betrayed: bool = False
    best_chapter: Chapter = 1
    by_hand: Annotated[tuple[ByHand, ...], Field(max_length=4)] = ()

    @property
    def measures(self) -> dict[str, int]:
        given = {name: value for name in MEASURES if (value := getattr(self, name)) is not None}
        if self.chapter:
            usual = _WITHIN[self.chapter - 1]
        else:
            usual = given.get("trust", given.get("warmth", _WITHIN[0]))
        return USUAL | {"warmth": usual, "trust": usual} | given

    @property
    def first_chapter(self) -> int:
        measures = self.measures
        return self.chapter or chapter_for(
            closeness(self.kind, measures["warmth"], measures["trust"])
        )


def start_from(written: Mapping[str, object]) -> Start | None:
    """As an author wrote it. None if every part is missing or blank."""
    typed = {key: written.get(key) for key in START_RULES}
    parts = {
        key: str(value).strip().lower().removesuffix(".0")
        for key, value in typed.items()
        if value is not None
    }
    if not (parts := {key: text for key, text in parts.items() if text}):
        return None
    if "chapter" in parts:
        parts["chapter"] = str(chapter_named(parts["chapter"]))
    try:
        return Start.model_validate(parts)
    except ValidationError as error:
        key = str(error.errors()[0]["loc"][0])
        raise Refusal(f"A relationship's {key} is {START_RULES[key]}.") from None
