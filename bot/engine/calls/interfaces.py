"""What a live call needs from the channel that carries its sound."""

from collections.abc import Callable
from typing import Protocol

from bot.domain.speech_audio import Audio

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


class Link(Protocol):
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
