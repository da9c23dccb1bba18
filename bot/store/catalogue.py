"""Characters and worlds: their immutable versions and pictures, and how each realm lists them."""

import hashlib
import json
import time
from collections.abc import Mapping
from dataclasses import dataclass

from bot.domain.base import new_id
from bot.domain.cards import NO_GALLERY, Card, Gallery, World, voice_of
from bot.domain.catalogue import Entry, EntryKind, Release
from bot.domain.realms import SHARED, Realm
from bot.store.db.interface import Reader, Row, Writer


async def gallery_hashes(tx: Reader, version_id: int) -> dict[str, str]:
    """By role."""
    rows = await tx.all(
        "SELECT role, picture FROM version_pictures WHERE version_id = ? ORDER BY role", version_id
    )
    return {row[0]: row[1] for row in rows}


async def gallery(tx: Reader, version_id: int) -> Gallery:
    """A version's pictures besides its portrait."""
    rows = await tx.all(
        """SELECT role, png FROM version_pictures JOIN pictures ON hash = picture
           WHERE version_id = ? ORDER BY role""",
        version_id,
    )
    return {row[0]: row[1] for row in rows}


async def add_gallery(tx: Writer, version_id: int, role: str, picture_hash: str) -> None:
    await tx.run(
        "INSERT INTO version_pictures (version_id, role, picture) VALUES (?, ?, ?)",
        version_id,
        role,
        picture_hash,
    )


@dataclass(frozen=True)
class Frozen:
    """A definition made ready to store. Freezing a large one is slow, so do it in a thread."""

    kind: EntryKind
    name: str
    nickname: str
    tagline: str
    tags: tuple[str, ...]
    definition: str
    png: bytes | None
    picture: str | None
    gallery: Mapping[str, tuple[str, bytes]]  # each role's hash and PNG
    hash: str


def freeze(
    definition: Card | World, png: bytes | None = None, gallery: Gallery = NO_GALLERY
) -> Frozen:
    # Defaults are left out, so that a field added in a later release changes no hash.
    hashed = text = definition.model_dump_json(exclude_defaults=True)
    # So is the default voice, from the hash alone: the card sounds the same with or without it.
    if isinstance(definition, Card) and definition.voice == voice_of(definition.but(voice=None)):
        hashed = definition.model_dump_json(exclude_defaults=True, exclude={"voice"})
    picture = hashlib.sha256(png).hexdigest() if png else None
    others = {role: (hashlib.sha256(data).hexdigest(), data) for role, data in gallery.items()}
    if others:
        hashed += json.dumps({role: each[0] for role, each in others.items()}, sort_keys=True)
    return Frozen(
        kind="character" if isinstance(definition, Card) else "world",
        name=definition.name,
        nickname=definition.nickname if isinstance(definition, Card) else "",
        tagline=definition.tagline,
        tags=definition.tags if isinstance(definition, Card) else (),
        definition=text,
        png=png,
        picture=picture,
        gallery=others,
        hash=hashlib.sha256(f"{picture}{hashed}".encode()).hexdigest(),
    )


# A realm sees its own entries, and shared ones through its overriding row if it has one.
# Once it has a version of its own, it keeps the entry even if the operator withdraws it.
Stamp = tuple[int, str, int | None, int, int | None, int]  # the entry's id comes first

_ENTRIES = """
    SELECT entries.*, versions.id AS version_id, name, tagline, tags, picture,
           CASE WHEN own.version_id IS NULL THEN base.retired ELSE 0 END
               + COALESCE(own.retired, 0) AS retired,
           CASE WHEN own.world_chosen = 1 THEN own.world_id
               ELSE COALESCE(own.world_id, base.world_id) END AS world_id
    FROM listings AS base
    JOIN entries ON entries.id = base.entry_id AND entries.realm = base.realm
    LEFT JOIN listings AS own ON own.entry_id = entries.id AND own.realm = ?
    JOIN versions ON versions.id = COALESCE(own.version_id, base.version_id)
    WHERE base.realm IN (?, ?)"""


