"""Finding a place for a story."""

from typing import Final

import discord
from discord import app_commands

from bot.domain.names import listed
from bot.domain.realms import Place
from bot.errors import NotAllowed, Refusal
from cogs.support.context import actor_of, engine_of, place_of
from cogs.support.delivery.failures import explained
from cogs.support.invite import missing_permissions
from cogs.support.text import NO_MENTIONS, clip, plain

ARCHIVE_MINUTES: Final = 4320


async def open_place(interaction: discord.Interaction, title: str, *, private: bool) -> Place:
    """A new thread beside the interaction, or the DM itself."""
    channel = interaction.channel
    if isinstance(channel, discord.DMChannel):
        return place_of(channel)
    home = channel.parent if isinstance(channel, discord.Thread) else channel
    if not isinstance(home, discord.TextChannel | discord.ForumChannel):
        raise Refusal(
            "Stories are played in threads, and this channel has none. Try a text channel."
        )
    if not (
        interaction.permissions.send_messages_in_threads or interaction.permissions.administrator
    ):
        raise NotAllowed("You may not write in threads here. Try another channel, or a DM to me.")
    allowed = await engine_of(interaction).bindings.open_channels(actor_of(interaction))
    if allowed and home.id not in allowed:
        names = [f"#{c.name}" for c in map(home.guild.get_channel, allowed) if c]
        where = (
            f"Try {listed(names, 'or')}." if names else "Ask an admin to see to /admin settings."
        )
        raise NotAllowed(f"Stories are not played in this channel. {where}")
    if private and isinstance(home, discord.ForumChannel):
        raise Refusal("A forum has no private threads. Try a text channel, or a DM to me.")

    needed = ["view_channel", "send_messages_in_threads"]
    if isinstance(home, discord.TextChannel):
        needed.append("create_private_threads" if private else "create_public_threads")
    if lacking := [
        flag for flag in needed if missing_permissions(interaction.app_permissions, flag)
    ]:
        raise app_commands.BotMissingPermissions(lacking)
    with explained(lambda: missing_permissions(interaction.app_permissions)):
        thread = await _create_thread(home, clip(title, 100), private)
        await thread.add_user(interaction.user)
    return place_of(thread)


async def _create_thread(
    home: discord.TextChannel | discord.ForumChannel, name: str, private: bool
) -> discord.Thread:
    if isinstance(home, discord.ForumChannel):
        post = await home.create_thread(
            name=name,
            content=f"A story: {plain(name)}",
            auto_archive_duration=ARCHIVE_MINUTES,
            allowed_mentions=NO_MENTIONS,
        )
        return post.thread
    kind = discord.ChannelType.private_thread if private else discord.ChannelType.public_thread
    return await home.create_thread(
        name=name, type=kind, auto_archive_duration=ARCHIVE_MINUTES, invitable=False
    )
