"""One session with a voice server. All that leans on discord.py's voice internals is here.

discord.py 2.7.1 speaks the websocket's protocol and does the DAVE handshake. Its reader thread
is not used, as that can wait 30 s on a closed socket. With the socket on the event loop, davey's
keys are also used by one thread alone, which is all that they allow.
"""

import asyncio
import logging
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import aiohttp
import davey
import discord
from discord.gateway import DiscordVoiceWebSocket
from discord.utils import MISSING
from discord.voice_state import VoiceConnectionState

from bot.engine.calls.interfaces import PLAYING_RATE
from bot.errors import log_fault
from cogs.calls import codec
from cogs.calls.codec import FRAME_SAMPLES
from cogs.calls.receiver import Receiver

log = logging.getLogger(__name__)

BROKEN = (discord.ConnectionClosed, aiohttp.ClientError, OSError)  # which includes time-outs
QUIET_SECONDS = 20  # Heartbeats are answered every 5 s.
CLOSING_SECONDS = 1
_PAUSE_SAMPLES = 10 * FRAME_SAMPLES
_DAVE_MARKER = b"\xfa\xfa"
_DISCOVERY_BYTES = 74
_KEEPALIVE = bytes(8)
_LARGEST_DATAGRAM = 4096
_MOST_AT_ONCE = 32  # so that a flood leaves the loop time for other work


