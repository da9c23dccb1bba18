"""Keeps the shared catalogue in step with the bundled cast and the operator's folder."""

import asyncio
import hashlib
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

from bot.domain.cards import NO_GALLERY, Card, Gallery, World
from bot.domain.catalogue import EntryKind
from bot.domain.names import name_key
from bot.domain.realms import SHARED
from bot.domain.setups import NARRATOR
from bot.engine.authoring.publishing import voiced
from bot.errors import BadFile, SetupError
from bot.formats.bulk import read_folder
from bot.formats.files import CardFile, LorebookFile
from bot.store import catalogue
from bot.store.db.interface import Database

log = logging.getLogger(__name__)

BUILT_IN_CARDS = Path(__file__).parents[2] / "prompt" / "cards"


def bundled_folder() -> Path:
    package = Path(__file__).parents[2]
    in_wheel = package / "bundled"
    return in_wheel if in_wheel.is_dir() else package.parent / "characters"


async def sync_bundled_cards(db: Database, operator_folder: Path | None) -> None:
    folders = [folder for folder in (operator_folder, bundled_folder(), BUILT_IN_CARDS) if folder]
    fingerprint = await asyncio.to_thread(_fingerprint, folders)
    async with db.read() as tx:
        if await catalogue.bundled_fingerprint(tx) == fingerprint:
            return
        known = {
            (entry.kind, name_key(entry.name)): entry
            for kind in ("character", "world")
            for entry in await catalogue.entries(tx, SHARED, kind)
        }
    offered = set()
    files = _read(folders)
    while found := await asyncio.to_thread(next, files, None):
        definition, picture, gallery = found
        kind: EntryKind = "character" if isinstance(definition, Card) else "world"
        key = (kind, name_key(definition.name))
        if key in offered:
            continue  # the operator's card takes the place of a bundled one of that name
        offered.add(key)
        old = known.get(key)
        if isinstance(definition, Card):
            async with db.read() as tx:
                definition = await voiced(tx, definition, old)
        frozen = await asyncio.to_thread(catalogue.freeze, definition, picture, gallery)
        unlisted = frozen.name == NARRATOR  # it only ever joins a story, through /cast
        async with db.write() as tx:
            entry_id = old.id if old else await catalogue.add_entry(tx, SHARED, kind)
            version_id = await catalogue.add_version(tx, SHARED, entry_id, frozen)
            await catalogue.make_current(tx, SHARED, entry_id, version_id)
            await catalogue.set_retired(tx, SHARED, entry_id, unlisted)
    async with db.write() as tx:
        for key in known.keys() - offered:
            await catalogue.set_retired(tx, SHARED, known[key].id, True)
        await catalogue.set_bundled_fingerprint(tx, fingerprint)


def _fingerprint(folders: Sequence[Path]) -> str:
    digest = hashlib.sha256()
    for folder in folders:
        if not folder.is_dir():
            raise SetupError(f"{folder} is not a folder. Check GREENROOM_CHARACTERS_DIR.")
        for path in sorted(path for path in folder.rglob("*") if path.is_file()):
            status = path.stat()
            digest.update(ascii((str(path), status.st_size, status.st_mtime_ns)).encode())
    return digest.hexdigest()


def _read(folders: Sequence[Path]) -> Iterator[tuple[Card | World, bytes | None, Gallery]]:
    for folder in folders:
        for name, found in read_folder(folder):
            if isinstance(found, CardFile):
                yield found.card, found.picture, found.gallery
            elif isinstance(found, LorebookFile):
                yield found.world, None, NO_GALLERY
            elif isinstance(found, BadFile):
                log.warning("Skipped %s in %s: %s", name, folder, found)
