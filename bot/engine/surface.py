"""What the engine needs from a surface in order to show a story."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import Protocol

from bot.domain.memories import Offer
from bot.domain.moods import Mood
from bot.domain.timelines import PendingReply, Timeline
from bot.domain.turns import Drawing, Turn
from bot.errors import GreenroomError


@dataclass(frozen=True)
class Speaker:
    name: str
    tagline: str
    picture: str | None  # its hash
    names: tuple[str, ...] = ()  # all that its replies may call it
    faces: Mapping[Mood, str] = field(default_factory=dict)  # the hashes of its expressions
    version: int = 0  # of its card


@dataclass(frozen=True)
class ShownTurn:
    """A character's turn, ready to show."""

    speaker: Speaker
    turn: Turn
    take: int  # counted from 1
    takes: int
    greeting: tuple[int, int] | None = None  # which of how many, while it can be swapped
    texted: bool = False  # it is a reply in a chat
    in_company: bool = False  # the scene has other characters
    reacts_to: int | None = None  # the player's message, if its emoji is to be a reaction on that


class StreamingReply(Protocol):
    """A reply that is still being written."""

    @property
    def shown(self) -> bool:
        """Whether the player can see any of it yet."""

    def update(self, text: str) -> None:
        """Gives the whole text so far. It never waits."""

    async def finish(self, shown_turn: ShownTurn) -> None: ...


class Surface(Protocol):
    """Any of these may raise DeliveryError. The timeline always has a place."""

    def stream_reply(
        self, timeline: Timeline, speaker: Speaker
    ) -> AbstractAsyncContextManager[StreamingReply]:
        """Leaving the block without finishing the partial reply withdraws it."""

    async def age_restricted(self, timeline: Timeline) -> bool:
        """Whether its place is, at this moment."""

    async def only_read_by(self, timeline: Timeline, user_ids: Collection[int]) -> bool:
        """Whether it is known that nobody else is in its place. It never raises."""

    async def have_left(self, timeline: Timeline, user_ids: Collection[int]) -> set[int]:
        """Those of them who are known to have left its place. It never raises."""

    async def show_waiting(self, timeline: Timeline, names: Sequence[str], until: float) -> None:
        """Says whom the story waits for, in place of what it said before. With none, that goes."""

    async def show(self, timeline: Timeline, shown_turn: ShownTurn) -> None:
        """Shows a turn whole, unless it is already there."""

    async def remove_pictures(self, timeline: Timeline, *, title_cards: bool = False) -> None:
        """Those of a first scene that gives way to another. Title cards go only with the story."""

    async def replace(self, timeline: Timeline, old: Turn, shown_turn: ShownTurn) -> None:
        """Shows other words where `old` stands."""

    async def strike(self, timeline: Timeline, turns: Sequence[Turn]) -> None:
        """Removes these characters' turns from view, where the surface can."""

    async def require_recordings(self, timeline: Timeline) -> None:
        """Refuses if a recording could not be shown there, before one is made."""

    async def show_recording(
        self, timeline: Timeline, speaker: Speaker, turn: Turn, ogg: bytes
    ) -> bool:
        """False if the turn has gone or changed. `replace` and `strike` remove it with the turn."""

    async def require_pictures(self, timeline: Timeline) -> None:
        """Refuses if a picture could not be shown there, before one is drawn."""

    async def show_picture(
        self, timeline: Timeline, speaker: Speaker, turn: Turn, drawing: Drawing
    ) -> None:
        """`strike` removes it."""

    async def show_cards_picture(
        self, timeline: Timeline, speaker: Speaker, name: str, jpeg: bytes
    ) -> None:
        """One that the first scene shows, unless the one of that name is already there."""

    async def tell(
        self, timeline: Timeline, text: str, *, cut: bool = False, aloud: bool = False
    ) -> None:
        """Says something out of character, in small print unless `aloud`.

        `cut`: what stands above is no longer the story.
        """

    async def aside(self, timeline: Timeline, question: str, answer: str) -> None:
        """Shows the narrator's answer, visibly out of character."""

    async def announce_whisper(self, timeline: Timeline, whisper: Turn, to: str) -> None:
        """Lets a player know of it, and shows nobody else its words. `strike` removes that."""

    async def offer_memories(self, timeline: Timeline, offer: Offer) -> None:
        """Mentions, quietly, that memories are waiting for their owners."""

    async def fail(self, timeline: Timeline, error: GreenroomError, pending: PendingReply) -> None:
        """Says why a reply did not come, and offers to try again."""
