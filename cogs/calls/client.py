"""The voice client of a call: joining a channel, staying in it and leaving."""

import asyncio
import logging
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import discord

from bot.domain.speech import Audio
from bot.engine.calls.interfaces import Playback
from bot.errors import DeliveryError, log_fault
from cogs.calls import codec
from cogs.calls.sender import Sender
from cogs.calls.session import BROKEN, SessionClient, VoiceSession
from cogs.ui.permissions import FOR_CALLS, missing_permissions, permission_remedy

log = logging.getLogger(__name__)

HANDSHAKE_SECONDS = 10.0
JOIN_SECONDS = 20.0
OFFLINE_SECONDS = 30.0  # before giving up
NEW_SERVER_SECONDS = 5.0
LEAVING_SECONDS = 2.0
STEADY_SECONDS = 10.0
FIRST_PAUSE, LONGEST_PAUSE = 0.05, 4.0
MOST_RESUMES = 4

# Close codes
_NORMAL, _WILL_RESUME = 1000, 4000
_SENT_AWAY = {4014, 4022}  # for good, unless another server is named
_FINAL = {4012, 4016, 4017, 4021}
_SESSION_GONE = {_NORMAL, 4003, 4004, 4005, 4006, 4009, 4011}


async def connect(channel: discord.VoiceChannel, on_lost: Callable[[], None]) -> "CallClient":
    """Joins, or raises DeliveryError. `on_lost` is called once if it ends without `hang_up`."""
    await asyncio.to_thread(codec.library)
    _check_entry(channel)
    link = await channel.connect(cls=CallClient, timeout=JOIN_SECONDS)
    link.on_lost = on_lost
    return link


def _check_entry(channel: discord.VoiceChannel) -> None:
    permissions = channel.permissions_for(channel.guild.me)
    if missing := missing_permissions(permissions, "view_channel", *FOR_CALLS):
        raise DeliveryError(f"I cannot join that voice channel. {permission_remedy(missing)}")
    if channel.guild.voice_client:
        raise DeliveryError("I am already in a call in this server. Try again when it has ended.")
    if 0 < channel.user_limit <= len(channel.voice_states) and not permissions.move_members:
        raise DeliveryError("That voice channel is full. Make room for me, or use another.")


class CallClient(SessionClient):
    """An `AudioLink` whose sound is end-to-end encrypted both ways, or does not flow at all."""

    channel: discord.VoiceChannel

    def __init__(self, client: discord.Client, channel: discord.abc.Connectable) -> None:
        super().__init__(client, channel, self._announce_change)
        self.on_lost: Callable[[], None] | None = None
        self._presence = Presence(self.channel, self._session, self._end)
        self._sender = Sender(self._session)
        self._changed = asyncio.Event()
        self._ending: asyncio.Task[None] | None = None

    @property
    def secured(self) -> bool:
        """Whether sound can flow. It cannot while reconnecting, or alone in the channel."""
        return self._session.secured and not self._ending

    async def until_secured(self) -> bool:
        """False if the call ends first."""
        return await self._until(lambda: self.secured)

    def listen(self, to: frozenset[int], on_audio: Callable[[int, Audio], None]) -> None:
        if not self._ending:
            self._session.receiver.listen(to, on_audio)

    def enqueue(self, audio: Audio) -> Playback:
        return self._sender.enqueue(audio)

    def hold(self, held: bool) -> None:
        self._sender.hold(held)

    def hush(self) -> None:
        self._sender.hush()

    async def hang_up(self) -> None:
        self.on_lost = None
        await self.disconnect()

    # What discord.py calls

    async def connect(self, *, timeout: float, **options: bool) -> None:
        joined = False
        try:
            with suppress(*BROKEN):
                async with asyncio.timeout(timeout):
                    await self._presence.join()
                    joined = await self._until(self.is_connected)
        finally:
            if not joined:
                await self.hang_up()
        if not joined:
            raise DeliveryError(
                "I could not connect to Discord's voice server. Try again. If it keeps happening, "
                "the bot's operator can check that its firewall lets UDP out."
            )

    async def disconnect(self, *, force: bool = False) -> None:
        self._end()
        if self._ending:
            await asyncio.shield(self._ending)

    async def on_voice_state_update(self, data: Mapping[str, Any]) -> None:
        channel_id = data["channel_id"]
        self._presence.on_state(int(channel_id) if channel_id else None, data["session_id"])

    async def on_voice_server_update(self, data: Mapping[str, Any]) -> None:
        self._presence.on_server(data.get("endpoint"), data["token"])

    async def _until(self, condition: Callable[[], bool]) -> bool:
        while not (self._ending or condition()):
            await self._changed.wait()
        return not self._ending

    def _announce_change(self) -> None:
        self._changed.set()
        self._changed.clear()

    def _end(self) -> None:
        if not self._ending:
            self.listen(frozenset(), lambda user_id, audio: None)
            self._sender.close()
            self._ending = asyncio.create_task(self._leave(), name="call ending")
            self._announce_change()

    async def _leave(self) -> None:
        # discord.py forgets us when its gateway starts anew, so a newer call may have our place.
        replaced = self.guild.voice_client not in (self, None)
        try:
            await self._presence.leave(vacate=not replaced)
        finally:
            if self.guild.voice_client is self:
                self.cleanup()
        try:
            if self.on_lost:
                self.on_lost()
        except Exception as error:
            log_fault(log, "Ending a lost call failed", error)


