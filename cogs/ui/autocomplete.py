"""Autocompletes that several cogs share."""

import discord
from discord import app_commands

from bot.domain.catalogue import Entry
from bot.domain.local_time import zones_like
from bot.domain.names import matching
from bot.engine.presets.library import AUTO
from bot.errors import Refusal
from cogs.ui.context import actor_of, engine_of, here
from cogs.ui.text import CHOICE_COUNT, choices

Choices = list[app_commands.Choice[str]]


async def offered_characters(interaction: discord.Interaction, query: str = "") -> list[Entry]:
    engine, actor = engine_of(interaction), actor_of(interaction)
    found = await engine.catalogue.browse.search(actor.realm, "character", query, actor.user_id)
    return await engine.safety.ratings.offered(actor, found)


async def characters(interaction: discord.Interaction, typed: str) -> Choices:
    found = await offered_characters(interaction, typed)
    return choices(entry.name for entry in found[:25])


async def servers_characters(interaction: discord.Interaction, typed: str) -> Choices:
    """Without the asker's private ones."""
    engine, actor = engine_of(interaction), actor_of(interaction)
    found = await engine.catalogue.browse.search(actor.realm, "character", typed)
    return choices(each.name for each in (await engine.safety.ratings.offered(actor, found))[:25])


async def in_scene(interaction: discord.Interaction, typed: str) -> Choices:
    try:
        scene = await engine_of(interaction).stories.cast.scene(
            actor_of(interaction), here(interaction)
        )
    except Refusal:
        return []
    return choices(matching((each.name for each in scene.cast), typed, str))


async def worlds(interaction: discord.Interaction, typed: str) -> Choices:
    realm = actor_of(interaction).realm
    found = await engine_of(interaction).catalogue.browse.search(realm, "world", typed)
    return choices(entry.name for entry in found[:25])


async def personas(interaction: discord.Interaction, typed: str) -> Choices:
    own = await engine_of(interaction).stories.personas.all(actor_of(interaction))
    return choices(matching((persona.name for persona in own), typed, str))


async def zones(_: discord.Interaction, typed: str) -> Choices:
    return choices(zones_like(typed)[:CHOICE_COUNT])


async def presets(interaction: discord.Interaction, typed: str) -> Choices:
    names = await engine_of(interaction).presets.library.names(actor_of(interaction).realm)
    return choices(matching(names, typed, str))


async def presets_or_auto(interaction: discord.Interaction, typed: str) -> Choices:
    return (choices(matching([AUTO], typed, str)) + await presets(interaction, typed))[
        :CHOICE_COUNT
    ]
