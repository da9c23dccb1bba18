from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from pydantic import Field, ValidationError

from bot.domain.base import Value
from bot.domain.realms import Place, Realm
from bot.errors import Refusal

Pace = Literal["slow burn", "natural", "fast"]
Mode = Literal["precise", "balanced", "creative"]
Length = Literal["short", "medium", "long"]
PointOfView = Literal["as written", "first person", "second person", "third person"]
Joining = Literal["solo", "invited", "open"]
Turns = Literal["answer each post", "wait for all", "only when asked"]
OwnRating = Literal["auto", "general", "mature"]  # auto: the highest that is allowed
Switch = Literal["off", "on"]
Actions = Literal["skip", "narrate"]  # when a reply is spoken
Binding = Literal["everything", "when addressed"]


class StorySettings(Value):
    """A player's preferences for one timeline. They are not rewound."""

    pace: Pace = "natural"
    mode: Mode = "balanced"
    length: Length = "medium"
    point_of_view: PointOfView = "as written"
    language: str = ""
    rating: OwnRating = "auto"
    joining: Joining = "invited"
    turns: Turns = "answer each post"
    wait_seconds: int = Field(default=180, ge=1, le=86_400)  # the longest wait for all
    read_aloud: Switch = "off"
    actions: Actions = "skip"

    def changed(self, changes: Mapping[str, object]) -> "StorySettings":
        """As typed: an unknown name or value is refused, with the right ones."""
        changes = dict(changes)
        if "language" in changes:
            language = " ".join(str(changes["language"]).split())[:40]
            changes["language"] = "" if language.lower() == "auto" else language
        if unknown := changes.keys() - type(self).model_fields.keys():
            known = ", ".join(self.described()).lower()
            raise Refusal(f"There is no setting “{min(unknown)}”. There are: {known}.")
        try:
            return self.model_validate(self.model_dump() | changes)
        except ValidationError as error:
            problem = error.errors()[0]
            name = str(problem["loc"][0]).replace("_", " ").capitalize()
            raise Refusal(problem["msg"].replace("Input", name) + ".") from None

    def described(self) -> dict[str, str]:
        return {name.replace("_", " ").capitalize(): str(value or "auto") for name, value in self}


class PendingReply(Value):
    """A reply that is owed. It is stored, so that it is still owed after a crash."""

    asked: bool = True  # False: it follows a post, and so the turn style
    retake: bool = False  # it replaces the head instead of following it
    unprompted: bool = False  # it was asked for, and answers no post
    not_before: float = 0  # it is held until then, in case more is coming
    hint: str = ""
    asker: int | None = None  # the user who pays for it; the owner, if nobody asked
    speakers: tuple[int, ...] = ()  # the characters who are to answer, in order
    spoken: tuple[int, ...] = ()  # those who have already answered the same posts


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
    pending: PendingReply | None
    undelivered: bool  # the head is a reply that has not been shown whole
    settings: StorySettings
    played_at: float
    paused: bool = False
    binding: Binding | None = None  # while its place is a channel that an admin has bound
    placed_at: int = 0  # an id made when it came to its latest place, to compare with turns'
    moved_at: int = 0  # likewise, when it was last reopened in another channel
    moved_by: int | None = None
