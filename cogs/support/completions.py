"""Autocompletes that several cogs share."""

import discord
from discord import app_commands

from bot.domain.names import matching
from cogs.support.context import actor_of, engine_of
from cogs.support.text import choices

Choices = list[app_commands.Choice[str]]


async def characters(interaction: discord.Interaction, typed: str) -> Choices:
    realm = actor_of(interaction).realm
    found = await engine_of(interaction).catalogue.search(realm, "character", typed)
    return choices(entry.name for entry in found[:25])


async def worlds(interaction: discord.Interaction, typed: str) -> Choices:
    realm = actor_of(interaction).realm
    found = await engine_of(interaction).catalogue.search(realm, "world", typed)
    return choices(entry.name for entry in found[:25])


async def personas(interaction: discord.Interaction, typed: str) -> Choices:
    own = await engine_of(interaction).personas.all(actor_of(interaction))
    return choices(matching((persona.name for persona in own), typed, str))
