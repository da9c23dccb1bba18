"""Where the vectors are kept: by a Chroma of our own in the data folder, or on a server."""

import asyncio
import shutil
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path

from bot.providers.chroma import Chroma, ChromaError, reach_chroma, run_chroma
from bot.recall.index import Damaged, Superseded
from bot.settings import Settings
from bot.store import recall_index
from bot.store.db.interface import Database
from bot.store.recall_index import Edition


class Folder:
    """Each edition has a folder, and a Chroma process that runs while it is open."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def open(self, edition: Edition) -> AbstractAsyncContextManager[Chroma]:
        return run_chroma(self.root / str(edition.id))

    async def check(self, edition: Edition, chroma: Chroma) -> None:
        if not (self.root / str(edition.id)).is_dir():
            raise Damaged
        if not (chroma.child and chroma.child.running):
            raise ChromaError("it ended")

    async def drop_older(self, edition: Edition) -> None:
        await asyncio.to_thread(_delete_folders, self.root, but=str(edition.id))


class Server:
    """Each edition has a collection, which all processes share."""

    def __init__(self, db: Database, url: str, root: Path) -> None:
        self.root = root
        self._db, self._url = db, url

    @asynccontextmanager
    async def open(self, edition: Edition) -> AsyncIterator[Chroma]:
        async with self._db.write() as tx:
            if await recall_index.edition(tx) != edition:
                raise Superseded
            await recall_index.note_collection(tx, edition.id)
        async with reach_chroma(self._url) as chroma:
            await chroma.use(_collection(edition.id))
            yield chroma

    async def check(self, edition: Edition, chroma: Chroma) -> None:
        await chroma.find(_collection(edition.id))

    async def drop_older(self, edition: Edition | None = None) -> None:
        await asyncio.to_thread(_delete_folders, self.root)  # from before there was a server
        async with self._db.read() as tx:
            older = await recall_index.old_collections(tx)
        for edition_id in older:
            async with reach_chroma(self._url) as chroma:
                await chroma.drop(_collection(edition_id))
            async with self._db.write() as writer:
                await recall_index.forget_collection(writer, edition_id)


def home_of(settings: Settings, db: Database) -> Folder | Server:
    root = settings.data_dir / "index"
    return Server(db, settings.chroma_url, root) if settings.chroma_url else Folder(root)


def _collection(edition_id: int) -> str:
    return f"greenroom-{edition_id}"


def _delete_folders(root: Path, but: str = "") -> None:
    for folder in root.glob("[0-9]*"):
        if folder.name != but:
            shutil.rmtree(folder, ignore_errors=True)
