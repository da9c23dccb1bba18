"""Listens to one speaker: where their speech begins and ends, and what it says."""

import asyncio
import time
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, suppress
from typing import Protocol

from bot.domain.speech_audio import HEARING_RATE, SAMPLE_BYTES, Audio
from bot.domain.speech_endings import has_words, sounds_unfinished
from bot.providers.speech.detector import Detector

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


class Ear:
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
