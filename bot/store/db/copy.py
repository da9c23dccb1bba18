"""Copies a whole database to an empty one. A path is a SQLite file, and a URL is PostgreSQL."""

import asyncio
import hashlib
import sqlite3
import tempfile
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, closing, contextmanager
from dataclasses import dataclass
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any, Protocol

from pydantic import SecretStr

from bot.domain.base import Progress
from bot.errors import SetupError, StorageError
from bot.store.db.interface import marks
from bot.store.db.migrate import applied_version, migrate
from bot.store.db.postgres import database
from bot.store.db.postgres.connection import APPLICATION, PostgresConnection, connected
from bot.store.db.postgres.failures import BadStatement

BATCH_BYTES = 2_000_000
BATCH_ROWS = 5000

Values = tuple[Any, ...]

ROWS_AT_ONCE = 64  # any of them may be a picture
LINGER_SECONDS = 1

Location = Path | SecretStr


# Copies every row from one database to another, and reads it all back to compare.


class Side(Protocol):
    """One end of a copy, inside a single transaction."""

    version: int

    async def tables(self) -> dict[str, list[str]]:
        """With their columns, in an order in which they can be filled."""

    async def count(self, table: str) -> int: ...

    def rows(self, table: str, columns: Sequence[str]) -> AsyncIterator[Values]: ...

    async def add(self, table: str, columns: Sequence[str], rows: Sequence[Values]) -> None: ...


@dataclass
class _Tally:
    """A sum of hashes, so that the order of the rows does not matter."""

    rows: int = 0
    content: int = 0

    def add(self, row: Values) -> int:
        """Returns about how many bytes the row holds."""
        digest, size = hashlib.sha256(), 0
        for value in row:
            data = value if isinstance(value, bytes) else str(value).encode()
            digest.update(f"{type(value).__name__}:{len(data)}:".encode() + data)
            size += len(data)
        self.rows += 1
        self.content += int.from_bytes(digest.digest())
        return size


async def copy_rows(source: Side, target: Side, progress: Progress) -> dict[str, int]:
    """Returns each table's count of rows, or raises StorageError if the two then differ."""
    tables = await target.tables()
    if (theirs := await source.tables()) != tables:
        odd = sorted(name for name in {*theirs, *tables} if theirs.get(name) != tables.get(name))
        raise StorageError(f"These tables are not as Greenroom made them: {', '.join(odd)}.")
    total = sum([await source.count(table) for table in tables])
    copied, checked = _counter(progress, "Copying", total), _counter(progress, "Verifying", total)
    sent = {}
    for table, columns in tables.items():
        sent[table] = _Tally()
        async for batch in _batches(source.rows(table, columns), sent[table]):
            await target.add(table, columns, batch)
            copied(len(batch))
    for table, columns in tables.items():
        found = _Tally()
        async for batch in _batches(target.rows(table, columns), found):
            checked(len(batch))
        if found != sent[table]:
            raise StorageError(
                f"The table {table} did not arrive as it was sent: {sent[table].rows:,} rows "
                f"went, and {found.rows:,} came back with other content."
            )
    return {table: tally.rows for table, tally in sent.items()}


