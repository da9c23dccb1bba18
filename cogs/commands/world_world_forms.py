"""The forms and autocompletes of /world."""

import discord

from bot.domain.cards_card import World
from bot.domain.lore import LoreEntry
from bot.domain.names import matching
from bot.engine.authoring.publishing_rights import Author
from bot.engine.authoring.worlds import lore_labels
from bot.errors import Refusal
from cogs.ui.autocomplete import Choices
from cogs.ui.context import actor_of, engine_of
from cogs.ui.text import choices
from cogs.ui.views import Field

WORLD_HINTS = {
    "rules": "What is always true here. The model reads it for every reply",
    "setting": "Where a story in this world opens",
    "tagline": "One line for people. The model never sees it",
}
LORE_HINTS = {
    "text": "What the model is told when a key comes up",
    "keys": "Words that call it up, separated by commas. With none, it is always sent",
    "title": "A name to find it by",
}


def world_fields(world: World) -> list[Field]:
    return [
        Field("rules", "Rules", world.rules, long=True, hint=WORLD_HINTS["rules"]),
        Field("setting", "Setting", world.setting, long=True, hint=WORLD_HINTS["setting"]),
        Field("tagline", "Tagline", world.tagline, max_length=200, hint=WORLD_HINTS["tagline"]),
    ]


def lore_fields(entry: LoreEntry) -> list[Field]:
    return [
        Field("title", "Title", entry.comment, max_length=100, hint=LORE_HINTS["title"]),
        Field("keys", "Keys", ", ".join(entry.keys), hint=LORE_HINTS["keys"]),
        Field("text", "Text", entry.content, long=True, required=True, hint=LORE_HINTS["text"]),
    ]


async def all_worlds(interaction: discord.Interaction, typed: str) -> Choices:
    """Removed ones too."""
    try:
        entries = await engine_of(interaction).curator.all(Author(actor_of(interaction)), "world")
    except Refusal:
        return []
    return choices(matching((entry.name for entry in entries), typed, str)[:25])


async def lore_entries(interaction: discord.Interaction, typed: str) -> Choices:
    try:
        name = interaction.namespace.name or ""
        world = await engine_of(interaction).worlds.get(actor_of(interaction), name)
    except Refusal:
        return []
    return choices(matching(lore_labels(world), typed, str)[:25])
