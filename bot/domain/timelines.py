from dataclasses import dataclass
from typing import Literal

from bot.domain.realms import Place, Realm
from bot.domain.value import Value

Pace = Literal["slow burn", "natural", "fast"]
Mode = Literal["precise", "balanced", "creative"]
Length = Literal["short", "medium", "long"]
PointOfView = Literal["as written", "first person", "second person", "third person"]


class StorySettings(Value):
    """A player's preferences for one timeline. They are not rewound."""

    pace: Pace = "natural"
    mode: Mode = "balanced"
    length: Length = "medium"
    point_of_view: PointOfView = "as written"
    language: str = ""


class Call(Value):
    """A reply that is owed. It is stored, so that it is still owed after a crash."""

    retake: bool = False  # it replaces the head instead of following it
    hint: str = ""


@dataclass(frozen=True)
class Timeline:
    id: int
    story_id: int
    realm: Realm
    owner_id: int
    character_id: int  # the catalogue entry
    title: str
    place: Place | None  # None once another story has taken its place, or the thread is gone
    head_id: int
    depth: int
    revision: int  # grows with every change of the path or of its text
    redo: tuple[int, ...]  # heads that undo left, the latest last
    call: Call | None
    undelivered: bool  # the head is a reply that has not been shown whole
    settings: StorySettings
    played_at: float
