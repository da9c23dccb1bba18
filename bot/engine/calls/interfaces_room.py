"""What a live call needs from a surface, besides its sound."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from bot.domain.realms import Actor
from bot.engine.calls.interfaces import Link


@dataclass(frozen=True)
class Listener:
    actor: Actor
    sees_channel: bool  # the one that the story's thread belongs to
    sees_private_threads: bool  # there, without being in them


class Room(Protocol):
    """A voice channel, and the thread of the story that is played in it."""

    @property
    def age_restricted(self) -> bool: ...

    def listeners(self) -> Sequence[Listener]:
        """The people in it at this moment."""

    async def connect(self, on_lost: Callable[[str], None]) -> Link:
        """Joins it, and says there that the bot is listening. `on_lost` is given the cause."""

    async def ask_consent(self, player: Actor) -> None: ...

    async def show_transcript(self, speaker: str, words: str) -> int:
        """Returns the id of the message."""

    async def leave(self) -> None:
        """Whether or not it was ever joined."""