class VoiceSession(VoiceConnectionState):
    def __init__(self, voice_client: discord.VoiceClient, on_change: Callable[[], None]) -> None:
        # The base's initialiser starts the reader thread.
        self.voice_client = voice_client
        self.token = self.session_id = self.endpoint = self.server_id = None
        self.ws = self.ssrc = self.mode = self.secret_key = MISSING
        self.dave_session = None
        self.receiver = Receiver(self)
        self._on_change = on_change
        self._udp: Udp | None = None
        self._discovery: Callable[[bytes], Any] | None = None
        self._online = self._speaking = False
        self._sent = self._timestamp = 0
        self._began = time.monotonic()

    def is_connected(self) -> bool:
        return self._online

    @property
    def secured(self) -> bool:
        return self._online and self.can_encrypt

    @property
    def transport_key(self) -> bytes:
        return bytes(self.secret_key)

    async def open(self, resume: bool) -> None:
        """Connects. discord.py's own resume waits for events that a resume never brings."""
        if not resume:
            self._start_afresh()
        self.ws = await DiscordVoiceWebSocket.from_connection_state(
            self, resume=resume, hook=self._on_message, seq_ack=self.ws.seq_ack if resume else -1
        )
        while not self._online:
            await self.poll()

    async def poll(self) -> None:
        """Handles one message. Unlike discord.py's, it never swallows a cancellation."""
        message = await self.ws.ws.receive(QUIET_SECONDS)
        if message.type is aiohttp.WSMsgType.TEXT:
            await self.ws.received_message(message.json())
        elif message.type is aiohttp.WSMsgType.BINARY:
            await self._on_key_message(message.data)
        else:
            code = message.data if message.type is aiohttp.WSMsgType.CLOSE else None
            raise discord.ConnectionClosed(self.ws.ws, shard_id=None, code=code)
        self.receiver.retry_parked()
        self._on_change()

    async def close_websocket(self, code: int) -> None:
        self._online = self._speaking = False
        self._on_change()
        if self.ws:
            with suppress(*BROKEN):
                async with asyncio.timeout(CLOSING_SECONDS):
                    await self.ws.close(code)

    def close_udp(self) -> None:
        self.receiver.reset()
        if self._udp:
            self._udp.close()

    async def set_speaking(self, speaking: bool) -> None:
        if self.secured and speaking != self._speaking:
            self._speaking = speaking
            with suppress(*BROKEN):  # `poll` will notice.
                await self.ws.speak(discord.SpeakingState(int(speaking)))

    def send_frame(self, frame: bytes) -> None:
        """Sends nothing unless it is secured, where discord.py would send it in the clear."""
        if not (self.secured and self.dave_session and self._udp):
            return
        clock = round((time.monotonic() - self._began) * PLAYING_RATE)
        if clock - self._timestamp > _PAUSE_SAMPLES:
            self._timestamp = clock  # RTP's time runs on through a pause.
        payload = self.dave_session.encrypt_opus(frame)
        self._udp.send(
            codec.seal(payload, self.transport_key, self.ssrc, self._sent, self._timestamp)
        )
        self._sent += 1
        self._timestamp += FRAME_SAMPLES

    def decrypt(self, user_id: int, payload: bytes) -> bytes | None:
        if not (self.dave_session and payload.endswith(_DAVE_MARKER)):
            return None
        try:
            frame = self.dave_session.decrypt(user_id, davey.MediaType.audio, payload)
        except ValueError:
            return None
        # Around a downgrade, davey hands back whatever was not encrypted.
        return frame if frame != payload else None

    def add_socket_listener(self, callback: Callable[[bytes], Any]) -> None:
        """discord.py calls this to wait for the answer to IP discovery."""
        self._discovery = callback

    def remove_socket_listener(self, callback: Callable[[bytes], Any]) -> None:
        if self._discovery is callback:
            self._discovery = None

    def _start_afresh(self) -> None:
        self.close_udp()
        self._udp = Udp(self._on_datagram)
        self.socket, self.secret_key = self._udp.socket, MISSING
        self.dave_protocol_version, self.dave_downgraded = 0, False
        self.dave_pending_transitions = {}
        # Until this exists discord.py ignores DAVE's messages, even the offer of an upgrade.
        self.dave_session = davey.DaveSession(
            davey.DAVE_PROTOCOL_VERSION, self.user.id, self.voice_client.channel.id
        )

    def _on_datagram(self, datagram: bytes) -> None:
        if self.secret_key:
            self.receiver.receive(datagram)
        elif self._discovery and len(datagram) == _DISCOVERY_BYTES:
            self._discovery(datagram)

    async def _on_message(self, ws: DiscordVoiceWebSocket, message: dict[str, Any]) -> None:
        op, data = message["op"], message["d"]
        if op in (ws.SESSION_DESCRIPTION, ws.RESUMED):
            self._online = True
        elif op == ws.SPEAKING:
            self.receiver.introduce(int(data["user_id"]), data["ssrc"])
        elif op == ws.CLIENT_DISCONNECT:
            self.receiver.forget(int(data["user_id"]))
        elif op == ws.HEARTBEAT_ACK and self._online and self._udp:
            self._udp.send(_KEEPALIVE)  # or a router forgets us while we only listen

    async def _on_key_message(self, message: bytes) -> None:
        try:
            await self.ws.received_binary_message(message)
        except ValueError as error:
            # Proposals that davey refuses end discord.py's polling. Another member's commit may
            # still serve, and if it does not, discord.py asks to be let in again.
            log_fault(log, "A change to a call's keys was refused", error)


class SessionClient(discord.VoiceClient):
    """A voice client whose connection is a `VoiceSession`."""

    supported_modes = (codec.MODE,)

    def __init__(
        self,
        client: discord.Client,
        channel: discord.abc.Connectable,
        on_change: Callable[[], None],
    ) -> None:
        self._session = VoiceSession(self, on_change)
        super().__init__(client, channel)

    def create_connection_state(self) -> VoiceSession:
        return self._session


class Udp:
    """The socket that carries a call's sound, read on the event loop."""

    def __init__(self, on_datagram: Callable[[bytes], None]) -> None:
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.setblocking(False)
        self._on_datagram = on_datagram
        self._loop = asyncio.get_running_loop()
        self._loop.add_reader(self.socket, self._read)

    def send(self, datagram: bytes) -> None:
        with suppress(OSError):  # Any datagram may be lost.
            self.socket.send(datagram)

    def close(self) -> None:
        if self.socket.fileno() >= 0:
            self._loop.remove_reader(self.socket)
            self.socket.close()

    def _read(self) -> None:
        for _ in range(_MOST_AT_ONCE):
            try:
                datagram = self.socket.recv(_LARGEST_DATAGRAM)
            except OSError:
                return
            self._on_datagram(datagram)
