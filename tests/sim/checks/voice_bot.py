"""What the voice checks add to a plain discord.py client."""

import struct
from dataclasses import dataclass

import davey
import discord
import numpy as np
from discord.gateway import DiscordVoiceWebSocket
from discord.voice_state import VoiceConnectionState
from nacl.secret import Aead

from bot.domain.speech import Audio
from tests.sim.discord.voice import opus
from tests.sim.discord.voice.rtp import SILENCE


def tone(hertz, seconds, rate=16_000):
    wave = 8000 * np.sin(2 * np.pi * hertz * np.arange(int(seconds * rate)) / rate)
    return Audio(wave.astype("<i2").tobytes(), rate)


def pitch(audio):
    spectrum = np.abs(np.fft.rfft(np.frombuffer(audio.samples, "<i2")))
    return spectrum.argmax() / audio.seconds


class Tone(discord.AudioSource):
    def __init__(self, hertz):
        self._frames = iter(opus.encode(tone(hertz, 0.2)))

    def is_opus(self):
        return True

    def read(self):
        return next(self._frames, b"")


class Resuming(VoiceConnectionState):
    """To resume, discord.py 2.7.1 waits for gateway events that nothing has caused."""

    async def _connect(self, reconnect, timeout, self_deaf, self_mute, resume):
        if not resume:
            await super()._connect(reconnect, timeout, self_deaf, self_mute, resume)
            return
        await self.ws.close()
        self.ws = await DiscordVoiceWebSocket.from_connection_state(
            self, resume=True, hook=self.hook, seq_ack=self.ws.seq_ack
        )


@dataclass
class Received:
    sequence: int
    timestamp: int
    frame: bytes


class Listener(discord.VoiceClient):
    """It resumes, and keeps the events and packets that it is sent."""

    def create_connection_state(self):
        self.events, self.datagrams = [], []

        async def keep(socket, message):
            self.events.append((message["op"], message["d"]))

        return Resuming(self, hook=keep)

    def listen(self):
        self._connection.add_socket_listener(self.datagrams.append)

    def packets_of(self, person):
        ssrcs = {d["ssrc"] for op, d in self.events if op == 5 and d["user_id"] == str(person.id)}
        return [each for each in self.datagrams if int.from_bytes(each[8:12]) in ssrcs]

    def unwrap(self, packet):
        flags, _, sequence, timestamp, words = struct.unpack_from(">BBHI6xH", packet)
        nonce = packet[-4:] + bytes(20)
        frame = Aead(bytes(self.secret_key)).decrypt(packet[16:-4], packet[:16], nonce)[4 * words :]
        if flags & 0x20:
            frame = frame[: -frame[-1]]
        return Received(sequence, timestamp, frame)

    def open(self, person, packet):
        received, session = self.unwrap(packet), self._connection.dave_session
        if received.frame != SILENCE:
            received.frame = session.decrypt(person.id, davey.MediaType.audio, received.frame)
        return received
