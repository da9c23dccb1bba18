"""What a story file carries of the chronicler's work. State is folded again from these."""

from typing import Annotated

from pydantic import AfterValidator, Field

from bot.domain.base_value import Value
from bot.domain.state import KEPT
from bot.domain.state_relationships import CHAPTERS, MAX_STEPS
from bot.domain.timelines import Pace
from bot.formats.documents_text import one_line, printable

_MOST = max(KEPT.values())


def _world_field(name: str) -> str:
    if name not in KEPT:
        raise ValueError(f"the fields are {', '.join(KEPT)}")
    return name


Name = Annotated[str, AfterValidator(one_line)]
Sentence = Annotated[str, Field(max_length=1000), AfterValidator(printable)]
WorldField = Annotated[str, AfterValidator(_world_field)]
Steps = Annotated[int, Field(ge=-MAX_STEPS, le=MAX_STEPS)]
Measure = Annotated[int, Field(ge=0, le=100)]


class SavedRelationship(Value):
    """How a character stood with the player at the first scene."""

    character: Name
    warmth: Measure
    trust: Measure
    tension: Measure
    chapter: int = Field(ge=1, le=len(CHAPTERS))
    beats: int = Field(default=0, ge=0, le=1_000_000)


class SavedShift(Value):
    character: Name
    warmth: Steps = 0
    trust: Steps = 0
    tension: Steps = 0
    reason: Sentence = ""


class SavedReading(Value):
    """What the beat that ends at a turn changed."""

    skipped: bool = False
    pace: Pace = "natural"
    happened: Sentence = ""
    added: dict[WorldField, Annotated[tuple[Sentence, ...], Field(max_length=_MOST)]] = Field({})
    removed: dict[WorldField, Annotated[tuple[int, ...], Field(max_length=_MOST)]] = Field({})
    shifts: tuple[SavedShift, ...] = Field(default=(), max_length=_MOST)
    # Of the runs of beats that end here, from level 1 up.
    summaries: tuple[Annotated[str, Field(max_length=4000)], ...] = Field((), max_length=_MOST)
