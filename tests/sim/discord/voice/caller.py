"""A person in a voice channel: what they say, and what they hear from the bot."""

import asyncio
import dataclasses
import itertools
import random
import secrets
import time
from dataclasses import dataclass, field

from bot.domain.speech import HEARING_RATE, Audio

from ..errors import possible
from . import opus, rtp
from .keys import Keys
from .protocol import Op

LOUD = 0.005  # of full scale: -46 dB
CLOSING_SILENCE = [rtp.SILENCE] * 5
FIRST_SEQUENCE, FIRST_TIMESTAMP = 2**16 - 20, 2**32 - 2 * opus.RATE  # both soon wrap


@dataclass(frozen=True)
class Spoken:
    started_at: float
    ended_at: float


@dataclass(frozen=True)
class Frame:
    at: float
    level: float
    samples: bytes = field(repr=False)

    @property
    def loud(self):
        return self.level >= LOUD


class Caller:
    deaf = mute = False

    def __init__(self, room, person):
        self.room, self.user, self.sim = room, person, room.sim
        self.ssrc, self.session_id = room.voice.new_ssrc(), secrets.token_hex(16)
        self.keys = Keys(person, room.channel.id, self.ssrc)
        self.heard, self.undecryptable = [], 0
        self.has_spoken = self.has_decrypted = False
        self._decoder, self._mouth = opus.Decoder(), asyncio.Lock()
        self._sequence, self._joined_at = itertools.count(FIRST_SEQUENCE), time.monotonic()

    async def leave(self):
        await self.room.dismiss(self)

    async def speak(self, audio, lose=0.0, reorder=0.0, seed=0, padding=False, encrypted=True):
        """`lose` and `reorder` are each packet's chances of never coming, and of coming late."""
        allowed = self in self.room.callers and self.room.channel.allows(self.user, "speak")
        possible(allowed, f"{self.user} cannot speak in {self.room.channel}")
        frames = await asyncio.to_thread(opus.encode, audio)
        async with self._mouth:
            self.introduce()
            if self.room.link:
                await self.room.link.flush()
            started_at, chance, late = time.monotonic(), random.Random(seed), []
            first_tick = int((started_at - self._joined_at) / opus.FRAME_SECONDS)
            for index, frame in enumerate(frames + CLOSING_SILENCE):
                captured_at = started_at + (index + 1) * opus.FRAME_SECONDS
                await asyncio.sleep(captured_at - time.monotonic())
                packet = self._packet(frame, first_tick + index, padding, encrypted)
                if chance.random() < lose:
                    continue
                if chance.random() < reorder and not late:
                    late = [packet]
                else:
                    self._send(packet, *late)
                    late = []
            self._send(*late)
        return Spoken(started_at, started_at + audio.seconds)

    async def send_noise(self):
        """What else reaches a bot's UDP socket. None of it is this person's speech."""
        junk = random.Random(0).randbytes(80)
        whole = rtp.media(junk, self.ssrc, 0, 0)
        self._send(
            rtp.receiver_report(self.ssrc),
            rtp.media(junk, self.ssrc + 1, 0, 0, kind=rtp.VIDEO),
            *(dataclasses.replace(whole, cut_at=size) for size in (6, 14, 40)),
            rtp.media(junk, self.ssrc + 5, 0, 0),
        )

    def audio(self, since=0.0):
        """The frames end to end, without the gaps in which the bot sent nothing."""
        samples = b"".join(frame.samples for frame in self.heard if frame.at >= since)
        return opus.resampled(Audio(samples, opus.RATE), HEARING_RATE)

    async def hears(self, since=0.0, timeout=60):
        def first():
            return next((each.at for each in self.heard if each.at >= since and each.loud), None)

        return await self.sim.until(first, timeout, f"{self.user} to hear the bot")

    async def quiet(self, seconds=0.6, timeout=60):
        """Gives the time of the last loud frame, or None if there has been none."""
        asked_at = time.monotonic()

        def last():
            return next((each.at for each in reversed(self.heard) if each.loud), None)

        def is_quiet():
            return time.monotonic() - (last() or asked_at) >= seconds

        while True:
            await self.sim.until(is_quiet, asked_at + timeout - time.monotonic(), "quiet")
            # After a stall of this process, sound may still be waiting in the socket.
            await asyncio.sleep(2 * opus.FRAME_SECONDS)
            if is_quiet():
                return last()

    def introduce(self):
        self.has_spoken = True
        speaking = {"user_id": str(self.user.id), "ssrc": self.ssrc, "speaking": 1}
        self.room.tell_bot(Op.SPEAKING, speaking)

    def take(self, frame, at):
        self.has_decrypted |= frame != rtp.SILENCE
        samples = self._decoder.decode(frame)
        self.heard.append(Frame(at, 0.0 if frame == rtp.SILENCE else opus.level(samples), samples))

    def _packet(self, frame, tick, padding, encrypted):
        if encrypted and self.room.dave_version and frame != rtp.SILENCE:
            frame = self.keys.encrypt(frame)
        timestamp = FIRST_TIMESTAMP + tick * opus.FRAME_SAMPLES
        sequence = next(self._sequence)
        return frame and rtp.media(frame, self.ssrc, sequence, timestamp, padding=padding)

    def _send(self, *packets):
        if self in self.room.callers:
            for packet in filter(None, packets):
                self.room.send_to_bot(packet)
