"""Finding characters and worlds.

A private character is found only where its maker is named as the `player`.
"""

from dataclasses import replace
from typing import NamedTuple

from cachetools import LRUCache

from bot.domain.catalogue import Entry, EntryKind
from bot.domain.names import name_key, pick
from bot.domain.realms import Realm, dm_realm
from bot.domain.setups import NARRATOR
from bot.errors import NotAllowed, NotFound
from bot.store import catalogue, own_characters, realms
from bot.store.db.interface import Database, Reader

YOURS = " (yours)"
SWITCHED_OFF = (
    "Members' own characters are switched off in this server. They work in a DM with me, "
    "and an admin can switch them on with /admin settings member_characters."
)

KEPT = 32
FEW_CHANGES = 20  # past this many, one query for all is quicker than one for each


async def listed(
    tx: Reader, realm: Realm, kind: EntryKind, *, retired: bool = False, maker: int | None = None
) -> list[Entry]:
    """By name. A realm's own entry hides a shared one of the same name.

    With a `maker`, it is that member's own characters instead.
    """
    if maker is None:
        entries = await catalogue.entries(tx, realm, kind)
    else:
        entries = [e for e in await own_characters.of_maker(tx, realm, maker) if e.kind == kind]
    entries.sort(key=lambda entry: (not entry.retired, not entry.shared))
    by_name = {name_key(entry.name): entry for entry in entries if retired or not entry.retired}
    return [by_name[key] for key in sorted(by_name)]


async def castable(tx: Reader, realm: Realm, player: int | None = None) -> list[Entry]:
    """The catalogue, and the narrator, which is kept out of it by being retired."""
    entries = await listed(tx, realm, "character", retired=True)
    offered = [e for e in entries if not e.retired or (e.shared and e.name == NARRATOR)]
    return with_own(offered, await _playable_own(tx, realm, player))


async def _playable_own(tx: Reader, realm: Realm, player: int | None) -> list[Entry]:
    own = await listed(tx, realm, "character", maker=player) if player else []
    if own and not (await realms.settings(tx, realm)).member_characters:
        return []
    return [each for each in own if each.own and each.own.sanction != "barred"]


def with_own(offered: list[Entry], own: list[Entry]) -> list[Entry]:
    """A player's own come first, and never take a name from one of the realm's."""
    if not own:
        return offered
    ids = {each.id for each in own}
    others = [each for each in offered if each.id not in ids]
    taken, marked = {name_key(each.name) for each in others} | {name_key(NARRATOR)}, []
    for entry in own:
        name = entry.name
        while name_key(name) in taken:
            name += YOURS
        taken.add(name_key(name))
        marked.append(replace(entry, name=name))
    return [*marked, *others]


async def entry_for(tx: Reader, realm: Realm, entry_id: int, player: int | None) -> Entry | None:
    """As that player would begin a story with it."""
    own = [each for each in await _playable_own(tx, realm, player) if each.id == entry_id]
    return own[0] if own else await catalogue.entry(tx, realm, entry_id)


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


async def explain_if_own(tx: Reader, realm: Realm, player: int, typed: str) -> None:
    """For a name that was not found. Its maker knows that it exists, and is told the cause."""
    for entry in await listed(tx, realm, "character", maker=player):
        if name_key(entry.name) == name_key(typed):
            if not (await realms.settings(tx, realm)).member_characters:
                raise NotAllowed(SWITCHED_OFF)
            require_unbarred(entry)
            raise NotAllowed(
                f"{entry.name} is private, so plays only in stories of your own. "
                "Begin one with /play, or offer the character to all with /mycharacter share."
            )
    in_dms = await listed(tx, dm_realm(player), "character", maker=player)
    if any(name_key(entry.name) == name_key(typed) for entry in in_dms):
        raise NotFound(
            "That character is in your DMs, and each server keeps its own. Get the card there "
            "with /mycharacter export, and add it here with /mycharacter install."
        )


def require_unbarred(entry: Entry) -> None:
    if entry.own and entry.own.sanction == "barred":
        raise NotAllowed(
            f"An admin has retired {entry.name} after a report. "
            "You can still export or delete the character with /mycharacter."
        )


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

    async def search(
        self, realm: Realm, kind: EntryKind, query: str = "", player: int | None = None
    ) -> list[Entry]:
        """By keyword alone, which is quick enough for autocomplete. See also `CatalogueSearch`."""
        old = self._recent.get((realm, kind)) or _Index(frozenset(), {}, [])
        async with self._db.read() as tx:
            index = self._recent[realm, kind] = await _refreshed(tx, realm, kind, old)
            own = await _playable_own(tx, realm, player)
        if not own:
            return worded(index.offered, query)
        entries = with_own([each.entry for each in index.offered], own)
        return worded([searchable(e) if e.own else index.by_id[e.id] for e in entries], query)

    async def find(
        self, realm: Realm, kind: EntryKind, name: str, player: int | None = None
    ) -> Entry:
        see = "/characters" if kind == "character" else "the worlds that /play offers"
        async with self._db.read() as tx:
            own = await _playable_own(tx, realm, player)
            try:
                return named(with_own(await listed(tx, realm, kind), own), name, what=kind, see=see)
            except NotFound:
                if player:
                    await explain_if_own(tx, realm, player, name)
                raise

    async def get(self, realm: Realm, entry_id: int, player: int | None = None) -> Entry:
        async with self._db.read() as tx:
            entry = await entry_for(tx, realm, entry_id, player)
        if entry is None or entry.retired:
            raise NotFound("That is no longer in the catalogue. See /characters.")
        return entry

    async def picture(self, picture: str | None) -> bytes | None:
        async with self._db.read() as tx:
            return await catalogue.picture(tx, picture)