def from_row(row: Row) -> Entry:
    return Entry(
        id=row["id"],
        kind=row["kind"],
        home=row["realm"],
        owner_id=row["owner_id"],
        version_id=row["version_id"],
        name=row["name"],
        tagline=row["tagline"],
        tags=tuple(json.loads(row["tags"])),
        picture=row["picture"],
        retired=bool(row["retired"]),
        world_id=row["world_id"],
    )


async def entries(tx: Reader, realm: Realm, kind: EntryKind) -> list[Entry]:
    """All that the realm can see, retired ones too."""
    rows = await tx.all(f"{_ENTRIES} AND kind = ?", realm, realm, SHARED, kind)
    return [from_row(row) for row in rows]


async def stamps(tx: Reader, realm: Realm) -> frozenset[Stamp]:
    """An entry's stamps change whenever it does, and are far cheaper to read than it is."""
    rows = await tx.all(
        """SELECT entry_id, realm, version_id, retired, world_id, world_chosen FROM listings
           WHERE realm IN (?, ?)""",
        *(realm, SHARED),
    )
    return frozenset((row[0], row[1], row[2], row[3], row[4], row[5]) for row in rows)


async def entry(tx: Reader, realm: Realm, entry_id: int) -> Entry | None:
    row = await tx.one(f"{_ENTRIES} AND base.entry_id = ?", realm, realm, SHARED, entry_id)
    return None if row is None else from_row(row)


async def add_entry(tx: Writer, realm: Realm, kind: EntryKind, owner_id: int | None = None) -> int:
    entry_id = new_id()
    await tx.run(
        "INSERT INTO entries (id, realm, kind, owner_id) VALUES (?, ?, ?, ?)",
        entry_id,
        realm,
        kind,
        owner_id,
    )
    return entry_id


