"""What a move from one version to another would change, in its text and its pictures."""

import asyncio

from bot.domain.cards_card import Card, World
from bot.domain.catalogue import Version
from bot.domain.catalogue_differences import gallery_changes, what_changed
from bot.store import catalogue_galleries as galleries
from bot.store.db.interface import Database

AnyVersion = Version[Card] | Version[World]


async def changes_between(db: Database, old: AnyVersion, new: AnyVersion) -> list[str]:
    async with db.read() as tx:
        before, after = [await galleries.hashes(tx, each.id) for each in (old, new)]
    text = await asyncio.to_thread(what_changed, old.definition, new.definition)
    return [*text, *["picture"] * (old.picture != new.picture), *gallery_changes(before, after)]
