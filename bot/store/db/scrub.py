"""Blanks what SQLite leaves of deleted rows, a few pages at a time, while the bot goes on writing.

`secure_delete` blanks a row where it lies. But a row that has moved leaves a copy in the unused
middle of its old page (https://sqlite.org/fileformat.html#b_tree_pages), which only VACUUM clears,
and VACUUM shuts every writer out for as long as it takes to write the whole file twice.

Every checkpoint here runs in the writer's turn, on its thread. Before SQLite 3.51.3, one that races
a commit on another connection can corrupt the database: the "WAL-reset bug".
"""

import asyncio
import os
import sqlite3
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TypeVar

from bot.errors import StorageError

T = TypeVar("T")
InTurn = Callable[[Callable[[], bool]], Awaitable[bool]]  # runs a step between transactions

HEADERS = {2: 12, 5: 12, 10: 8, 13: 8}  # their lengths, by a b-tree page's first byte
# Any other page begins with a page's number, whose first byte is 0 or 1 until twice this.
MOST_PAGES = 1 << 24
BYTES_SEARCHED = 16 << 20  # at once
PAGES_BLANKED = 128  # likewise
PASSES = 2  # SQLite may give a page a number that a pass has already gone by
TRIES = 400
WAIT_SECONDS = 0.01  # for readers or another process, while writers wait
REST_SECONDS = 0.03


class Scrubber:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._file: int | None = None
        self._thread = ThreadPoolExecutor(1, "scrub")

    async def scrub(self, in_turn: InTurn) -> None:
        """Empty the log afterwards, since it then holds pages as they were."""
        await self.empty_log(in_turn)
        size, pages, mapped = await self._aside(self._layout)
        if mapped or pages > MOST_PAGES:  # a first byte would not tell its pages apart
            await _until_done(in_turn, self._vacuum)
            return
        file = self._file = self._file or os.open(self._path, os.O_RDWR)
        for _ in range(PASSES):
            start = size  # the first page holds only the schema
            while start < os.fstat(file).st_size:
                places, start = await self._aside(partial(_stained, file, size, start))
                if places:
                    await _until_done(in_turn, partial(self._blank, file, size, places))
                    await self._aside(partial(os.fsync, file))
                if len(places) == PAGES_BLANKED:
                    await asyncio.sleep(REST_SECONDS)

    async def empty_log(self, in_turn: InTurn) -> None:
        await _until_done(in_turn, self._empty_log)

    async def aclose(self) -> None:
        """After every connection, since closing a file drops all of a process's locks on it."""
        await asyncio.to_thread(self._thread.shutdown)
        if self._file is not None:
            os.close(self._file)

    async def _aside(self, work: Callable[[], T]) -> T:
        return await asyncio.wrap_future(self._thread.submit(work))

    def _blank(self, file: int, size: int, places: Sequence[int]) -> bool:
        """Only a checkpoint writes to the file, and none has anything to write during this."""
        with self._connect() as writer, self._connect() as log:
            writer.execute("PRAGMA synchronous = NORMAL")
            writer.execute("BEGIN IMMEDIATE")
            with writer:
                if not _checkpoint(log, "PASSIVE"):
                    return False
                for place in places:
                    if gap := _unused(os.pread(file, size, place)):
                        os.pwrite(file, bytes(len(gap)), place + gap.start)
                # A commit makes other connections forget the pages that they had read.
                (version,) = writer.execute("PRAGMA user_version").fetchone()
                writer.execute(f"PRAGMA user_version = {version}")
        return True

    def _empty_log(self) -> bool:
        with self._connect() as log:
            return _checkpoint(log, "TRUNCATE")

    def _vacuum(self) -> bool:
        with self._connect() as writer:
            writer.execute("VACUUM")
        return True

    def _layout(self) -> list[int]:
        with self._connect(TRIES * REST_SECONDS) as reader:
            names = ("page_size", "page_count", "auto_vacuum")
            return [reader.execute(f"PRAGMA {name}").fetchone()[0] for name in names]

    def _connect(self, patience: float = WAIT_SECONDS) -> closing[sqlite3.Connection]:
        return closing(sqlite3.connect(self._path, timeout=patience, isolation_level=None))


async def _until_done(in_turn: InTurn, step: Callable[[], bool]) -> None:
    for _ in range(TRIES):
        try:
            if await in_turn(step):
                return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                raise
        await asyncio.sleep(REST_SECONDS)
    raise StorageError("Something has been holding the database for a long time.")


def _stained(file: int, size: int, start: int) -> tuple[list[int], int]:
    """Where pages lie that seem to need blanking, and where the search is to go on."""
    places: list[int] = []
    place = start
    while place < start + BYTES_SEARCHED and len(places) < PAGES_BLANKED:
        if len(page := os.pread(file, size, place)) == size and _unused(page):
            places.append(place)
        place += size
    return places, place


def _unused(page: bytes) -> range:
    """The bytes between a b-tree page's cell pointers and its cells, unless they are blank."""
    if page[0] not in HEADERS:
        return range(0)
    first = HEADERS[page[0]] + 2 * int.from_bytes(page[3:5])
    gap = page[first : int.from_bytes(page[5:7]) or len(page)]
    return range(first, first + len(gap)) if gap.count(0) < len(gap) else range(0)


def _checkpoint(log: sqlite3.Connection, mode: str) -> bool:
    """Whether all of the log is now in the file."""
    busy, logged, copied = log.execute(f"PRAGMA wal_checkpoint({mode})").fetchone()
    return bool(not busy and logged == copied)
