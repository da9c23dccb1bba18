"""One path through a story, and the reply that it is owed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from bot.domain.base import Value
from bot.domain.realms import Place, Realm
from bot.domain.story_settings import StorySettings

Binding = Literal["everything", "when addressed", "when it fits"]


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
    overdue: tuple[int, ...] = ()  # those who were still to speak when another post came
    joins_in: bool = False  # nobody asked: it takes up a channel's talk, and the server pays
    reason: str = ""  # why the character writes first; see `Turn.reason`
    first_try: int = 0  # its row in `first_messages`, if no player asked for it

    @property
    def yet_to_speak(self) -> tuple[int, ...]:
        """Whom a new post must not silence. It does call off another take, or an unasked one."""
        return (
            ()
            if self.first_try or self.joins_in
            else (*self.overdue, *self.speakers[self.retake :])
        )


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
    # By character. `binding` is the widest of these, and stands for any who is left out.
    answers: Mapping[int, Binding] = field(default_factory=dict, hash=False)

    @property
    def needs_address(self) -> bool:
        """Whether a message enters its story only by being addressed to a character."""
        return self.binding in ("when addressed", "when it fits")

    def zone_of(self, user_id: int | None) -> str:
        """The story's time zone, if it is theirs: they own it, or it is a channel's."""
        return self.settings.timezone if self.binding or user_id == self.owner_id else ""

    def answers_of(self, character_id: int) -> Binding | None:
        return self.binding and self.answers.get(character_id, self.binding)
