"""A character keeps its voice from one version to the next, unless it is given another."""

import asyncio

from bot.domain.card import Card
from bot.domain.catalogue import Entry
from bot.domain.voices import voice_of
from bot.store import catalogue
from bot.store.sql import Reader


async def voiced(tx: Reader, card: Card, entry: Entry | None) -> Card:
    """The card with a voice fixed in it, to be a version of `entry` or a new character."""
    source = card
    if entry and not card.voice:
        _, definition, _ = await catalogue.stored_version(tx, entry.version_id)
        source = await asyncio.to_thread(Card.model_validate_json, definition)
    return card.but(voice=voice_of(source))
