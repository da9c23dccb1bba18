"""The gateway: identify, resume, heartbeats and events."""

import asyncio
import contextlib
import json
import secrets
import time
from collections import deque

from aiohttp import WSMsgType, web

DISPATCH, HEARTBEAT, IDENTIFY, PRESENCE, VOICE_STATE, RESUME = 0, 1, 2, 3, 4, 6
INVALID_SESSION, HELLO, HEARTBEAT_ACK = 9, 10, 11
GUILDS, MEMBERS, PRESENCES, GUILD_MESSAGES, DIRECT_MESSAGES, CONTENT = (
    1 << bit for bit in (0, 1, 8, 9, 12, 15)
)
VOICE_STATES, GUILD_TYPING, DIRECT_TYPING = 1 << 7, 1 << 11, 1 << 14
GUILD_REACTIONS, DIRECT_REACTIONS = 1 << 10, 1 << 13


class Connection:
    """One socket. Frames wait in a queue so that synchronous code can send them, in order."""

    def __init__(self, socket):
        self.socket, self.session = socket, None
        self.outbox = asyncio.Queue()
        self.pings = self.pongs = 0
        self.pinged_at, self.lags = deque(), []  # a pong waits for the bot's event loop

    def send(self, op, data=None):
        self.outbox.put_nowait(json.dumps({"op": op, "d": data}))

    def ping(self):
        self.outbox.put_nowait(None)
        self.pinged_at.append(time.monotonic())
        self.pings += 1
        return self.pings

    async def write(self):
        with contextlib.suppress(ConnectionError):
            while True:
                frame = await self.outbox.get()
                await (self.socket.send_str(frame) if frame else self.socket.ping())


class Session:
    """It outlives its connection, and keeps its events for a resume."""

    def __init__(self, connection, intents, shard):
        self.id, self.frames = secrets.token_hex(16), []
        self.connection, self.intents, self.shard = connection, intents, shard

    def serves(self, guild):
        return (guild.id >> 22 if guild else 0) % self.shard[1] == self.shard[0]

    def dispatch(self, event, data):
        frame = json.dumps({"op": DISPATCH, "t": event, "s": len(self.frames) + 1, "d": data})
        self.frames.append(frame)
        if not self.connection.socket.closed:
            self.connection.outbox.put_nowait(frame)


