"""Throwing the index away. The keeper then builds another, in a new folder."""

import asyncio
import shutil
from contextlib import suppress
from pathlib import Path

from bot.memory.keeper import Keeper
from bot.store import indexing
from bot.store.sql import Database

LET_GO_SECONDS = 30


async def discard_index(db: Database, keeper: Keeper) -> bool:
    """The keeper deletes old folders too, but only once its model answers."""
    async with db.write() as tx:  # so no other edition begins meanwhile
        folders = await asyncio.to_thread(lambda: list(keeper.root.glob("[0-9]*")))
        if not folders:
            return False
        await indexing.discard_edition(tx)
    old = keeper.index
    for _ in range(LET_GO_SECONDS * 10):
        if old is None or keeper.index is not old:  # its Chroma has stopped
            break
        await asyncio.sleep(0.1)
    await asyncio.to_thread(_delete, folders)
    return True


def _delete(folders: list[Path]) -> None:
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)
        with suppress(FileNotFoundError):
            shutil.rmtree(folder)  # this time, what is left is an error
