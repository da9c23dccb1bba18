"""The bot's session on the voice gateway (version 8). It outlives a socket, for a resume."""

import json
import secrets
import struct

from .certificate import HOST
from .protocol import DAVE_VERSION, MODE, NO_DAVE, Close, Op

PATIENCE = 30  # seconds for the bot to play its part in a key change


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
                await self.socket.refuse(
                    self.sim, Close.UNKNOWN_OPCODE, f"Opcode {op} is not simulated"
                )

    async def _select(self, choice):
        if choice["mode"] != MODE:
            await self.socket.refuse(self.sim, Close.UNKNOWN_MODE, "Unknown encryption mode")
        elif (choice["address"], choice["port"]) != self.discovered:
            await self.socket.refuse(self.sim, Close.UNKNOWN_PROTOCOL, "Not the discovered address")
        else:
            self.address, self.connected = self.discovered, True
            keys = {"secret_key": list(self.key), "dave_protocol_version": self.room.dave_version}
            self.send(Op.SESSION_DESCRIPTION, {"mode": MODE, "audio_codec": "opus", **keys})
            self.room.greet_bot()

    async def downgrade(self, transition):
        self.send(Op.PREPARE_TRANSITION, {"transition_id": transition, "protocol_version": NO_DAVE})
        await self._wait_until_ready(transition)
        self.room.dave_version = NO_DAVE
        await self.execute(transition)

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
            await self._wait_until_ready(transition)

    async def execute(self, transition):
        if transition and self.in_group:
            self.send(Op.EXECUTE_TRANSITION, {"transition_id": transition})
        await self.flush()

    async def _wait_until_ready(self, transition):
        ready = {"transition_id": transition}
        await self._wait(lambda: self._answers.get(Op.TRANSITION_READY) == ready, "readiness")

    async def _wait(self, answered, what):
        try:
            await self.sim.until(lambda: answered() or not self.in_group, PATIENCE)
        except TimeoutError:
            self.end()
            await self.socket.refuse(self.sim, Close.TIMED_OUT, f"The bot sent no {what}")

    def _forget_group(self):
        self.in_group, self.key_package = False, None
        self.room.group.stir()
