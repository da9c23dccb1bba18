"""Staying in a voice channel: joining, resuming, following a move of server, and joining again."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress

import discord

from bot.errors_faults import log_fault
from cogs.calls.session import BROKEN, Session

log = logging.getLogger(__name__)

HANDSHAKE_SECONDS = 10.0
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


class Presence:
    def __init__(
        self, channel: discord.VoiceChannel, session: Session, on_lost: Callable[[], None]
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