async def _batches(rows: AsyncIterator[Values], tally: _Tally) -> AsyncIterator[list[Values]]:
    batch, size = [], 0
    async for row in rows:
        batch.append(row)
        size += tally.add(row)
        if size >= BATCH_BYTES or len(batch) >= BATCH_ROWS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _counter(progress: Progress, task: str, total: int) -> Callable[[int], None]:
    done = 0

    def count(rows: int) -> None:
        nonlocal done
        done += rows
        progress(f"{task} {total:,} rows", 1000 * done // total, 1000)

    return count


# A SQLite file as one end of a copy. Its calls block, as the copy has the process to itself.


class _File:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self.version = applied_version(connection)

    async def tables(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for table, column in self._connection.execute(
            """SELECT tables.name, columns.name
               FROM sqlite_master AS tables, pragma_table_info(tables.name) AS columns
               WHERE tables.type = 'table' AND tables.name NOT GLOB 'sqlite_*' ORDER BY cid"""
        ):
            found.setdefault(table, []).append(column)
        return found

    async def count(self, table: str) -> int:
        return int(self._connection.execute(f"SELECT COUNT(*) FROM {table}").fetchone()[0])

    async def rows(self, table: str, columns: Sequence[str]) -> AsyncIterator[Values]:
        for row in self._connection.execute(f"SELECT {', '.join(columns)} FROM {table}"):
            yield row

    async def add(self, table: str, columns: Sequence[str], rows: Sequence[Values]) -> None:
        sql = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({marks(columns)})"
        self._connection.executemany(sql, rows)


@contextmanager
def sqlite_source(path: Path) -> Iterator[Side]:
    if not path.is_file():
        raise SetupError(f"There is no database at {path} to copy. Check GREENROOM_DATA_DIR.")
    try:
        address = f"{path.absolute().as_uri()}?mode=ro"
        with closing(sqlite3.connect(address, uri=True, isolation_level=None)) as connection:
            connection.execute("BEGIN")
            yield _File(connection)
    except sqlite3.Error as error:
        raise StorageError(f"{path} cannot be read: {error}.") from None


@contextmanager
def sqlite_target(path: Path, version: int) -> Iterator[Side]:
    """It is built beside its place, and moved there once it is whole."""
    for old in (path, path.with_name(f"{path.name}-wal")):  # a stale log would be played onto it
        if old.exists() and old.stat().st_size:
            raise SetupError(f"{old} is in the way. Move it elsewhere first.")
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix="copying-") as folder:
            new = Path(folder) / path.name
            new.touch(0o600)
            with closing(sqlite3.connect(new, isolation_level=None)) as connection:
                migrate(connection, version)
                side = _File(connection)
                connection.execute("BEGIN")
                connection.execute("DELETE FROM migrations")
                yield side
                connection.execute("COMMIT")
            new.rename(path)
    except (sqlite3.Error, OSError) as error:
        raise StorageError(f"{path} cannot be written: {error}.") from None


# A PostgreSQL database as one end of a copy.


class ServerSide:
    def __init__(self, connection: PostgresConnection, version: int) -> None:
        self._connection = connection
        self.version = version

    async def tables(self) -> dict[str, list[str]]:
        tables = await database.tables(self._connection)
        order = TopologicalSorter[str](dict.fromkeys(tables, ()))
        for row in await self._connection.all(
            """SELECT conrelid::regclass::text, confrelid::regclass::text FROM pg_constraint
               WHERE contype = 'f' AND NOT condeferred AND conrelid <> confrelid"""
        ):
            order.add(row[0], row[1])
        return {name: tables[name] for name in order.static_order() if name in tables}

    async def count(self, table: str) -> int:
        return int(await self._connection.value(f"SELECT COUNT(*) FROM {table}"))

    def rows(self, table: str, columns: Sequence[str]) -> AsyncIterator[Values]:
        return self._connection.stream(f"SELECT {', '.join(columns)} FROM {table}", ROWS_AT_ONCE)

    async def add(self, table: str, columns: Sequence[str], rows: Sequence[Values]) -> None:
        try:
            await self._connection.load(table, columns, rows)
        except (BadStatement, TypeError, ValueError, AttributeError) as error:
            raise StorageError(
                f"The table {table} holds a row that PostgreSQL refuses ({type(error).__name__})."
            ) from None


@asynccontextmanager
async def postgres_source(url: str) -> AsyncIterator[Side]:
    async with connected(url, patient=True) as connection:
        if await _in_use(connection):
            await asyncio.sleep(LINGER_SECONDS)  # a process that has just ended is still listed
            if await _in_use(connection):
                raise SetupError(
                    "Greenroom is running on the database in GREENROOM_DATABASE_URL. "
                    "Stop every process of it first, or what they write would be left behind."
                )
        async with connection.transaction(database.BEGIN_READING):
            yield ServerSide(connection, await database.applied_version(connection))


async def _in_use(connection: PostgresConnection) -> bool:
    return bool(
        await connection.value(
            """SELECT 1 FROM pg_stat_activity WHERE datname = current_database()
               AND application_name = ? AND pid <> pg_backend_pid()""",
            APPLICATION,
        )
    )


@asynccontextmanager
async def postgres_target(url: str, version: int) -> AsyncIterator[Side]:
    """The tables are made in the same transaction, so a failure leaves none."""
    async with connected(url, patient=True) as tx, tx.transaction(database.BEGIN_UPKEEP):
        if tables := await database.tables(tx):
            raise SetupError(
                f"The PostgreSQL database is not empty: it has {len(tables)} "
                f"table{'s' * (len(tables) > 1)}. Make a new one with createdb, and copy to that."
            )
        await database.apply_migrations(tx, version)
        await tx.run("DELETE FROM migrations")
        yield ServerSide(tx, version)
        await tx.run(f"ANALYZE {', '.join(await database.tables(tx))}")


async def copy_database(source: Location, target: Location, progress: Progress) -> dict[str, int]:
    """Returns each table's count of rows. The copy has the source's schema, even an old one."""
    async with AsyncExitStack() as stack:
        if isinstance(source, Path):
            old = stack.enter_context(sqlite_source(source))
        else:
            old = await stack.enter_async_context(postgres_source(source.get_secret_value()))
        if not old.version:
            raise SetupError("The database that is in use is empty, so there is nothing to copy.")
        if isinstance(target, Path):
            new = stack.enter_context(sqlite_target(target, old.version))
        else:
            url = target.get_secret_value()
            new = await stack.enter_async_context(postgres_target(url, old.version))
        return await copy_rows(old, new, progress)
