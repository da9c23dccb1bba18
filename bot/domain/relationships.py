"""How a character stands with a persona, and how fast that may change."""

from collections.abc import Mapping
from typing import NamedTuple

from bot.domain.base import Value
from bot.domain.setups import Player
from bot.domain.story_settings import Pace

MEASURES = ("warmth", "trust", "tension")
CHAPTERS = ("first impressions", "getting acquainted", "growing closer", "close", "devoted")
# The warmth and the trust that it takes to leave each chapter but the last.
THRESHOLDS = (30, 50, 70, 85)
MAX_STEPS = 2  # in one beat
STEP: Mapping[Pace, int] = {"slow burn": 1, "natural": 2, "fast": 4}
CHAPTER_BEATS: Mapping[Pace, int] = {"slow burn": 12, "natural": 5, "fast": 2}
REASONS_KEPT = 3


class Pair(NamedTuple):
    user_id: int
    persona_id: int
    character_id: int

    @classmethod
    def of(cls, player: Player, character_id: int) -> "Pair":
        return cls(player.user_id, player.persona.id, character_id)


class Shift(Value):
    """One beat that a pair shared, and the steps that it moved them, if any."""

    pair: Pair
    warmth: int = 0
    trust: int = 0
    tension: int = 0
    reason: str = ""


class Reason(Value):
    text: str
    depth: int
    moved: dict[str, int]  # by measure

    @property
    def told(self) -> str:
        moved = ", ".join(f"{measure} {by:+}" for measure, by in self.moved.items())
        return f"{self.text} ({moved})" if moved else self.text


class Relationship(Value):
    pair: Pair
    warmth: int = 20
    trust: int = 20
    tension: int = 10
    chapter: int = 1
    beats: int = 0  # shared in this chapter
    reasons: tuple[Reason, ...] = ()  # the latest last

    @property
    def chapter_name(self) -> str:
        return CHAPTERS[self.chapter - 1]

    @property
    def standing(self) -> str:
        return f"Chapter {self.chapter} of {len(CHAPTERS)}: {self.chapter_name}"

    @property
    def values_told(self) -> str:
        return " · ".join(f"{name.capitalize()} {value}" for name, value in self.measures.items())

    @property
    def measures(self) -> dict[str, int]:
        return {measure: getattr(self, measure) for measure in MEASURES}

    def shifted(self, shift: Shift, pace: Pace, depth: int) -> "Relationship":
        values = {}
        for measure, value in self.measures.items():
            steps = max(-MAX_STEPS, min(MAX_STEPS, getattr(shift, measure)))
            values[measure] = max(0, min(100, value + steps * STEP[pace]))
        after = self.moved_to(values, shift.reason, depth).but(beats=self.beats + 1)
        earned = (
            after.chapter < len(CHAPTERS)
            and after.beats >= CHAPTER_BEATS[pace]
            and min(after.warmth, after.trust) >= THRESHOLDS[after.chapter - 1]
        )
        return after.in_chapter(after.chapter + 1) if earned else after

    def moved_to(self, values: Mapping[str, int], why: str, depth: int) -> "Relationship":
        before = self.measures
        moved = {name: value - before[name] for name, value in values.items()}
        moved = {name: by for name, by in moved.items() if by}
        if not moved:
            return self
        reasons = (*self.reasons, Reason(text=why, depth=depth, moved=moved))
        return self.but(**values, reasons=reasons[-REASONS_KEPT:])

    def in_chapter(self, chapter: int) -> "Relationship":
        return self.but(chapter=chapter, beats=0)
