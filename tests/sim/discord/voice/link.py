"""The bot's session on the voice gateway (version 8). It outlives a socket, for a resume."""

import asyncio
import contextlib
import json
import secrets
import struct
from enum import IntEnum

from .certificate import HOST

MODE = "aead_xchacha20_poly1305_rtpsize"
DAVE_VERSION = 1
UNKNOWN_OPCODE, UNKNOWN_PROTOCOL, DISCONNECTED, CRASHED, UNKNOWN_MODE = 4001, 4012, 4014, 4015, 4016
TIMED_OUT = 4009
PATIENCE = 30  # seconds for the bot to play its part in a key change


class Op(IntEnum):
    IDENTIFY, SELECT_PROTOCOL, READY, HEARTBEAT, SESSION_DESCRIPTION = range(5)
    SPEAKING, HEARTBEAT_ACK, RESUME, HELLO, RESUMED = range(5, 10)
    CLIENTS_CONNECT, CLIENT_DISCONNECT = 11, 13
    PREPARE_TRANSITION, EXECUTE_TRANSITION, TRANSITION_READY, PREPARE_EPOCH = range(21, 25)
    EXTERNAL_SENDER, KEY_PACKAGE, PROPOSALS, COMMIT_WELCOME = range(25, 29)
    ANNOUNCE_COMMIT, WELCOME, INVALID_COMMIT = range(29, 32)


class Socket:
    """Frames wait in a queue so that synchronous code can send them, in order."""

    def __init__(self, websocket):
        self.websocket, self.outbox = websocket, asyncio.Queue()
        self.pings = self.pongs = 0
        self.dropped = False

    @property
    def open(self):
        return not (self.dropped or self.websocket.closed)

    def send(self, op, data):
        self.outbox.put_nowait(json.dumps({"op": op, "d": data}))

    async def write(self):
        with contextlib.suppress(ConnectionError):
            while True:
                match await self.outbox.get():
                    case str(text):
                        await self.websocket.send_str(text)
                    case bytes(data):
                        await self.websocket.send_bytes(data)
                    case None:
                        await self.websocket.ping()

    async def flush(self, sim):
        """Wait until the bot has read every frame so far: it answers a ping in order."""
        self.outbox.put_nowait(None)
        mark = self.pings = self.pings + 1
        await sim.until(
            lambda: self.pongs >= mark or not self.open, what="the bot to read its voice socket"
        )

    async def close(self, code):
        self.dropped = True
        await self.websocket.close(code=code)

    async def refuse(self, sim, code, reason):
        sim.refuse("VOICE", "/", code, code, reason)
        await self.close(code)


class Link:
    def __init__(self, room, session, deaf, mute, token=None):
        self.room, self.session, self.deaf, self.mute = room, session, deaf, mute
        self.sim, self.user, self.session_id = room.sim, room.sim.bot, session.id
        self.token, self.ssrc = token or secrets.token_hex(8), self.sim.voice.new_ssrc()
        self.credentials = (self.token, session.id, room.channel.guild.id)
        self.key = secrets.token_bytes(32)
        self.socket = self.discovered = self.address = self.key_package = None
        self.connected = self.in_group = self.introduced = False
        self.garble_next_commit = False
        self._frames, self._answers = [], {}

    def successor(self):
        self.end()
        return Link(self.room, self.session, self.deaf, self.mute, self.token)

    def end(self):
        self.connected = False
        self._forget_group()

    async def close(self, code):
        if self.socket:
            await self.socket.close(code)

    async def flush(self):
        if self.socket:
            await self.socket.flush(self.sim)

    def send(self, op, data):
        number = len(self._frames) + 1
        if isinstance(data, bytes):
            frame = struct.pack(">HB", number, op) + data
        else:
            frame = json.dumps({"op": op, "d": data, "seq": number})
        self._frames.append(frame)
        if self.socket.open:
            self.socket.outbox.put_nowait(frame)

    def identify(self, socket):
        self.socket = socket
        port = self.sim.voice.server.udp.get_extra_info("sockname")[1]
        self.send(Op.READY, {"ssrc": self.ssrc, "ip": HOST, "port": port, "modes": [MODE]})

    def resume(self, socket, acknowledged):
        self.socket = socket
        self.room.resumes += 1
        for frame in self._frames[max(acknowledged, 0) :]:
            socket.outbox.put_nowait(frame)
        socket.send(Op.RESUMED, None)

    async def receive(self, op, data):
        if self.room.link is not self:
            return
        match op:
            case Op.SELECT_PROTOCOL:
                await self._select(data["data"])
            case Op.SPEAKING:
                self.introduced = data["ssrc"] == self.ssrc
            case Op.KEY_PACKAGE:
                self._forget_group()
                self.key_package = data
            case Op.INVALID_COMMIT:
                self._forget_group()
            case Op.COMMIT_WELCOME | Op.TRANSITION_READY:
                self._answers[op] = data
            case _:
                await self.socket.refuse(self.sim, UNKNOWN_OPCODE, f"Opcode {op} is not simulated")

    async def _select(self, choice):
        if choice["mode"] != MODE:
            await self.socket.refuse(self.sim, UNKNOWN_MODE, "Unknown encryption mode")
        elif (choice["address"], choice["port"]) != self.discovered:
            await self.socket.refuse(self.sim, UNKNOWN_PROTOCOL, "Not the discovered address")
        else:
            self.address, self.connected = self.discovered, True
            keys = {"secret_key": list(self.key), "dave_protocol_version": DAVE_VERSION}
            self.send(Op.SESSION_DESCRIPTION, {"mode": MODE, "audio_codec": "opus", **keys})
            self.room.greet_bot()

    # The bot as a member of the group. `Keys` offers the same for a person.

    def start_over(self):
        self.in_group, self.key_package = False, None
        self.send(Op.PREPARE_EPOCH, {"epoch": 1, "protocol_version": DAVE_VERSION})
        self.send(Op.PREPARE_TRANSITION, {"transition_id": 0, "protocol_version": DAVE_VERSION})

    async def commit_to(self, proposals):
        """The bot's commit and welcome, or None if it has dropped out."""
        self._answers.clear()
        self.send(Op.PROPOSALS, proposals)
        await self._wait(lambda: Op.COMMIT_WELCOME in self._answers, "commit")
        return self._answers[Op.COMMIT_WELCOME] if self.in_group else None

    async def prepare(self, op, transition, message):
        if self.garble_next_commit:
            self.garble_next_commit, message = False, message[: len(message) // 2]
        self.send(op, transition.to_bytes(2) + message)
        if transition:  # transition 0 takes effect at once, and has no answer
            ready = {"transition_id": transition}
            await self._wait(lambda: self._answers.get(Op.TRANSITION_READY) == ready, "readiness")

    async def execute(self, transition):
        if transition and self.in_group:
            self.send(Op.EXECUTE_TRANSITION, {"transition_id": transition})
        await self.flush()

    async def _wait(self, answered, what):
        try:
            await self.sim.until(lambda: answered() or not self.in_group, PATIENCE)
        except TimeoutError:
            self.end()
            await self.socket.refuse(self.sim, TIMED_OUT, f"The bot sent no {what}")

    def _forget_group(self):
        self.in_group, self.key_package = False, None
        self.room.group.stir()