async def add_version(
    tx: Writer,
    realm: Realm,
    entry_id: int,
    frozen: Frozen,
    by: int | None = None,
    *,
    private: bool = False,
) -> int:
    """Returns the version that has this content, adding it if there is none."""
    version_id: int | None = await tx.value(
        "SELECT id FROM versions WHERE entry_id = ? AND hash = ? AND realm IN (?, ?)",
        *(entry_id, frozen.hash, realm, SHARED),
    )
    if version_id is None:
        version_id = new_id()
        if frozen.picture and frozen.png:
            await _keep_picture(tx, frozen.picture, frozen.png)
        await tx.run(
            """INSERT INTO versions (id, entry_id, realm, hash, name, tagline, tags, picture,
                   published_by, published_at, definition, private)
               VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
            *(version_id, entry_id, realm, frozen.hash, frozen.name, frozen.tagline),
            *(json.dumps(frozen.tags), frozen.picture, by, time.time(), frozen.definition),
            int(private),
        )
        for role, (picture_hash, png) in frozen.gallery.items():
            await _keep_picture(tx, picture_hash, png)
            await add_gallery(tx, version_id, role, picture_hash)
    return version_id


async def _keep_picture(tx: Writer, picture_hash: str, png: bytes) -> None:
    await tx.run(
        "INSERT INTO pictures (hash, png) VALUES (?, ?) ON CONFLICT (hash) DO NOTHING",
        picture_hash,
        png,
    )


async def _list(
    tx: Writer, realm: Realm, entry_id: int, column: str, value: int | str | None
) -> None:
    await tx.run(
        f"""INSERT INTO listings (realm, entry_id, {column}) VALUES (?, ?, ?)
            ON CONFLICT (realm, entry_id) DO UPDATE SET {column} = excluded.{column}""",
        *(realm, entry_id, value),
    )


async def make_current(tx: Writer, realm: Realm, entry_id: int, version_id: int) -> None:
    await _list(tx, realm, entry_id, "version_id", version_id)


async def follow_shared(tx: Writer, realm: Realm, entry_id: int) -> None:
    """If the realm is back on the shared version, it takes that one's later updates too."""
    await tx.run(
        """UPDATE listings SET version_id = NULL
           WHERE realm = ? AND entry_id = ? AND version_id = (
               SELECT version_id FROM listings WHERE realm = ? AND entry_id = ? AND retired = 0)""",
        *(realm, entry_id, SHARED, entry_id),
    )


async def set_retired(tx: Writer, realm: Realm, entry_id: int, retired: bool) -> None:
    await _list(tx, realm, entry_id, "retired", int(retired))


async def attach(tx: Writer, realm: Realm, entry_id: int, world_id: int | None) -> None:
    """By an admin's choice."""
    await _list(tx, realm, entry_id, "world_id", world_id)
    await _list(tx, realm, entry_id, "world_chosen", 1)


async def attach_linked(tx: Writer, realm: Realm, entry_id: int, world_id: int | None) -> bool:
    """By its card's link, unless an admin has chosen."""
    chosen = await tx.value(
        "SELECT world_chosen FROM listings WHERE realm = ? AND entry_id = ?", realm, entry_id
    )
    if not chosen:
        await _list(tx, realm, entry_id, "world_id", world_id)
    return not chosen


async def set_link(tx: Writer, realm: Realm, entry_id: int, link: str) -> None:
    await _list(tx, realm, entry_id, "link", link)


async def unlink(tx: Writer, realm: Realm, entry_id: int) -> None:
    await tx.run(
        "UPDATE listings SET link = NULL, world_id = NULL WHERE realm = ? AND entry_id = ?",
        *(realm, entry_id),
    )


async def linked(tx: Reader, realm: Realm, link: str) -> set[int]:
    """The characters that link to a lorebook by that name, and the worlds that answer to it."""
    rows = await tx.all(
        "SELECT entry_id FROM listings WHERE link = ? AND realm IN (?, ?)", link, realm, SHARED
    )
    return {row[0] for row in rows}


async def releases(tx: Reader, realm: Realm, entry_id: int) -> list[Release]:
    """Oldest first."""
    rows = await tx.all(
        """SELECT id, name, published_by, published_at, private FROM versions
           WHERE entry_id = ? AND realm IN (?, ?) ORDER BY id""",
        *(entry_id, realm, SHARED),
    )
    return [
        Release(row[0], number, row[1], row[2], row[3], bool(row[4]))
        for number, row in enumerate(rows, 1)
    ]


async def stored_version(tx: Reader, version_id: int) -> tuple[int, str, str | None]:
    """Its entry, its definition as JSON, and its picture's hash."""
    (row,) = await tx.all(
        "SELECT entry_id, definition, picture FROM versions WHERE id = ?", version_id
    )
    return row[0], row[1], row[2]


async def version_name(tx: Reader, version_id: int) -> str:
    return str(await tx.value("SELECT name FROM versions WHERE id = ?", version_id))


async def picture(tx: Reader, picture_hash: str | None) -> bytes | None:
    png: bytes | None = await tx.value("SELECT png FROM pictures WHERE hash = ?", picture_hash)
    return png


async def bundled_fingerprint(tx: Reader) -> str | None:
    fingerprint: str | None = await tx.value("SELECT fingerprint FROM shelf")
    return fingerprint


async def set_bundled_fingerprint(tx: Writer, fingerprint: str) -> None:
    await tx.run("DELETE FROM shelf")
    await tx.run("INSERT INTO shelf (fingerprint) VALUES (?)", fingerprint)


async def definitions_naming(tx: Reader, realm: Realm, name: str, limit: int) -> list[str]:
    """Of the versions that the realm can play, some whose JSON has that `name` at any depth."""
    rows = await tx.all(
        """SELECT definition FROM versions JOIN entries ON entries.id = entry_id
           WHERE versions.realm IN (?, ?) AND kind = 'character' AND definition LIKE ? LIMIT ?""",
        *(realm, SHARED, f'%"name":"{name}"%', limit),
    )
    return [row[0] for row in rows]
