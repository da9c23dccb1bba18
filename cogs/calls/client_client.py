"""The voice client of a call, and how to get one."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import discord

from bot.domain.speech_audio import Audio
from bot.engine.calls.interfaces import Playback
from bot.errors import DeliveryError
from bot.errors_faults import log_fault
from cogs.calls import codec
from cogs.calls import codec_rtp as rtp
from cogs.calls.client import Presence
from cogs.calls.sender import Sender
from cogs.calls.session import BROKEN, Session
from cogs.ui.permissions import FOR_CALLS, missing_permissions, permission_remedy

log = logging.getLogger(__name__)

JOIN_SECONDS = 20.0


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


class CallClient(discord.VoiceClient):
    """A `Link` whose sound is end-to-end encrypted both ways, or does not flow at all."""

    channel: discord.VoiceChannel
    supported_modes = (rtp.MODE,)

    def __init__(self, client: discord.Client, channel: discord.abc.Connectable) -> None:
        self._session = Session(self, self._announce_change)
        super().__init__(client, channel)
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

    def create_connection_state(self) -> Session:
        return self._session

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
