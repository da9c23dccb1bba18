"""Which face a reply wears. A webhook's avatar cannot be edited, so it is chosen before posting."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass

from bot.domain import moods_reading as reading
from bot.domain.moods_faces import Mood
from cogs.outbound.channels_values import Voice
from cogs.outbound.streaming import LiveReply

WAIT_SECONDS = 0.8  # from the first word, for those that may show a mood


@dataclass(frozen=True)
class Looks:
    """How a character may appear at one point in a story."""

    plain: Voice
    by_mood: Mapping[Mood, Voice]
    names: tuple[str, ...]
    before: Mood | None = None

    def saying(self, text: str) -> Voice:
        if not self.by_mood:
            return self.plain
        mood = reading.opening_mood(text, self.names) or self.before or Mood.NEUTRAL
        return self.by_mood.get(mood) or self.by_mood.get(Mood.NEUTRAL, self.plain)


class Opening:
    """Holds a reply's first words back until its face is chosen."""

    def __init__(self, live: LiveReply, looks: Looks) -> None:
        self._live = live
        self._looks = looks
        self._text = ""
        self._chosen = not looks.by_mood
        self._timer: asyncio.TimerHandle | None = None

    def update(self, text: str) -> None:
        self._text = text
        if self._chosen or reading.is_settled(text, self._looks.names):
            self._release()
        elif text and self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(WAIT_SECONDS, self._release)

    def choose(self, text: str) -> None:
        """The first choice stands."""
        self.close()
        if not self._chosen:
            self._chosen = True
            self._live.voice = self._looks.saying(text)

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _release(self) -> None:
        self.choose(self._text)
        self._live.update(self._text)
