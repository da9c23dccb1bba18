"""From Discord's objects to the engine's."""

import asyncio
from typing import cast

import discord

from bot.app import Engine
from bot.domain.realms import Actor, Place, Realm, dm_realm, server_realm
from bot.errors import Refusal
from cogs.base_client import BaseClient

_RESTRICTABLE = (discord.TextChannel, discord.Thread, discord.ForumChannel, discord.VoiceChannel)


def client_of(interaction: discord.Interaction) -> BaseClient:
    return cast(BaseClient, interaction.client)


def engine_of(interaction: discord.Interaction) -> Engine:
    """For buttons and autocompletes, which have no cog to hand them the engine."""
    return client_of(interaction).engine


def outlast_a_stop(interaction: discord.Interaction) -> None:
    """For long work that a stop cuts short: the bot stays a moment, for it to say so."""
    if task := asyncio.current_task():
        client_of(interaction).long_commands.add(task)


def realm_of(guild_id: int | None, user_id: int) -> Realm:
    return server_realm(guild_id) if guild_id else dm_realm(user_id)


def actor_of(interaction: discord.Interaction) -> Actor:
    user, allowed = interaction.user, interaction.permissions
    in_server, channel = interaction.guild_id is not None, interaction.channel
    return Actor(
        realm=realm_of(interaction.guild_id, user.id),
        user_id=user.id,
        name=user.display_name,
        manages_realm=in_server and (allowed.manage_guild or allowed.administrator),
        moderates=in_server and (allowed.manage_threads or allowed.manage_messages),
        role_ids=frozenset(role.id for role in getattr(user, "roles", ())),
        age_restricted=isinstance(channel, _RESTRICTABLE) and channel.is_nsfw(),
    )


def author_of(message: discord.Message) -> Actor:
    return _person(message.guild.id if message.guild else None, message.author)


def member_actor(member: discord.Member) -> Actor:
    return _person(member.guild.id, member)


def _person(guild_id: int | None, user: discord.User | discord.Member) -> Actor:
    roles = frozenset(role.id for role in getattr(user, "roles", ()))
    return Actor(realm_of(guild_id, user.id), user.id, user.display_name, role_ids=roles)


def here(interaction: discord.Interaction) -> int:
    if interaction.channel_id is None:
        raise Refusal("Use this in a channel, a thread or a DM.")
    return interaction.channel_id


def place_of(channel: discord.Thread | discord.DMChannel | discord.TextChannel) -> Place:
    if isinstance(channel, discord.TextChannel):
        return Place(channel.id, audience=channel.id, private=False)
    if isinstance(channel, discord.Thread) and not channel.is_private():
        return Place(channel.id, audience=channel.parent_id, private=False)
    return Place(channel.id, audience=channel.id, private=True)
