"""Finding characters and worlds."""

from typing import NamedTuple

from cachetools import LRUCache

from bot.domain.catalogue import Entry, EntryKind
from bot.domain.names import name_key, pick
from bot.domain.realms import Realm
from bot.domain.setups import NARRATOR
from bot.errors import NotFound
from bot.store import catalogue, realms
from bot.store.db.interface import Database, Reader

KEPT = 32
FEW_CHANGES = 20  # past this many, one query for all is quicker than one for each


async def listed(
    tx: Reader, realm: Realm, kind: EntryKind, *, retired: bool = False
) -> list[Entry]:
    """By name. A realm's own entry hides a shared one of the same name."""
    entries = await catalogue.entries(tx, realm, kind)
    entries.sort(key=lambda entry: (not entry.retired, not entry.shared))
    by_name = {name_key(entry.name): entry for entry in entries if retired or not entry.retired}
    return [by_name[key] for key in sorted(by_name)]


async def castable(tx: Reader, realm: Realm) -> list[Entry]:
    """The catalogue, and the narrator, which is kept out of it by being retired."""
    entries = await listed(tx, realm, "character", retired=True)
    return [each for each in entries if not each.retired or (each.shared and each.name == NARRATOR)]


async def server_lore(tx: Reader, realm: Realm) -> list[Entry]:
    """The worlds whose lore a new story has, wherever it is set."""
    chosen = (await realms.settings(tx, realm)).lore_everywhere
    found = [await catalogue.entry(tx, realm, entry_id) for entry_id in chosen]
    return [entry for entry in found if entry and not entry.retired]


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


class Searchable(NamedTuple):
    entry: Entry
    name: str
    about: str


def searchable(entry: Entry) -> Searchable:
    about = f"{entry.name} {entry.tagline} {' '.join(entry.tags)}"
    return Searchable(entry, name_key(entry.name), name_key(about))


def worded(found: list[Searchable], query: str) -> list[Entry]:
    """Those whose name, tagline and tags hold every word; first, those named so."""
    key = name_key(query)
    for word in key.split():
        found = [each for each in found if word in each.about]
    found = sorted(
        found,
        key=lambda each: (each.name != key, not each.name.startswith(key), key not in each.name),
    )
    return [each.entry for each in found]


class _Index(NamedTuple):
    stamps: frozenset[catalogue.Stamp]
    by_id: dict[int, Searchable]
    offered: list[Searchable]  # as `listed` gives them


async def _refreshed(tx: Reader, realm: Realm, kind: EntryKind, old: _Index) -> _Index:
    stamps = await catalogue.stamps(tx, realm)
    if stamps == old.stamps:
        return old
    changed = {stamp[0] for stamp in stamps ^ old.stamps}
    if len(changed) > FEW_CHANGES:
        by_id, fresh = {}, await catalogue.entries(tx, realm, kind)
    else:
        by_id = {key: each for key, each in old.by_id.items() if key not in changed}
        read = [await catalogue.entry(tx, realm, entry_id) for entry_id in changed]
        fresh = [entry for entry in read if entry and entry.kind == kind]
    by_id |= {entry.id: searchable(entry) for entry in fresh if not entry.retired}
    shared_first = sorted(by_id.values(), key=lambda each: not each.entry.shared)
    by_name = {each.name: each for each in shared_first}
    return _Index(stamps, by_id, [by_name[name] for name in sorted(by_name)])


class Catalogue:
    def __init__(self, db: Database) -> None:
        self._db = db
        # Autocomplete searches at every keystroke.
        self._recent: LRUCache[tuple[Realm, EntryKind], _Index] = LRUCache(KEPT)

    async def search(self, realm: Realm, kind: EntryKind, query: str = "") -> list[Entry]:
        """By keyword alone, which is quick enough for autocomplete. See also `CatalogueSearch`."""
        old = self._recent.get((realm, kind)) or _Index(frozenset(), {}, [])
        async with self._db.read() as tx:
            index = self._recent[realm, kind] = await _refreshed(tx, realm, kind, old)
        return worded(index.offered, query)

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
