"""Keeps the shared catalogue in step with the bundled cast and the operator's folder."""

import asyncio
import hashlib
import logging
from collections.abc import Sequence
from pathlib import Path

from bot.domain.cards import Card
from bot.domain.catalogue import Entry
from bot.domain.names import name_key
from bot.domain.namesakes import Sketch, creators_differ, free_name, listed_as
from bot.domain.realms import SHARED
from bot.domain.reinstall import Contents
from bot.domain.setups import NARRATOR
from bot.engine.authoring.voices import voiced
from bot.engine.authoring.warnings import warnings_of
from bot.engine.catalogue import links
from bot.engine.catalogue.matching import Candidate, match_batch, origin_of
from bot.errors import BadFile, SetupError
from bot.formats.bulk import Batch, Title, open_folder
from bot.formats.documents import printable
from bot.formats.files import CardFile, LorebookFile
from bot.store import catalogue, origins
from bot.store.db.interface import Database

log = logging.getLogger(__name__)

BUILT_IN_CARDS = Path(__file__).parents[2] / "prompt" / "cards"


def bundled_folder() -> Path:
    package = Path(__file__).parents[2]
    in_wheel = package / "bundled"
    return in_wheel if in_wheel.is_dir() else package.parent / "characters"


async def sync_bundled_cards(db: Database, operator_folder: Path | None) -> None:
    ours = [bundled_folder(), BUILT_IN_CARDS]
    folders = [operator_folder, *ours] if operator_folder else ours
    fingerprint = await asyncio.to_thread(_fingerprint, folders)
    async with db.read() as tx:
        if await catalogue.bundled_fingerprint(tx) == fingerprint:
            return
        known = [*await catalogue.entries(tx, SHARED, "character")]
        known += await catalogue.entries(tx, SHARED, "world")
    batches = {folder: await asyncio.to_thread(open_folder, folder) for folder in folders}
    bundled = await asyncio.to_thread(_titles, [batches[folder] for folder in ours])
    sync = _Sync(db, known, bundled)
    for folder, batch in batches.items():
        await sync.offer_folder(folder, batch, is_ours=folder in ours)
    await sync.link_cards()
    async with db.write() as tx:
        for entry in known:
            if entry.id not in sync.offered:
                await catalogue.set_retired(tx, SHARED, entry.id, True)
        await catalogue.set_bundled_fingerprint(tx, fingerprint)


class _Sync:
    """The files are the truth here, so nothing of an earlier version is kept but its voice."""

    def __init__(self, db: Database, known: Sequence[Entry], bundled: set[Title | None]) -> None:
        self._db = db
        self._bundled = bundled
        self._named = {(entry.kind, name_key(entry.name)): entry for entry in known}
        self._books = links.BooksBeside[Entry]()
        self._to_link: list[tuple[str, Entry, str]] = []
        self.offered: set[int] = set()

    async def offer_folder(self, folder: Path, batch: Batch, *, is_ours: bool) -> None:
        async for match in match_batch(self._db, SHARED, batch, self._takes_its_place):
            file, entry, where = match.file, match.entry, f"{printable(match.path)} in {folder}"
            path = f"{folder}/{match.path}"
            if isinstance(file, BadFile):
                log.warning("Skipped %s: %s", where, file)
            elif not isinstance(file, CardFile | LorebookFile):
                log.warning("Skipped %s: it is a chat log.", where)
            elif match.outdone_by:
                better = printable(match.outdone_by)
                log.info("Skipped %s: %s is the same, or a later version.", where, better)
            elif not is_ours:
                entry = await self._offer(file, entry, where)
                for warning in await asyncio.to_thread(warnings_of, file):
                    log.warning("%s: %s", where, printable(warning))
            else:
                entry = self._named.get((file.kind, name_key(file.definition.name)))
                if not (entry and entry.id in self.offered):  # or the operator's has its place
                    entry = await self._offer(file, entry, where)
            if isinstance(file, LorebookFile):
                self._books.add(
                    path, file.world, entry, match.outdone_by and f"{folder}/{match.outdone_by}"
                )
            elif isinstance(file, CardFile) and entry and (wanted := links.wanted_book(file.card)):
                self._to_link.append((path, entry, wanted))

    def _takes_its_place(self, title: Title, sketch: Sketch, candidate: Candidate) -> bool:
        """Whether a file that is like no entry takes the one of its name that no other file has."""
        rival = any(creators_differ(sketch, old) for old in candidate.sketches)
        return title in self._bundled or not (rival or candidate.entry.retired)

    async def _offer(self, file: CardFile | LorebookFile, old: Entry | None, where: str) -> Entry:
        own, kind = file.definition, file.kind
        if old:
            name = old.name
        else:
            name = free_name(own, {key for each, key in self._named if each == kind})
            if name != own.name:
                log.warning(
                    "%s: another %s has its name, so it is listed as %s.", where, kind, name
                )
        definition, contents = listed_as(own, name), Contents(own)
        if isinstance(file, CardFile) and isinstance(definition, Card):
            contents = Contents(own, file.picture, file.gallery)
            async with self._db.read() as tx:
                definition = await voiced(tx, definition, old)
        origin = await asyncio.to_thread(origin_of, own, contents)
        frozen = await asyncio.to_thread(
            catalogue.freeze, definition, contents.picture, contents.gallery
        )
        unlisted = frozen.name == NARRATOR  # it only ever joins a story, through /cast
        async with self._db.write() as tx:
            entry_id = old.id if old else await catalogue.add_entry(tx, SHARED, kind)
            version_id = await catalogue.add_version(tx, SHARED, entry_id, frozen)
            await origins.record(tx, version_id, origin)
            await catalogue.make_current(tx, SHARED, entry_id, version_id)
            await catalogue.set_retired(tx, SHARED, entry_id, unlisted)
            await catalogue.unlink(tx, SHARED, entry_id)
            entry = await catalogue.entry(tx, SHARED, entry_id)
        assert entry is not None
        if old and old.version_id != version_id:
            log.info("%s is a new version of %s.", where, name)
        self._named[kind, name_key(name)] = entry
        self.offered.add(entry_id)
        return entry

    async def link_cards(self) -> None:
        """Last, since the operator's card may link to a bundled lorebook."""
        for path, entry, wanted in self._to_link:
            book = self._books.find(path, wanted)
            async with self._db.write() as tx:
                await catalogue.set_link(tx, SHARED, entry.id, links.link_key(wanted))
                await catalogue.attach_linked(tx, SHARED, entry.id, book.id if book else None)
            if book is None:
                log.warning(
                    "%s links to the lorebook %s, which is not in the folder.",
                    *(printable(path), wanted),
                )


def _titles(batches: Sequence[Batch]) -> set[Title | None]:
    return {batch.title(path) for batch in batches for path in batch.paths}


def _fingerprint(folders: Sequence[Path]) -> str:
    digest = hashlib.sha256()
    for folder in folders:
        if not folder.is_dir():
            raise SetupError(f"{folder} is not a folder. Check GREENROOM_CHARACTERS_DIR.")
        for path in sorted(path for path in folder.rglob("*") if path.is_file()):
            status = path.stat()
            digest.update(ascii((str(path), status.st_size, status.st_mtime_ns)).encode())
    return digest.hexdigest()
