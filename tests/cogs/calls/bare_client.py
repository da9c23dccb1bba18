"""A bare client in a simulated voice channel, and tones to send through it."""

import asyncio
import time
from collections import defaultdict

import numpy as np

from bot.domain.speech import Audio
from cogs.calls.client import connect
from tests.sim.discord.voice import opus, rtp
from tests.sim.discord.voice.caller import CLOSING_SILENCE

FRAME_BYTES = 640  # as heard


def tone(hertz, seconds=0.2, rate=48_000):
    wave = 8000 * np.sin(2 * np.pi * hertz * np.arange(round(rate * seconds)) / rate)
    return Audio(wave.astype("<i2").tobytes(), rate)


def is_tone(samples, hertz):
    wave = np.frombuffer(samples, "<i2")
    peak = np.abs(np.fft.rfft(wave, 16_000)).argmax()
    return abs(peak - hertz) < 15 and wave.std() > 2000


class BareClient:
    def __init__(self, sim):
        self.sim, self.guild = sim, sim.add_guild("Tavern")
        self.channel = self.guild.add_channel("Booth", kind="voice")
        self.other = self.guild.add_channel("Cellar", kind="voice")
        self.ann, self.bob = self.guild.add_member("ann"), self.guild.add_member("bob")
        self.room, self.client = self.channel.voice, None
        self.heard, self.lost = defaultdict(bytes), []

    async def connect(self):
        channel = self.client.get_channel(self.channel.id)
        self.link = await connect(channel, lambda: self.lost.append(True))
        self.listen(self.ann, self.bob)

    async def start(self):
        caller = await self.ann.join_voice(self.channel)
        await self.connect()
        await self.secured()
        return caller

    async def secured(self):
        await self.room.secured()
        assert await self.link.until_secured()

    def listen(self, *people):
        self.link.listen(frozenset(person.id for person in people), self._hear)

    def _hear(self, user_id, audio):
        assert audio.rate == 16_000
        self.heard[user_id] += audio.samples

    async def frames_from(self, caller, count):
        """Waits for that many frames, and takes all that have been heard."""
        await self.sim.until(lambda: len(self.heard[caller.user.id]) >= count * FRAME_BYTES)
        return self.heard.pop(caller.user.id)

    async def hears(self, caller, hertz=440):
        said = tone(hertz, 0.1)
        await caller.speak(said)
        heard = await self.frames_from(caller, len(opus.encode(said) + CLOSING_SILENCE))
        assert is_tone(heard[: 5 * FRAME_BYTES], hertz)

    async def is_heard_by(self, caller, hertz=660):
        since = time.monotonic()
        await self.link.enqueue(tone(hertz, 0.1)).ended()
        await self.sim.until(lambda: caller.audio(since).seconds >= 0.19)
        assert is_tone(caller.audio(since).samples[: 5 * FRAME_BYTES], hertz)

    async def works_both_ways(self, caller):
        await self.secured()
        await asyncio.gather(self.hears(caller), self.is_heard_by(caller))
        assert not self.lost

    def send(self, caller, frames, order=None, first=0):
        """Sends the frames all at once, so that no timer decides what becomes of them."""
        for index in order or range(len(frames)):
            self.room.send_to_bot(rtp.media(frames[index], caller.ssrc, first + index, 0))


def encrypted(caller, audio):
    return [caller.keys.encrypt(frame) for frame in opus.encode(audio)]
