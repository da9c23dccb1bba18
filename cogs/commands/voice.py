"""/voice: replies read aloud, and live calls."""

import discord
from discord import app_commands
from discord.ext import commands

from bot.app import Engine
from bot.domain.timelines import Timeline
from bot.engine.voice.read_aloud import EXTRA
from bot.errors import Refusal
from cogs.base_client import BaseClient
from cogs.calls.room import AGREED, DiscordRoom, consent_buttons, consent_terms
from cogs.ui.context import actor_of, client_of, here
from cogs.ui.text import respond
from cogs.ui.views import agrees_to_pay


class VoiceCommands(commands.GroupCog, name="voice", description="Hear the characters speak"):
    def __init__(self, engine: Engine) -> None:
        self.engine = engine

    @app_commands.command(description="Hear the latest reply in the character's voice")
    async def say(self, interaction: discord.Interaction) -> None:
        await interaction.response.defer(ephemeral=True)
        recordings, actor = self.engine.voice.recordings, actor_of(interaction)
        await recordings.latest(actor, here(interaction))
        if await agrees_to_pay(interaction, EXTRA, recordings.price):
            await recordings.say(actor, here(interaction))
            await respond(interaction, "The recording is posted.")

    @app_commands.command(description="Bring this story's characters into your voice channel")
    async def call(self, interaction: discord.Interaction) -> None:
        await interaction.response.defer(ephemeral=True)
        bot, actor, place = client_of(interaction), actor_of(interaction), interaction.channel
        calls = self.engine.calls
        timeline = await calls.story_to_call(actor, here(interaction))
        if not isinstance(place, discord.Thread | discord.TextChannel):
            raise Refusal(
                "Discord lets bots call only in servers. Here, send a voice message instead."
            )
        channel = _voice_channel_of(interaction.user)
        if not await agrees_to_pay(interaction, "call, for each minute,", bot.settings.call_price):
            return
        await calls.start(actor, place.id, DiscordRoom(bot, channel, place))
        joined = f"I have joined {channel.mention}. `/voice hangup` ends the call."
        joined += _turn_taking(timeline)
        if await calls.agreed(actor):
            await respond(interaction, f"{joined} Just speak, and interrupt whenever you like.")
        else:
            await respond(
                interaction, f"{joined} Press **Hear me**, then speak.", view=consent_buttons()
            )

    @app_commands.command(description="End the call in this server")
    async def hangup(self, interaction: discord.Interaction) -> None:
        await interaction.response.defer(ephemeral=True)
        await self.engine.calls.hang_up(actor_of(interaction))
        await respond(interaction, "I have hung up. The story goes on in its thread.")

    @app_commands.command(description="Choose whether you are heard in calls")
    async def consent(self, interaction: discord.Interaction) -> None:
        bot = client_of(interaction)
        agreed = await self.engine.calls.agreed(actor_of(interaction))
        now = (
            AGREED if agreed else "You have not agreed to be heard, so your voice is never decoded."
        )
        sent_away = bot.settings.transcription_base_url is not None
        await respond(interaction, f"{consent_terms(sent_away)}\n{now}", view=consent_buttons())


def _turn_taking(timeline: Timeline) -> str:
    """Why a player who just speaks might get no answer."""
    if timeline.needs_address or timeline.settings.turns == "only when asked":
        return " Here a character answers only when you say its name."
    if timeline.settings.turns == "wait for all":
        return " Here a reply waits for every player, which `/story settings turns` can change."
    return ""


def _voice_channel_of(user: discord.User | discord.Member) -> discord.VoiceChannel:
    channel = user.voice.channel if isinstance(user, discord.Member) and user.voice else None
    if channel is None:
        raise Refusal("Join a voice channel first, then use /voice call here again.")
    if not isinstance(channel, discord.VoiceChannel):
        raise Refusal("A stage is not end-to-end encrypted. Use an ordinary voice channel.")
    return channel


async def setup(bot: BaseClient) -> None:
    await bot.add_cog(VoiceCommands(bot.engine))
