"""A voice channel and a story's thread, as the engine's room."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar, cast

import discord

from bot.domain.realms import Actor, server_realm
from bot.engine.calls.interfaces import Link
from bot.engine.calls.interfaces_room import Listener
from bot.errors import DeliveryError
from cogs.calls.room_consent import consent_buttons, terms
from cogs.client import Greenroom
from cogs.inbound.intake_transcripts import transcript
from cogs.ui.context import member_actor
from cogs.ui.text import plain

if TYPE_CHECKING:
    from cogs.calls.client_client import CallClient

C = TypeVar("C", bound=discord.abc.Snowflake)


class DiscordRoom:
    def __init__(
        self,
        bot: Greenroom,
        channel: discord.VoiceChannel,
        place: discord.Thread | discord.TextChannel,
    ) -> None:
        self._bot = bot
        self._channel = channel
        self._place = place
        self._link: CallClient | None = None
        self._announced = False

    @property
    def age_restricted(self) -> bool:
        return self._current(self._channel).is_nsfw()

    def listeners(self) -> Sequence[Listener]:
        channel, place = self._current(self._channel), self._current(self._place)
        guild, found = channel.guild, []
        for user_id in channel.voice_states:
            if (member := guild.get_member(user_id)) is None:
                found.append(Listener(Actor(server_realm(guild.id), user_id, ""), False, False))
            elif not member.bot:
                allowed = place.permissions_for(member)
                found.append(
                    Listener(member_actor(member), allowed.view_channel, allowed.manage_threads)
                )
        return found

    async def connect(self, on_lost: Callable[[str], None]) -> Link:
        from cogs.calls.client_client import connect  # it needs the voice extra

        why = "I was disconnected from the voice channel, or moved out of it."
        self._link = await connect(self._channel, lambda: on_lost(why))
        notice = (
            f"🎙️ **I am listening in {self._channel.mention}**, but only to the story's players "
            f"who have agreed. {self._terms}"
        )
        # Nobody is heard before this, so a call that cannot be announced does not begin.
        try:
            await self._bot.courier.notify(self._channel.id, notice, view=consent_buttons())
        except DeliveryError as error:
            cause = "I must say in the voice channel's chat that I am listening, and cannot."
            raise DeliveryError(f"{cause} {error}") from None
        self._announced = True
        await self._bot.courier.notify(self._place.id, notice, view=consent_buttons())
        return self._link

    async def ask_consent(self, player: Actor) -> None:
        question = f"{plain(player.name)}, I will not hear you until you agree. {self._terms}"
        with suppress(DeliveryError):
            await self._bot.courier.notify(self._place.id, question, view=consent_buttons())

    async def show_transcript(self, speaker: str, words: str) -> int:
        return (await self._bot.courier.notify(self._place.id, transcript(speaker, words))).id

    async def leave(self) -> None:
        if self._link:
            await self._link.hang_up()
        if self._announced:
            with suppress(DeliveryError):
                await self._bot.courier.notify(self._channel.id, "-# I am no longer listening.")

    def _current(self, channel: C) -> C:
        """discord.py stops updating its old objects when its gateway starts a new session."""
        return cast(C, self._bot.get_channel(channel.id) or channel)

    @property
    def _terms(self) -> str:
        return terms(self._bot.settings.transcription_base_url is not None)
