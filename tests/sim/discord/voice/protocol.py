"""The voice gateway's numbers, and one socket to it."""

import asyncio
import contextlib
import json
from enum import IntEnum

MODE = "aead_xchacha20_poly1305_rtpsize"
NO_DAVE, DAVE_VERSION = 0, 1


class Close(IntEnum):
    UNKNOWN_OPCODE = 4001
    NOT_AUTHENTICATED = 4003
    AUTHENTICATION_FAILED = 4004
    SESSION_INVALID = 4006
    TIMED_OUT = 4009
    UNKNOWN_PROTOCOL = 4012
    DISCONNECTED = 4014
    CRASHED = 4015
    UNKNOWN_MODE = 4016
    DAVE_REQUIRED = 4017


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
