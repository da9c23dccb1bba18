"""Listening to the players in a call: who is speaking, when they stop, and what they said.

The characters are silent while any player is.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Protocol

from bot.domain.base import new_id
from bot.domain.budgets import Payer, paid_by
from bot.domain.messages import Content, Posted
from bot.domain.realms import Actor
from bot.domain.speech import HEARING_RATE, SAMPLE_BYTES, Audio, has_words, sounds_unfinished
from bot.engine.calls.interfaces import AudioLink
from bot.engine.reply.intake import MessageIntake, Outcome
from bot.engine.stories.edits import Edits
from bot.engine.voice.dictation import as_speech
from bot.errors import GreenroomError
from bot.providers.speech.detector import Detector
from bot.providers.speech.service import Speech

SPEECH_LIKELIHOOD = 0.5
ONSET_WINDOWS = 3  # of 32 ms, one after another
LEAD_IN = 0.3  # seconds kept from before the onset, which the detector is late to notice

# Seconds of silence. Work on the answer starts at the first; it is heard only after the second.
RECOGNISE_AFTER = 0.12
CLOSING_PAUSE = 0.7
CLOSING_PAUSE_IF_UNFINISHED = 1.5

SETTLED_STRETCH = 4  # seconds of speech that are not recognised again when more follows
LONGEST_STRETCH = 20
LONGEST_TURN = 60
MAX_WAITING_FRAMES = 250

_BYTES_A_SECOND = HEARING_RATE * SAMPLE_BYTES


class SpokenTurn(Protocol):
    async def recognise(self, audio: Audio) -> str: ...

    async def hand_over(self, words: str) -> None:
        """Gives all the words so far. If the speaker goes on, it is called again."""


class SpeechListener:
    """Listens to one speaker: where their speech begins and ends, and what it says."""

    def __init__(
        self,
        detector: Callable[[], Detector],
        take_floor: Callable[[], AbstractAsyncContextManager[SpokenTurn]],
    ) -> None:
        self._new_detector = detector
        self._take_floor = take_floor
        self._frames: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue(MAX_WAITING_FRAMES)
        self._sound = bytearray()
        self._voiced_at = 0.0
        self._voiced = asyncio.Event()
        self._onset = asyncio.Event()
        self._in_turn = False
        self._detecting = False

    def feed(self, audio: Audio) -> None:
        with suppress(asyncio.QueueFull):
            self._frames.put_nowait((time.monotonic(), audio.samples))

    async def listen(self) -> None:
        """Until it is cancelled."""
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._detect())
            while await self._onset.wait():
                self._in_turn = True
                async with self._take_floor() as turn:
                    await self._follow(turn)
                self._in_turn = False

    async def _detect(self) -> None:
        detector, run, last = self._new_detector(), 0, 0.0
        while True:
            arrived, samples = await self._frames.get()
            idle = not (self._in_turn or self._onset.is_set())
            if idle and arrived - last > CLOSING_PAUSE:  # the client sent nothing meanwhile
                detector, run = self._new_detector(), 0
                self._sound.clear()
            kept = LEAD_IN if idle else LONGEST_TURN
            del self._sound[: -int(kept * HEARING_RATE) * SAMPLE_BYTES]
            self._sound += samples
            last, self._detecting = arrived, True
            for likelihood in await detector.hear(samples):
                run = run + 1 if likelihood >= SPEECH_LIKELIHOOD else 0
                if run:
                    self._voiced_at = arrived
                    self._voiced.set()
                if run >= ONSET_WINDOWS:
                    self._onset.set()
            self._detecting = not self._frames.empty()

    async def _follow(self, turn: SpokenTurn) -> None:
        deadline, settled, words = time.monotonic() + LONGEST_TURN, "", ""
        while True:
            while len(self._sound) < LONGEST_STRETCH * _BYTES_A_SECOND:
                if not await self._goes_on(self._voiced_at, RECOGNISE_AFTER):
                    break
            paused_at, stretch = self._voiced_at, Audio(bytes(self._sound))
            self._onset.clear()
            if stretch.seconds >= SETTLED_STRETCH:
                self._sound.clear()
            if has_words(heard := await turn.recognise(stretch)):
                words = f"{settled} {heard}".strip()
            if stretch.seconds >= SETTLED_STRETCH:
                settled = words
            if time.monotonic() > deadline:
                break
            if self._voiced_at != paused_at:
                continue
            unfinished = sounds_unfinished(words)
            if words and not unfinished:
                await turn.hand_over(words)
            pause = CLOSING_PAUSE_IF_UNFINISHED if unfinished else CLOSING_PAUSE
            if not await self._goes_on(paused_at, pause):
                break
        if stretch.seconds < SETTLED_STRETCH:
            del self._sound[: len(stretch.samples)]
        if words:
            await turn.hand_over(words)

    async def _goes_on(self, since: float, pause: float) -> bool:
        """A timer ends the pause, since a client sends nothing while its user is silent."""
        while self._voiced_at == since:
            left = since + pause - time.monotonic()
            # On a busy machine, what has arrived but is not yet judged may be more speech.
            if left <= 0 and not (self._detecting or self._frames.qsize()):
                return False
            self._voiced.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(max(left, 0.005)):
                    await self._voiced.wait()
        return True


@dataclass(frozen=True)
class Listening:
    """The use cases that spoken words go through, as typed ones do."""

    speech: Speech
    intake: MessageIntake
    edits: Edits


@dataclass
class PlayerTurn:
    """What one player says in one go, on its way into the story."""

    through: Listening
    actor: Actor
    place_id: int
    language: str
    names: Sequence[str]  # that the recogniser should know
    on_taken: Callable[[], None]
    on_refused: Callable[[GreenroomError], Awaitable[None]]
    message_id: int = field(default_factory=new_id)  # until the transcript has a message
    words: str = ""  # as the story has them
    _offered: str = ""

    async def recognise(self, audio: Audio) -> str:
        try:
            with paid_by(Payer(self.actor.realm, self.actor.user_id)):
                return await self.through.speech.transcribe(
                    audio, language=self.language, names=self.names, urgent=True
                )
        except GreenroomError as error:
            await self.on_refused(error)
            return ""

    async def hand_over(self, words: str) -> None:
        if (words := as_speech(words)) == self._offered:
            return
        self._offered = words
        try:
            with paid_by(Payer(self.actor.realm, self.actor.user_id)):
                await self._post(Content(words, dictated=True))
        except GreenroomError as error:
            await self.on_refused(error)

    async def _post(self, content: Content) -> None:
        if self.words:
            await self.through.edits.message_edited(self.message_id, content)
        else:
            posted = Posted(self.message_id, content, time.time(), in_call=True)
            receipt = await self.through.intake.receive(self.actor, self.place_id, posted)
            if receipt.outcome is not Outcome.HEARD:
                return
            self.on_taken()
        self.words = content.text


class WhoIsSpeaking:
    def __init__(self, link: AudioLink) -> None:
        self._link = link
        self._speakers = 0
        self._clear = asyncio.Event()
        self._clear.set()
        self.transcribing = asyncio.Lock()  # held while a transcript is on its way to the thread

    @contextmanager
    def taken(self) -> Iterator[None]:
        self._speakers += 1
        self._clear.clear()
        self._link.hold(True)
        try:
            yield
        finally:
            self._speakers -= 1
            if not self._speakers:
                self._link.hold(False)
                self._clear.set()

    async def cleared(self) -> None:
        """Waits until the players have finished, and their words stand in the thread."""
        await self._clear.wait()
        async with self.transcribing:
            pass
