"""Taking erased turns' vectors out of the index."""

import asyncio
import shutil
from contextlib import suppress
from pathlib import Path

from bot.errors import StorageError
from bot.providers.chroma import ChromaError
from bot.recall.index import Superseded, sweep
from bot.recall.index_homes import Server
from bot.recall.indexer import Keeper
from bot.recall.indexer_troubles import server_failed
from bot.store import recall_index
from bot.store.db.interface import Database

LET_GO_SECONDS = 30
MOVE_SECONDS = 30 * 60


async def purge_index(db: Database, keeper: Keeper) -> bool:
    """Deletes Chroma's folders, once the keeper has moved what is in use. False if it had none.

    An index that cannot be moved is thrown away, for the keeper to build another.
    """
    if isinstance(keeper.home, Server):
        await _sweep_server(db, keeper.home)
        return False
    if not (folders := await asyncio.to_thread(lambda: list(keeper.home.root.glob("[0-9]*")))):
        return False
    with suppress(TimeoutError):
        await asyncio.wait_for(keeper.started.wait(), LET_GO_SECONDS)
    if keeper.index:
        keeper.ask_to_move()
        await _until_let_go(keeper, MOVE_SECONDS)
    async with db.write() as tx:
        edition = await recall_index.edition(tx)
        if stayed := bool(edition and str(edition.id) in {each.name for each in folders}):
            await recall_index.discard_edition(tx)
    if stayed:
        await _until_let_go(keeper, LET_GO_SECONDS)
    await asyncio.to_thread(_delete, folders)
    return True


async def _until_let_go(keeper: Keeper, seconds: int) -> None:
    old = keeper.index
    for _ in range(seconds * 20):
        if old is None or keeper.index is not old:  # its Chroma has stopped
            return
        await asyncio.sleep(0.05)


async def _sweep_server(db: Database, server: Server) -> None:
    """Its files keep even a dropped collection's bytes, so a rebuild would purge no more."""
    try:
        async with asyncio.timeout(LET_GO_SECONDS):
            await server.drop_older()
            async with db.read() as tx:
                edition = await recall_index.edition(tx)
            if edition:
                async with server.open(edition) as chroma:
                    await sweep(db, chroma)
    except Superseded:
        raise StorageError("The index is being rebuilt.") from None
    except (ChromaError, TimeoutError) as error:
        raise StorageError(server_failed(error)) from None


def _delete(folders: list[Path]) -> None:
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)
        with suppress(FileNotFoundError):
            shutil.rmtree(folder)  # this time, what is left is an error
