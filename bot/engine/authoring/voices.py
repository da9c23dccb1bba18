"""The voice that a published card has, and who may choose it."""

import asyncio

from bot.domain.cards import Card, Voice, voice_of
from bot.domain.catalogue import Entry
from bot.domain.realms import Actor
from bot.engine.access import is_admin
from bot.errors import NotAllowed
from bot.providers.speech.piper import PIPER_CHOICES
from bot.store import catalogue
from bot.store.db.interface import Reader

_LOOKED_AT = 20  # versions that name a voice


async def voiced(tx: Reader, card: Card, entry: Entry | None) -> Card:
    """The card with a voice fixed in it, to be a version of `entry` or a new character."""
    source = card
    if entry and not card.voice:
        _, definition, _ = await catalogue.stored_version(tx, entry.version_id)
        source = await asyncio.to_thread(Card.model_validate_json, definition)
    return card.but(voice=voice_of(source))


async def why_not_voice(tx: Reader, actor: Actor, voice: Voice | None) -> str | None:
    """A Piper voice is downloaded when it first speaks, so only an admin brings in a new one."""
    if voice is None or voice.engine != "piper" or await is_admin(tx, actor):
        return None
    if any(each.voice.name == voice.name for each in PIPER_CHOICES):
        return None
    for definition in await catalogue.definitions_naming(tx, actor.realm, voice.name, _LOOKED_AT):
        used = (await asyncio.to_thread(Card.model_validate_json, definition)).voice
        if used and (used.engine, used.name) == (voice.engine, voice.name):
            return None
    return f"The voice {voice.name} would have to be downloaded, which takes an admin."


async def require_voice(tx: Reader, actor: Actor, voice: Voice | None) -> None:
    if reason := await why_not_voice(tx, actor, voice):
        raise NotAllowed(
            f"{reason} Choose a suggested voice, or one that a character here already has."
        )
