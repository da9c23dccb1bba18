"""Looking after what has been published: history, export, retirement and attachment."""

import asyncio
import time
from dataclasses import dataclass

from bot.domain.cards_card import Card, World
from bot.domain.cards_voices import voice_of
from bot.domain.catalogue import Entry, EntryKind, Release, Version
from bot.engine.authoring.publishing import Published, note, republish, retire
from bot.engine.authoring.publishing_rights import Author, changeable, find_changeable
from bot.engine.catalogue.browse import listed, named
from bot.engine.catalogue.versions import Versions
from bot.engine.catalogue.versions_changes import changes_between
from bot.errors import Refusal
from bot.formats.write import CardFormat, write_card, write_world
from bot.store import catalogue
from bot.store import catalogue_galleries as galleries
from bot.store.db.interface import Database

COMPARED = 30  # older versions are listed without saying what changed


@dataclass(frozen=True)
class Change:
    release: Release
    parts: list[str]


class Curator:
    def __init__(self, db: Database, versions: Versions) -> None:
        self._db = db
        self._versions = versions

    async def all(self, author: Author, kind: EntryKind) -> list[Entry]:
        async with self._db.read() as tx:
            return await changeable(tx, author, kind)

    async def find(self, author: Author, kind: EntryKind, name: str) -> Entry:
        async with self._db.read() as tx:
            return await find_changeable(tx, author, kind, name)

    async def history(
        self, author: Author, kind: EntryKind, name: str
    ) -> tuple[Entry, list[Change]]:
        """Newest first."""
        async with self._db.read() as tx:
            entry = await find_changeable(tx, author, kind, name)
            releases = await catalogue.releases(tx, author.actor.realm, entry.id)
        parts: dict[int, list[str]] = {}
        old = None
        for release in releases[-COMPARED - 1 :]:
            new = await self._load(kind, release.version_id)
            if old:
                parts[release.number] = await changes_between(self._db, old, new)
            old = new
        return entry, [Change(each, parts.get(each.number, [])) for each in reversed(releases)]

    async def restore(self, author: Author, kind: EntryKind, name: str, number: int) -> Published:
        async with self._db.write() as tx:
            entry = await find_changeable(tx, author, kind, name)
            return await republish(tx, author, entry, number)

    async def retire(self, author: Author, kind: EntryKind, name: str) -> Entry:
        async with self._db.write() as tx:
            entry = await find_changeable(tx, author, kind, name)
            if entry.retired:
                raise Refusal(f"{entry.name} has already left the catalogue.")
            await retire(tx, author, entry)
        return entry

    async def attach(
        self, author: Author, character: str, world: str | None
    ) -> tuple[Entry, Entry | None]:
        realm = author.actor.realm
        async with self._db.write() as tx:
            entry = await find_changeable(tx, author, "character", character)
            worlds = await listed(tx, realm, "world")
            home = named(worlds, world, what="world", see="/world list") if world else None
            await catalogue.attach(tx, realm, entry.id, home.id if home else None)
            await note(tx, author, "attach", entry, f" to {home.name if home else 'no world'}")
        return entry, home

    async def export(
        self, author: Author, kind: EntryKind, name: str, format: CardFormat = "json"
    ) -> tuple[Entry, bytes]:
        entry = await self.find(author, kind, name)
        definition = (await self._load(kind, entry.version_id)).definition
        if isinstance(definition, World):
            return entry, await asyncio.to_thread(write_world, definition)
        async with self._db.read() as tx:
            picture = await catalogue.picture(tx, entry.picture)
            gallery = await galleries.load(tx, entry.version_id)
        card = definition.but(voice=voice_of(definition))
        return entry, await asyncio.to_thread(
            write_card, card, picture, format, time.time(), gallery
        )

    async def _load(self, kind: EntryKind, version_id: int) -> Version[Card] | Version[World]:
        if kind == "character":
            return await self._versions.load(Card, version_id)
        return await self._versions.load(World, version_id)
