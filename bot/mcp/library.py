"""All that MCP may show. Every tool, resource and prompt goes through `Library.listing`."""

import asyncio
import hashlib
import logging
import re
import unicodedata
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from bot.domain.cards import Card, World
from bot.domain.catalogue import Entry, EntryKind
from bot.domain.names import MAX_NAME, name_key
from bot.domain.realms import SHARED
from bot.domain.safety.ratings import rating_of
from bot.domain.setups import NARRATOR
from bot.engine.catalogue.bundled import bundled_folder
from bot.engine.catalogue.search import CatalogueSearch, stored_definition
from bot.engine.catalogue.versions import Versions
from bot.errors import BadFile, NotFound, SetupError
from bot.formats.bulk import read_folder
from bot.formats.files import CardFile, LorebookFile
from bot.providers.embeddings import Embedder
from bot.recall.index import make_embedder
from bot.settings import Settings
from bot.store import shared_entries
from bot.store.db.open import FILE_NAME, open_read_only
from bot.tasks import Tasks

Source = Literal["bundled", "operator", "server"]

READING_SECONDS = 30

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class LibraryItem:
    id: str  # the same after a restart or a new version
    source: Source
    entry: Entry


class Library:
    """The folders are read directly, so that the bot need never have run."""

    def __init__(self, settings: Settings, embedder: Embedder, tasks: Tasks) -> None:
        self._settings = settings
        self._database = settings.data_dir / FILE_NAME
        self._catalogue_search = CatalogueSearch(embedder, self.definition, tasks)
        self._bundled: dict[tuple[EntryKind, str], LibraryItem] = {}
        self._definitions: dict[int, Card | World] = {}  # of bundled cards, whose ids are negative
        self._reading = tasks.start("reading the cards", self._read_folders())
        tasks.spawn("preparing the search", self._prepare())

    async def listing(self, kind: EntryKind) -> list[LibraryItem]:
        """By name."""
        await asyncio.wait([self._reading], timeout=READING_SECONDS)
        if not self._reading.done():
            raise SetupError("The operator's cards are still being read. Try again in a moment.")
        self._reading.result()
        items = [item for item in self._bundled.values() if item.entry.kind == kind]
        items += await self._of_servers(kind)
        if not self._settings.mcp_allow_adult:
            items = [item for item in items if rating_of(item.entry.tags) != "adult"]
        return sorted(items, key=lambda item: name_key(item.entry.name))

    async def search(self, kind: EntryKind, query: str) -> tuple[list[LibraryItem], bool]:
        """And whether all of them were compared by meaning."""
        items = {item.entry.version_id: item for item in await self.listing(kind)}
        found = await self._catalogue_search.find([item.entry for item in items.values()], query)
        return [items[entry.version_id] for entry in found.entries], found.by_meaning

    async def get(self, kind: EntryKind, wanted: str) -> LibraryItem:
        """By id, or else by name. What is hidden reads as if it did not exist."""
        items, key = await self.listing(kind), name_key(wanted)
        found = [item for item in items if item.id == wanted]
        found = found or [item for item in items if name_key(item.entry.name) == key]
        if len(found) > 1:
            ids = ", ".join(item.id for item in found[:10])
            raise NotFound(f"Several {kind}s have that name. Give one of their ids: {ids}.")
        if not found:
            raise NotFound(
                f"There is no {kind} with the id “{wanted[:MAX_NAME]}”. "
                f"Use search_{kind}s to find ids."
            )
        return found[0]

    async def definition(self, entry: Entry) -> Card | World:
        if entry.version_id in self._definitions:
            return self._definitions[entry.version_id]
        async with open_read_only(self._database, self._settings.database_url) as db:
            if db is None:
                raise NotFound(f"That {entry.kind} is no longer in the catalogue.")
            return await stored_definition(Versions(db), entry)

    async def _of_servers(self, kind: EntryKind) -> list[LibraryItem]:
        allowed = self._settings.allowed_servers
        try:
            async with open_read_only(self._database, self._settings.database_url) as db:
                if db is None:
                    return []
                async with db.read() as tx:
                    return [
                        LibraryItem(f"server-{_digest(f'{realm}/{entry.id}')}", "server", entry)
                        for realm in await shared_entries.servers(tx)
                        if not allowed or realm.removeprefix("server:") in allowed
                        for entry in await shared_entries.entries(tx, realm, kind)
                    ]
        except SetupError as error:
            log.warning("Servers' own %ss are left out. %s", kind, error)
            return []

    async def _read_folders(self) -> None:
        files, named = self._files(), dict[tuple[EntryKind, str], list[Card | World]]()
        while found := await asyncio.to_thread(next, files, None):
            source, definition = found
            kind: EntryKind = "character" if isinstance(definition, Card) else "world"
            earlier = named.setdefault((kind, name_key(definition.name)), [])
            if earlier and (source == "bundled" or definition in earlier):
                continue  # the operator's card takes the place of a bundled one of that name
            if definition.name == NARRATOR:
                continue
            number, slug = -len(self._bundled) - 1, _slug(definition.name)
            if not slug or (kind, slug) in self._bundled:
                slug = f"{slug or kind}-{_digest(name_key(definition.name) + '+' * len(earlier))}"
            earlier.append(definition)
            self._definitions[number] = definition
            self._bundled[kind, slug] = LibraryItem(slug, source, _entry(number, kind, definition))

    def _files(self) -> Iterator[tuple[Source, Card | World]]:
        folders: dict[Source, Path | None] = {
            "operator": self._settings.characters_dir,
            "bundled": bundled_folder(),
        }
        for source, folder in folders.items():
            for name, found in read_folder(folder) if folder else ():
                if isinstance(found, BadFile):
                    log.warning("Skipped %s in %s: %s", name, folder, found)
                elif isinstance(found, CardFile | LorebookFile):
                    yield source, found.card if isinstance(found, CardFile) else found.world

    async def _prepare(self) -> None:
        await asyncio.wait([self._reading])
        items = [*await self.listing("character"), *await self.listing("world")]
        await self._catalogue_search.prepare([item.entry for item in items])


@asynccontextmanager
async def open_library(settings: Settings) -> AsyncIterator[Library]:
    """Returns at once. The folders are read, and the model loaded, in the background."""
    if settings.characters_dir and not await asyncio.to_thread(settings.characters_dir.is_dir):
        raise SetupError(
            f"{settings.characters_dir} is not a folder. Check GREENROOM_CHARACTERS_DIR."
        )
    embedder = make_embedder(settings)
    async with aclosing(embedder), Tasks() as tasks:
        yield Library(settings, embedder, tasks)


def _entry(number: int, kind: EntryKind, definition: Card | World) -> Entry:
    return Entry(
        id=number,
        kind=kind,
        home=SHARED,
        owner_id=None,
        version_id=number,
        name=definition.name,
        tagline=definition.tagline,
        tags=definition.tags if isinstance(definition, Card) else (),
        picture=None,
        retired=False,
        world_id=None,
    )


def _slug(name: str) -> str:
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return "-".join(re.findall("[a-z0-9]+", plain.lower()))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