class Presence:
    """Staying in a voice channel: joining, resuming, following a change of server, rejoining."""

    def __init__(
        self, channel: discord.VoiceChannel, session: VoiceSession, on_lost: Callable[[], None]
    ) -> None:
        self._channel, self._session, self._on_lost = channel, session, on_lost
        self._seated, self._assigned, self._left = (asyncio.Event() for _ in range(3))
        self._runner: asyncio.Task[None] | None = None
        self._give_up: asyncio.TimerHandle | None = None
        self._leaving = False

    async def join(self) -> None:
        await self._channel.guild.change_voice_state(channel=self._channel)
        self._restart()

    async def leave(self, vacate: bool) -> None:
        self._leaving = True
        self._watch(offline=False)
        if self._runner:
            self._runner.cancel()
            await asyncio.wait([self._runner])
        self._session.close_udp()
        if vacate:
            await self._vacate()

    def on_state(self, channel_id: int | None, session_id: str) -> None:
        if channel_id == self._channel.id:
            self._session.session_id = session_id
            self._seated.set()
            self._left.clear()
            return
        if channel_id is None:
            self._left.set()
        if self._seated.is_set():  # Kicked, or dragged to people who were not told of the call.
            self._on_lost()

    def on_server(self, endpoint: str | None, token: str) -> None:
        """No endpoint means that the server has gone, and another will be named."""
        session, endpoint = self._session, endpoint and endpoint.removeprefix("wss://")
        if self._assigned.is_set():
            if (endpoint, token) == (session.endpoint, session.token):
                return
            self._restart()
        session.endpoint, session.token = endpoint, token
        session.server_id = self._channel.guild.id
        if endpoint:
            self._assigned.set()
        else:
            self._assigned.clear()

    def _restart(self) -> None:
        if not self._leaving:
            if self._runner:
                self._runner.cancel()
            self._runner = asyncio.create_task(self._run(self._runner), name="call connection")

    async def _run(self, previous: asyncio.Task[None] | None) -> None:
        if previous:
            await asyncio.wait([previous])
        try:
            await self._stay_connected()
        except Exception as error:
            log_fault(log, "A call's connection failed", error)
        self._on_lost()

    async def _stay_connected(self) -> None:
        resumes_left, pause = 0, FIRST_PAUSE
        while True:
            began = time.monotonic()
            opened, code = await self._serve(resume=resumes_left > 0)
            log.info("A call's connection closed, with code %s.", code)
            if code in _SENT_AWAY:
                await asyncio.sleep(NEW_SERVER_SECONDS)  # `on_server` cancels this.
            if code in _SENT_AWAY | _FINAL:
                return
            steady = opened and time.monotonic() - began > STEADY_SECONDS
            pause = FIRST_PAUSE if steady else min(pause * 2, LONGEST_PAUSE)
            await asyncio.sleep(pause)
            resumes_left = MOST_RESUMES if opened else resumes_left - 1
            if code in _SESSION_GONE or resumes_left <= 0:
                resumes_left = 0
                await self._vacate()  # Only a new arrival is given a new token.
                await self._channel.guild.change_voice_state(channel=self._channel)

    async def _serve(self, resume: bool) -> tuple[bool, int | None]:
        """Runs one websocket to its end. Gives whether it ever worked, and its close code."""
        opened = False
        self._watch(offline=True)
        await self._seated.wait()
        await self._assigned.wait()
        try:
            async with asyncio.timeout(HANDSHAKE_SECONDS):
                await self._session.open(resume)
            opened = True
            self._watch(offline=False)
            while True:
                await self._session.poll()
        except BROKEN as error:
            return opened, error.code if isinstance(error, discord.ConnectionClosed) else None
        finally:
            await self._session.close_websocket(_NORMAL if self._leaving else _WILL_RESUME)

    async def _vacate(self) -> None:
        self._seated.clear()
        self._assigned.clear()
        if not self._left.is_set():
            # Waits for Discord's answer, which the next call here would take for a kick.
            with suppress(*BROKEN):
                async with asyncio.timeout(LEAVING_SECONDS):
                    await self._channel.guild.change_voice_state(channel=None)
                    await self._left.wait()

    def _watch(self, offline: bool) -> None:
        if offline and not self._give_up:
            self._give_up = asyncio.get_running_loop().call_later(OFFLINE_SECONDS, self._on_lost)
        elif not offline and self._give_up:
            self._give_up.cancel()
            self._give_up = None
