"""What /story settings chooses."""

from collections.abc import Mapping
from typing import Literal

from pydantic import Field, ValidationError

from bot.domain.base import Value
from bot.domain.chat import Reasoning
from bot.domain.local_time import zone_named
from bot.domain.names import MAX_NAME
from bot.domain.quiet_hours import quiet_hours_named
from bot.errors import Refusal

Pace = Literal["slow burn", "natural", "fast"]
Mode = Literal["precise", "balanced", "creative"]
Length = Literal["short", "medium", "long"]
Style = Literal["as written", "scene", "novel", "chat"]
Tense = Literal["as written", "past", "present"]
PointOfView = Literal["as written", "first person", "second person", "third person"]
Joining = Literal["solo", "invited", "open"]
Turns = Literal["answer each post", "wait for all", "only when asked"]
OwnRating = Literal["auto", "general", "mature"]  # auto: the highest that is allowed
Switch = Literal["off", "on"]
Actions = Literal["skip", "narrate"]  # when a reply is spoken

# What follows a player into their next story. The rest is about who is there, or costs credits.
LASTING = frozenset(
    {
        *("preset", "pace", "mode", "length", "reasoning", "point_of_view", "language"),
        *("style", "tense", "rating", "actions", "timezone", "quiet_hours"),
    }
)
_AS_TYPED = ("preset", "language", "timezone")


class StorySettings(Value):
    """A player's preferences for one timeline. They are not rewound."""

    preset: str = Field(default="", max_length=MAX_NAME)  # blank: the character's or the server's
    pace: Pace = "natural"
    mode: Mode = "balanced"
    length: Length = "medium"
    reasoning: Reasoning = "auto"
    style: Style = "as written"
    cards_style: Style = "as written"  # what “as written” comes to. It is no setting of theirs
    tense: Tense = "as written"
    point_of_view: PointOfView = "as written"
    language: str = ""
    timezone: str = ""  # the owner's, for local_time. Others are not shown it
    rating: OwnRating = "auto"
    joining: Joining = "invited"
    turns: Turns = "answer each post"
    wait_seconds: int = Field(default=180, ge=1, le=86_400)  # the longest wait for all
    read_aloud: Switch = "off"
    actions: Actions = "skip"
    # Shown here, but stored as a consent of its own, so that no copy of the settings brings it.
    writes_first: Switch = Field(default="off", exclude=True)
    quiet_hours: str = ""  # for writing first; blank: the usual ones

    @property
    def told_as(self) -> Style:
        return self.cards_style if self.style == "as written" else self.style

    @property
    def is_chat(self) -> bool:
        return self.told_as == "chat"

    def changed(self, changes: Mapping[str, object]) -> "StorySettings":
        """As typed: an unknown name or value is refused, with the right ones."""
        changes = {
            name: value.lower() if isinstance(value, str) and name not in _AS_TYPED else value
            for name, value in changes.items()
        }
        if "language" in changes:
            language = " ".join(str(changes["language"]).split())[:40]
            changes["language"] = "" if language.lower() == "auto" else language
        if "timezone" in changes:
            changes["timezone"] = zone_named(str(changes["timezone"]))
        if "quiet_hours" in changes:
            changes["quiet_hours"] = quiet_hours_named(str(changes["quiet_hours"]))
        if unknown := changes.keys() - type(self).model_fields.keys():
            known = ", ".join(self.described()).lower()
            raise Refusal(f"There is no setting “{min(unknown)}”. There are: {known}.")
        try:
            return self.model_validate(dict(self) | changes)
        except ValidationError as error:
            problem = error.errors()[0]
            name = str(problem["loc"][0]).replace("_", " ").capitalize()
            raise Refusal(problem["msg"].replace("Input", name) + ".") from None

    def for_others(self) -> "StorySettings":
        """A time zone says roughly where the owner lives."""
        return self.but(timezone="", quiet_hours="")

    def chosen(self) -> str:
        """Those that are not as usual, in a line."""
        usual = StorySettings().described()
        told = (
            f"{name.lower()} {value}"
            for name, value in self.for_others().described().items()
            if value != usual[name]
        )
        return ", ".join(told)

    def described(self) -> dict[str, str]:
        return {
            name.replace("_", " ").capitalize(): str(value or "auto")
            for name, value in self
            if name != "cards_style"
        }
