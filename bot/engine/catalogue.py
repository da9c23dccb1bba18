"""Finding characters and worlds."""

from bot.domain.catalogue import Entry, EntryKind
from bot.domain.names import matching, name_key, pick
from bot.domain.realms import Realm
from bot.errors import NotFound
from bot.store import catalogue
from bot.store.sql import Database, Reader


async def listed(
    tx: Reader, realm: Realm, kind: EntryKind, *, retired: bool = False
) -> list[Entry]:
    """By name. A realm's own entry hides a shared one of the same name."""
    entries = await catalogue.entries(tx, realm, kind)
    entries.sort(key=lambda entry: (not entry.retired, not entry.shared))
    by_name = {name_key(entry.name): entry for entry in entries if retired or not entry.retired}
    return [by_name[key] for key in sorted(by_name)]


def named(entries: list[Entry], typed: str, *, what: str, see: str) -> Entry:
    """By its name, or by whole words or a beginning that only one name has."""
    try:
        return pick(entries, typed, lambda entry: entry.name, what=what, see=see, loose=True)
    except NotFound:
        key = name_key(typed)
        begun = [entry for entry in entries if key and name_key(entry.name).startswith(key)]
        if len(begun) != 1:
            raise
        return begun[0]


class Catalogue:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def search(self, realm: Realm, kind: EntryKind, query: str = "") -> list[Entry]:
        """Those named so, then those whose tags and tagline hold every word."""
        async with self._db.read() as tx:
            entries = await listed(tx, realm, kind)
        found = {entry.id: entry for entry in matching(entries, query, lambda entry: entry.name)}
        words = name_key(query).split()
        for entry in entries:
            about = f"{entry.name} {entry.tagline} {' '.join(entry.tags)}".casefold()
            if all(word in about for word in words):
                found.setdefault(entry.id, entry)
        return list(found.values())

    async def find(self, realm: Realm, kind: EntryKind, name: str) -> Entry:
        async with self._db.read() as tx:
            entries = await listed(tx, realm, kind)
        see = "/characters" if kind == "character" else "the worlds that /play offers"
        return named(entries, name, what=kind, see=see)

    async def get(self, realm: Realm, entry_id: int) -> Entry:
        async with self._db.read() as tx:
            entry = await catalogue.entry(tx, realm, entry_id)
        if entry is None or entry.retired:
            raise NotFound("That is no longer in the catalogue. See /characters.")
        return entry

    async def picture(self, picture: str | None) -> bytes | None:
        async with self._db.read() as tx:
            return await catalogue.picture(tx, picture)