class Gateway:
    def __init__(self, sim):
        self.sim = sim
        self.sessions, self.connections = {}, set()
        self.identifies = self.resumes = 0
        self.servers_a_shard = 2500

    @property
    def live(self):
        return [each for each in self.connections if each.session and not each.socket.closed]

    def dispatch(self, event, data, guild):
        for session in self.sessions.values():
            if session.serves(guild) and (session.intents & GUILDS or "INTERACTION" in event):
                session.dispatch(event, data)
        self.sim.changed()

    def dispatch_message(self, event, message):
        guild, bot = message.channel.guild, self.sim.bot
        for session in self.sessions.values():
            wanted = session.intents & (GUILD_MESSAGES if guild else DIRECT_MESSAGES)
            if not (wanted and session.serves(guild)):
                continue
            if event == "MESSAGE_DELETE":
                session.dispatch(event, message.location())
            elif session.intents & CONTENT or not guild or bot in (message.author, *message.pings):
                session.dispatch(event, message.payload())
            else:
                blank = {"content": "", "embeds": [], "attachments": [], "components": []}
                session.dispatch(event, message.payload() | blank)
        self.sim.changed()

    def dispatch_typing(self, user, channel):
        data = {
            "channel_id": str(channel.id),
            "user_id": str(user.id),
            "timestamp": int(time.time()),
        }
        for session in self.sessions.values():
            wanted = session.intents & (GUILD_TYPING if channel.guild else DIRECT_TYPING)
            if wanted and session.serves(channel.guild):
                session.dispatch("TYPING_START", data | channel.where())

    def dispatch_reaction(self, event, message, data):
        channel = message.channel
        data = (
            data | channel.where() | {"channel_id": str(channel.id), "message_id": str(message.id)}
        )
        for session in self.sessions.values():
            wanted = session.intents & (GUILD_REACTIONS if channel.guild else DIRECT_REACTIONS)
            if wanted and session.serves(channel.guild) and channel.visible_to(self.sim.bot):
                session.dispatch(event, data)
        self.sim.changed()

    def dispatch_voice_state(self, user, guild, state):
        for session in self.sessions.values():
            if session.serves(guild) and (session.intents & VOICE_STATES or user is self.sim.bot):
                session.dispatch("VOICE_STATE_UPDATE", state)
        self.sim.changed()

    async def flush(self):
        """Wait until the bot has read every event so far. False if no bot is there to read them.

        A WebSocket ping is answered in order and, unlike a heartbeat, is not rate-limited.
        """
        marks = {connection: connection.ping() for connection in self.live}
        await self.sim.until(
            lambda: all(c.pongs >= mark or c not in self.live for c, mark in marks.items()),
            what="the bot to read its events",
        )
        return any(connection in self.live for connection in marks)

    async def close(self, code):
        for connection in list(self.connections):
            await connection.socket.close(code=code)

    async def serve(self, request):
        socket = web.WebSocketResponse(autoping=False, timeout=1)
        await socket.prepare(request)
        connection = Connection(socket)
        self.connections.add(connection)
        writer = asyncio.create_task(connection.write())
        connection.send(HELLO, {"heartbeat_interval": 41250})
        try:
            async for frame in socket:
                if frame.type is WSMsgType.PONG:
                    connection.pongs += 1
                    connection.lags.append(time.monotonic() - connection.pinged_at.popleft())
                elif frame.type is WSMsgType.TEXT:
                    await self._receive(connection, json.loads(frame.data))
                self.sim.changed()
        finally:
            writer.cancel()
            self.connections.discard(connection)
            self.sim.changed()
        return socket

    async def _receive(self, connection, frame):
        op, data = frame["op"], frame.get("d")
        if op == HEARTBEAT:
            # discord.py notes the time only after sending, and takes a quicker answer for lag.
            asyncio.get_running_loop().call_later(0.02, connection.send, HEARTBEAT_ACK)
        elif op in (IDENTIFY, RESUME) and data["token"] != self.sim.token:
            await self._refuse(connection, 4004, "Authentication failed")
        elif op == IDENTIFY:
            await self._identify(connection, data)
        elif op == RESUME:
            self._resume(connection, data)
        elif op == VOICE_STATE:
            await self.sim.voice.request(connection.session, data)
        elif op != PRESENCE:
            await self._refuse(connection, 4001, f"Opcode {op} is not simulated")

    async def _refuse(self, connection, code, reason):
        self.sim.refuse("GATEWAY", "/", code, code, reason)
        await connection.socket.close(code=code, message=reason.encode())

    async def _identify(self, connection, data):
        sim = self.sim
        if data["intents"] & (MEMBERS | PRESENCES | (0 if sim.message_content_intent else CONTENT)):
            await self._refuse(connection, 4014, "Disallowed intent(s)")
            return
        session = Session(connection, data["intents"], data.get("shard") or [0, 1])
        guilds = [guild for guild in sim.guilds.values() if session.serves(guild)]
        guilds = [guild for guild in guilds if guild.installed == "bot"]
        if len(guilds) > self.servers_a_shard:
            await self._refuse(connection, 4011, "Sharding required")
            return
        self.identifies += 1
        connection.session = self.sessions[session.id] = session
        ready = {
            "v": 10,
            "user": sim.bot.payload(),
            "application": sim.application(),
            "guilds": [{"id": str(guild.id), "unavailable": True} for guild in guilds],
            "session_id": session.id,
            "resume_gateway_url": sim.gateway_url,
            "shard": session.shard,
        }
        session.dispatch("READY", ready)
        for guild in (each for each in guilds if not each.loading):
            in_voice = sim.voice.members_in(guild) if session.intents & VOICE_STATES else ()
            session.dispatch("GUILD_CREATE", guild.payload(in_voice) | {"unavailable": False})

    def _resume(self, connection, data):
        session = self.sessions.get(data["session_id"])
        if session is None:
            connection.send(INVALID_SESSION, False)
            return
        self.resumes += 1
        connection.session, session.connection = session, connection
        for frame in session.frames[data["seq"] :]:
            connection.outbox.put_nowait(frame)
        session.dispatch("RESUMED", {})
