"""What the scene is asking of the past."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.domain.turns import Turn
from bot.memory import words

MAX_PARTS = 3


@dataclass(frozen=True)
class Query:
    parts: tuple[str, ...]  # of the latest turn
    lead_in: str  # the end of the turn before it
    speaker: str

    @property
    def text(self) -> str:
        return " ".join(self.parts)


def query_of(scene: Sequence[Turn]) -> Query | None:
    said = [(turn, words.parts(f"{turn.text}\n{turn.direction}")) for turn in scene if turn.spoken]
    said = [(turn, parts) for turn, parts in said if parts]
    if not said:
        return None
    latest, parts = said[-1]
    return Query(
        tuple(parts[-MAX_PARTS:]), said[-2][1][-1] if len(said) > 1 else "", latest.speaker
    )
