"""SQLite behind the `Database` interface: one locked writer and a pool of readers."""

import asyncio
import os
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable, Iterator, Sequence
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Concatenate

import aiosqlite

from bot.errors import StorageError
from bot.store.backups.snapshots import before_migrating
from bot.store.db.files import close_to_others, private_by_default
from bot.store.db.interface import Database, P, Reader, Row, T, Writer
from bot.store.db.migrate import applied_version, migrate
from bot.store.db.scrub import Scrubber

FILE_NAME = "greenroom.db"
READERS = 3
STATEMENTS_KEPT = 512  # each length of an IN list is a statement of its own
BUSY_SECONDS = 30

_REMEDIES = {
    sqlite3.SQLITE_FULL: "The disk is full, so this was not saved. "
    "Whoever runs the bot needs to free some space.",
    sqlite3.SQLITE_IOERR: "The disk refused a write; it may be full. "
    "Whoever runs the bot needs to check it.",
    sqlite3.SQLITE_BUSY: "Another program is holding the database. Try again in a moment.",
    sqlite3.SQLITE_READONLY: "The database is read-only. Check who owns GREENROOM_DATA_DIR.",
    sqlite3.SQLITE_CANTOPEN: "The database cannot be opened. Check who owns GREENROOM_DATA_DIR.",
    sqlite3.SQLITE_CORRUPT: "The database in GREENROOM_DATA_DIR is damaged. Restore a copy.",
    sqlite3.SQLITE_NOTADB: "greenroom.db in GREENROOM_DATA_DIR is no database. Restore a copy.",
}


class _Statements(ABC):
    @abstractmethod
    async def _call(self, use: Callable[[sqlite3.Connection], T]) -> T: ...

    async def all(self, sql: str, *values: Any) -> Sequence[Row]:
        return await self._call(lambda db: db.execute(sql, values).fetchall())

    async def one(self, sql: str, *values: Any) -> Row | None:
        rows = await self.all(sql, *values)
        return rows[0] if rows else None

    async def value(self, sql: str, *values: Any) -> Any:
        row = await self.one(sql, *values)
        return None if row is None else row[0]

    async def run(self, sql: str, *values: Any) -> int:
        return await self._call(lambda db: db.execute(sql, values).rowcount)

    async def run_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        await self._call(lambda db: db.executemany(sql, rows).close())


