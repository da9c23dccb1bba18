"""What a live call needs from a surface: a channel that carries its sound, and a room."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from bot.domain.realms import Actor
from bot.domain.speech import Audio

PLAYING_RATE = 48_000


class Playback(Protocol):
    """One stretch of sound that has been queued."""

    @property
    def seconds_played(self) -> float:
        """How much of it has gone out."""

    async def started(self) -> None:
        """Waits until some of it has gone out, or it has been dropped."""

    async def ended(self) -> None:
        """Waits until all of it has gone out, or it has been dropped."""


class AudioLink(Protocol):
    """Called on the event loop alone. Nothing here waits."""

    def listen(self, to: frozenset[int], on_audio: Callable[[int, Audio], None]) -> None:
        """From now on, decodes these users and nobody else.

        `on_audio` gets each one's sound at HEARING_RATE, in order, on the event loop. A client
        sends nothing while its user is silent.
        """

    def enqueue(self, audio: Audio) -> Playback:
        """Plays it, at PLAYING_RATE, after what is already queued, with no gap."""

    def hold(self, held: bool) -> None:
        """Falls silent at once, or goes on from where it was."""

    def hush(self) -> None:
        """Drops all that is queued."""


@dataclass(frozen=True)
class RoomMember:
    actor: Actor
    sees_channel: bool  # the one that the story's thread belongs to
    sees_private_threads: bool  # there, without being in them


class Room(Protocol):
    """A voice channel, and the thread of the story that is played in it."""

    @property
    def age_restricted(self) -> bool: ...

    def listeners(self) -> Sequence[RoomMember]:
        """The people in it at this moment."""

    async def connect(self, on_lost: Callable[[str], None]) -> AudioLink:
        """Joins it, and says there that the bot is listening. `on_lost` is given the cause."""

    async def ask_consent(self, player: Actor) -> None: ...

    async def show_transcript(self, speaker: str, words: str) -> int:
        """Returns the id of the message."""

    async def leave(self) -> None:
        """Whether or not it was ever joined."""
