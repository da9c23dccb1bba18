"""Plays queued sound, one frame every 20 ms."""

import asyncio
import logging
import time
from collections import deque
from contextlib import suppress
from typing import Protocol

from bot.domain.speech import SAMPLE_BYTES, Audio
from bot.engine.calls.interfaces import PLAYING_RATE
from bot.errors import log_fault
from cogs.calls.codec import FRAME_SAMPLES, FRAME_SECONDS, SILENCE, Encoder

log = logging.getLogger(__name__)

MOST_QUEUED_SECONDS = 300
STUCK_SECONDS = 10.0
SILENT_FRAMES = 5  # Discord asks for these at each stop, so that listeners do not conceal a loss.


class Outlet(Protocol):
    @property
    def secured(self) -> bool: ...

    async def set_speaking(self, speaking: bool) -> None: ...

    def send_frame(self, frame: bytes) -> None: ...


class Clip:
    """The `Playback` of one stretch of sound."""

    def __init__(self, audio: Audio) -> None:
        self._rest = memoryview(audio.samples)
        self._played = 0
        self._started, self._ended = asyncio.Event(), asyncio.Event()

    @property
    def seconds_played(self) -> float:
        return self._played / SAMPLE_BYTES / PLAYING_RATE

    @property
    def seconds_left(self) -> float:
        return len(self._rest) / SAMPLE_BYTES / PLAYING_RATE

    async def started(self) -> None:
        await self._started.wait()

    async def ended(self) -> None:
        await self._ended.wait()

    def take(self, size: int) -> bytes:
        taken, self._rest = bytes(self._rest[:size]), self._rest[size:]
        self._played += len(taken)
        self._started.set()
        return taken

    def end(self) -> None:
        self._rest = memoryview(b"")
        self._started.set()
        self._ended.set()


class Sender:
    def __init__(self, outlet: Outlet) -> None:
        self._outlet = outlet
        self._queue: deque[Clip] = deque()
        self._held = self._closed = False
        self._audible = asyncio.Event()  # Something is queued, and not held.
        self._task = asyncio.create_task(self._run(), name="call sender")

    def enqueue(self, audio: Audio) -> Clip:
        """Sound that does not fit in the queue, or comes after the end, is dropped at once."""
        if audio.rate != PLAYING_RATE or len(audio.samples) % SAMPLE_BYTES:
            raise ValueError(f"A call plays whole samples at {PLAYING_RATE} Hz")
        clip = Clip(audio)
        queued = sum(each.seconds_left for each in self._queue)
        if self._closed or queued + audio.seconds > MOST_QUEUED_SECONDS:
            clip.end()
        else:
            self._queue.append(clip)
            self._update()
        return clip

    def hold(self, held: bool) -> None:
        self._held = held
        self._update()

    def hush(self) -> None:
        while self._queue:
            self._queue.popleft().end()
        self._update()

    def close(self) -> None:
        self._closed = True
        self.hush()
        self._task.cancel()

    def _update(self) -> None:
        if self._queue and not self._held:
            self._audible.set()
        else:
            self._audible.clear()

    async def _run(self) -> None:
        while not self._closed:
            await self._audible.wait()
            try:
                await self._play()
                await self._trail_off()
            except Exception as error:
                log_fault(log, "Playing in a call failed", error)
                self.hush()

    async def _play(self) -> None:
        encoder = Encoder()  # An old one still holds a few milliseconds of what was hushed.
        due = last_sent = time.monotonic()
        while self._audible.is_set():
            await self._outlet.set_speaking(True)
            now = time.monotonic()
            if self._outlet.secured and self._audible.is_set():
                self._outlet.send_frame(encoder.encode(self._next_samples()))
                last_sent = now
            elif now - last_sent > STUCK_SECONDS:
                log.warning("Sound was dropped, as the call is not connected or not encrypted.")
                self.hush()
            # Makes up for one late frame. After a longer stall the clock starts again.
            due = max(due + FRAME_SECONDS, now)
            await asyncio.sleep(due - time.monotonic())

    def _next_samples(self) -> bytes:
        """A frame's worth, which may span clips."""
        samples = b""
        while self._queue and (wanted := FRAME_SAMPLES * SAMPLE_BYTES - len(samples)):
            samples += self._queue[0].take(wanted)
            if not self._queue[0].seconds_left:
                self._queue.popleft().end()
        self._update()
        return samples

    async def _trail_off(self) -> None:
        for _ in range(SILENT_FRAMES):
            self._outlet.send_frame(SILENCE)
            with suppress(TimeoutError):
                async with asyncio.timeout(FRAME_SECONDS):
                    await self._audible.wait()
                    return
        await self._outlet.set_speaking(False)
