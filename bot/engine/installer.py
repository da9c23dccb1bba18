"""Installing cards from files."""

import asyncio

from bot.cards.reader import read_card
from bot.domain.catalogue import Entry
from bot.domain.names import name_key
from bot.domain.realms import Actor
from bot.engine.access import require_admin
from bot.engine.catalogue import listed
from bot.store import catalogue
from bot.store.sql import Database


class Installer:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def install_card(self, actor: Actor, data: bytes, filename: str) -> Entry:
        found = await asyncio.to_thread(read_card, data, filename)
        frozen = await asyncio.to_thread(catalogue.freeze, found.card, found.picture)
        async with self._db.write() as tx:
            await require_admin(tx, actor)
            entries = await listed(tx, actor.realm, "character", retired=True)
            same = [e.id for e in entries if name_key(e.name) == name_key(frozen.name)]
            entry_id = same[0] if same else await catalogue.add_entry(tx, actor.realm, "character")
            version_id = await catalogue.add_version(
                tx, actor.realm, entry_id, frozen, actor.user_id
            )
            await catalogue.make_current(tx, actor.realm, entry_id, version_id)
            entry = await catalogue.entry(tx, actor.realm, entry_id)
        assert entry is not None
        return entry