class _OnThread(_Statements):
    """For work that is already on the connection's thread, and so never has to wait."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    async def _call(self, use: Callable[[sqlite3.Connection], T]) -> T:
        return use(self._db)


class SqliteConnection(aiosqlite.Connection, _Statements):
    """One connection to SQLite, on a thread of its own.

    Whole transactions and the scrubber's checkpoints must run on that thread, for which aiosqlite
    has no public way. So its version is pinned, and only `_call` uses its private names.
    """

    def __init__(self, connect: Callable[[], sqlite3.Connection]) -> None:
        super().__init__(connect, iter_chunk_size=64)

    async def _call(self, use: Callable[[sqlite3.Connection], T]) -> T:
        result: T = await self._execute(use, self._conn)  # type: ignore[no-untyped-call]
        return result

    @asynccontextmanager
    async def transaction(self, begin: str) -> AsyncIterator[None]:
        # A cancelled statement still runs on the connection's thread, so BEGIN is guarded too.
        try:
            await self.all(begin)
            yield
            await self.commit()
        except BaseException:
            await asyncio.shield(self.rollback())
            raise

    async def on_its_thread(self, work: Callable[[], T]) -> T:
        return await self._call(lambda _: work())

    async def in_one_trip(self, begin: str, work: Callable[[Writer], Coroutine[Any, Any, T]]) -> T:
        """A whole transaction. Each trip to the thread and back waits behind a busy event loop."""

        def whole(db: sqlite3.Connection) -> T:
            db.execute(begin)
            with db:
                return _finish(work(_OnThread(db)))

        return await self._call(whole)


def _finish(work: Coroutine[Any, Any, T]) -> T:
    try:
        work.send(None)
    except StopIteration as end:
        result: T = end.value
        return result
    work.close()
    raise RuntimeError("Work given to `reading` or `writing` awaited more than its statements.")


@contextmanager
def _named_failures() -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        if remedy := _REMEDIES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF):
            raise StorageError(remedy) from error
        raise


class _Sqlite(Database):
    """Whole transactions queue on a thread itself, which need not wait for the loop between them.

    One thread serves all of `reading`, since more would only fight each other for the GIL.
    """

    def __init__(
        self,
        scrubber: Scrubber,
        writer: SqliteConnection,
        quick_reader: SqliteConnection,
        readers: Sequence[SqliteConnection],
    ) -> None:
        self._scrubber = scrubber
        self._writer = writer
        self._quick_reader = quick_reader
        self._writing = asyncio.Lock()
        self._idle: asyncio.LifoQueue[SqliteConnection] = asyncio.LifoQueue()
        for reader in readers:
            self._idle.put_nowait(reader)

    @asynccontextmanager
    async def read(self) -> AsyncIterator[Reader]:
        reader = await self._idle.get()
        try:
            with _named_failures():
                async with reader.transaction("BEGIN"):
                    yield reader
        finally:
            self._idle.put_nowait(reader)

    @asynccontextmanager
    async def write(self) -> AsyncIterator[Writer]:
        with _named_failures():
            async with self._writing, self._writer.transaction("BEGIN IMMEDIATE"):
                yield self._writer

    async def reading(
        self,
        work: Callable[Concatenate[Reader, P], Coroutine[Any, Any, T]],
        *args: P.args,
        **named: P.kwargs,
    ) -> T:
        with _named_failures():
            return await self._quick_reader.in_one_trip(
                "BEGIN", lambda tx: work(tx, *args, **named)
            )

    async def writing(
        self,
        work: Callable[Concatenate[Writer, P], Coroutine[Any, Any, T]],
        *args: P.args,
        **named: P.kwargs,
    ) -> T:
        async with self._writing:
            pass  # no `write` block is open now, and the next one queues behind this work
        with _named_failures():
            return await self._writer.in_one_trip(
                "BEGIN IMMEDIATE", lambda tx: work(tx, *args, **named)
            )

    async def clear_deleted(self) -> None:
        with _named_failures():
            await self._scrubber.scrub(self._in_turn)

    async def empty_log(self) -> None:
        with _named_failures():
            await self._scrubber.empty_log(self._in_turn)

    async def _in_turn(self, step: Callable[[], bool]) -> bool:
        async with self._writing:
            return await self._writer.on_its_thread(step)


@asynccontextmanager
async def open_database(path: Path) -> AsyncIterator[Database]:
    await asyncio.to_thread(_prepare, path)
    async with AsyncExitStack() as stack:
        stack.enter_context(private_by_default())
        scrubber = await stack.enter_async_context(aclosing(Scrubber(path)))

        async def connect(*pragmas: str) -> SqliteConnection:
            connection = await stack.enter_async_context(_connection(path))
            for pragma in pragmas:
                await connection.all(f"PRAGMA {pragma}")
            return connection

        with _named_failures():
            writer = await connect(
                "foreign_keys = ON", "synchronous = NORMAL", "secure_delete = ON"
            )
            quick, *readers = [await connect("query_only = ON") for _ in range(1 + READERS)]
        yield _Sqlite(scrubber, writer, quick, readers)


@asynccontextmanager
async def open_read_only(path: Path) -> AsyncIterator[Database | None]:
    """Neither makes nor migrates it, so its schema may be old. None if there is none yet."""
    address = f"{path.as_uri()}?mode=ro"

    def made() -> bool:
        if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises in a closed folder)
            return False
        with closing(sqlite3.connect(address, uri=True, timeout=BUSY_SECONDS)) as connection:
            return applied_version(connection) > 0

    with _named_failures():
        if not await asyncio.to_thread(made):
            yield None
            return
        async with _connection(address) as quick, _connection(address) as reader:
            yield _Sqlite(Scrubber(path), quick, quick, [reader])


@asynccontextmanager
async def _connection(address: str | Path) -> AsyncIterator[SqliteConnection]:
    connect = partial(
        sqlite3.connect,
        uri=isinstance(address, str),
        timeout=BUSY_SECONDS,
        isolation_level=None,
        cached_statements=STATEMENTS_KEPT,
    )
    async with (connection := SqliteConnection(partial(connect, address))):
        connection.row_factory = sqlite3.Row
        yield connection


def make_private_folder(folder: Path) -> None:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise StorageError(
            f"Cannot make the data folder {folder}: {error.strerror}. "
            "Set GREENROOM_DATA_DIR to a folder that can be written."
        ) from error


def _prepare(path: Path) -> None:
    make_private_folder(path.parent)
    with (
        _named_failures(),
        closing(sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None)) as connection,
    ):
        applied_version(connection)  # refuses a newer database before anything is written
        close_to_others(path.parent)
        path.chmod(0o600)
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA secure_delete = ON")
        before_migrating(connection, path.parent)
        migrate(connection)


async def check_database(path: Path) -> str:
    """Describes the database without changing it, or raises SetupError."""

    def check() -> str:
        if not path.exists():
            return "not made yet; the first run makes it"
        with _named_failures(), closing(sqlite3.connect(path, timeout=BUSY_SECONDS)) as connection:
            version = applied_version(connection)
            if connection.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
                raise StorageError(_REMEDIES[sqlite3.SQLITE_CORRUPT])
        return f"sound, at schema version {version}"

    return await asyncio.to_thread(check)
