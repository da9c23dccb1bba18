"""A voice channel and a story's thread as the engine's room, and consent to be heard in it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar, cast

import discord
from discord import ui

from bot.domain.realms import Actor, server_realm
from bot.engine.calls.interfaces import AudioLink, RoomMember
from bot.errors import DeliveryError
from cogs.base_client import BaseClient
from cogs.inbound.intake import transcript
from cogs.ui.context import actor_of, engine_of, member_actor
from cogs.ui.text import plain, respond
from cogs.ui.views import action, row

if TYPE_CHECKING:
    from cogs.calls.client import CallClient

TERMS = (
    "In a call, your speech is turned into text and becomes your posts in the story. "
    "The sound itself is never stored."
)
AGREED = (
    "You will be heard in calls of stories that you play in, until you choose Stop hearing me "
    "or `/voice consent`."
)
WITHDRAWN = "Your voice is no longer decoded in any call. You can still listen, and type."

C = TypeVar("C", bound=discord.abc.Snowflake)


class DiscordRoom:
    def __init__(
        self,
        bot: BaseClient,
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

    def listeners(self) -> Sequence[RoomMember]:
        channel, place = self._current(self._channel), self._current(self._place)
        guild, found = channel.guild, []
        for user_id in channel.voice_states:
            if (member := guild.get_member(user_id)) is None:
                found.append(RoomMember(Actor(server_realm(guild.id), user_id, ""), False, False))
            elif not member.bot:
                allowed = place.permissions_for(member)
                found.append(
                    RoomMember(member_actor(member), allowed.view_channel, allowed.manage_threads)
                )
        return found

    async def connect(self, on_lost: Callable[[str], None]) -> AudioLink:
        from cogs.calls.client import connect  # it needs the voice extra

        why = "I was disconnected from the voice channel, or moved out of it."
        self._link = await connect(self._channel, lambda: on_lost(why))
        notice = (
            f"🎙️ **I am listening in {self._channel.mention}**, but only to the story's players "
            f"who have agreed. {self._terms}"
        )
        # Nobody is heard before this, so a call that cannot be announced does not begin.
        try:
            await self._bot.sender.notify(self._channel.id, notice, view=consent_buttons())
        except DeliveryError as error:
            cause = "I must say in the voice channel's chat that I am listening, and cannot."
            raise DeliveryError(f"{cause} {error}") from None
        self._announced = True
        await self._bot.sender.notify(self._place.id, notice, view=consent_buttons())
        return self._link

    async def ask_consent(self, player: Actor) -> None:
        question = f"{plain(player.name)}, I will not hear you until you agree. {self._terms}"
        with suppress(DeliveryError):
            await self._bot.sender.notify(self._place.id, question, view=consent_buttons())

    async def show_transcript(self, speaker: str, words: str) -> int:
        return (await self._bot.sender.notify(self._place.id, transcript(speaker, words))).id

    async def leave(self) -> None:
        if self._link:
            await self._link.hang_up()
        if self._announced:
            with suppress(DeliveryError):
                await self._bot.sender.notify(self._channel.id, "-# I am no longer listening.")

    def _current(self, channel: C) -> C:
        """discord.py stops updating its old objects when its gateway starts a new session."""
        return cast(C, self._bot.get_channel(channel.id) or channel)

    @property
    def _terms(self) -> str:
        return consent_terms(self._bot.settings.transcription_base_url is not None)


def consent_terms(sent_away: bool) -> str:
    return TERMS + (" This bot sends it to a transcription service." if sent_away else "")


@action("hear-me")
async def hear_me(interaction: discord.Interaction, agreed: int) -> None:
    await interaction.response.defer(ephemeral=True, thinking=True)
    await engine_of(interaction).calls.set_agreed(actor_of(interaction), bool(agreed))
    await respond(interaction, AGREED if agreed else WITHDRAWN)


def consent_buttons() -> ui.View:
    return row(
        hear_me.button(1, label="Hear me", style=discord.ButtonStyle.primary),
        hear_me.button(0, label="Stop hearing me"),
    )
