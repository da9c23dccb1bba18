"""PostgreSQL behind the `Database` interface. Each process has one writer and a few readers.

Writers of different processes run side by side, at READ COMMITTED: a realm has one owner, and what
is shared changes by single statements. Work that crosses realms shuts the other writers out.
"""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path

from bot.errors import SetupError, StorageError
from bot.store.db import migrate
from bot.store.db.files import close_to_others, private_by_default
from bot.store.db.interface import Database, Reader, Writer
from bot.store.db.postgres.connection import PostgresConnection, connected, with_column_types
from bot.store.db.postgres.failures import BUSY
from bot.store.db.sqlite import make_private_folder

WRITING = int.from_bytes(b"greenrm1")  # an advisory lock, which ordinary writers share
# It waits as long as another process's migration takes.
BEGIN_UPKEEP = (
    "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '1h'; "
    f"SELECT pg_advisory_xact_lock({WRITING})"
)
BEGIN_READING = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"

READERS = 4
RESTART_SECONDS = 10  # a server that is back by then costs no transaction that had yet to begin
QUEUE_SECONDS = 60
VACUUM_SECONDS = 10 * 60

# A process that freezes in a transaction loses it, before the others give up on its rows.
_BEGIN_WRITING = (
    "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '20s'"
)
_BEGIN_BESIDE_OTHERS = f"{_BEGIN_WRITING}; SELECT pg_advisory_xact_lock_shared({WRITING})"
_BEGIN_ALONE = f"{_BEGIN_WRITING}; SELECT pg_advisory_xact_lock({WRITING})"


# The migrations, on PostgreSQL.


async def tables(tx: Reader) -> dict[str, list[str]]:
    """Each one's columns. Tables that an extension brought are left out."""
    rows = await tx.all(
        """SELECT relname, attname FROM pg_class
           JOIN pg_namespace ON pg_namespace.oid = relnamespace
           JOIN pg_attribute ON attrelid = pg_class.oid AND attnum > 0 AND NOT attisdropped
           WHERE nspname = current_schema() AND relkind = 'r'
           AND NOT EXISTS (SELECT 1 FROM pg_depend WHERE objid = pg_class.oid AND deptype = 'e')
           ORDER BY relname, attnum"""
    )
    found: dict[str, list[str]] = {}
    for row in rows:
        found.setdefault(row[0], []).append(row[1])
    return found


async def applied_version(tx: Reader) -> int:
    if (encoding := await tx.value("SHOW server_encoding")) != "UTF8":
        raise SetupError(
            f"The PostgreSQL database is in {encoding}, which cannot hold every story. "
            "Make another with: createdb --encoding=UTF8 --template=template0"
        )
    if not (found := await tables(tx)):
        return 0
    if found.get("migrations") != ["number", "applied_at"]:
        raise SetupError(
            "The PostgreSQL database holds another program's tables. It has not been touched. "
            "Give Greenroom an empty database of its own."
        )
    return migrate.unless_newer(await tx.value("SELECT MAX(number) FROM migrations") or 0)


async def bring_up_to_date(connection: PostgresConnection) -> None:
    latest = max(migrate.migrations())
    async with connection.transaction(BEGIN_READING):
        if await applied_version(connection) == latest:
            return
    async with connection.transaction(BEGIN_UPKEEP):
        await apply_migrations(connection, latest)


async def apply_migrations(tx: PostgresConnection, last: int) -> None:
    """Within BEGIN_UPKEEP. Another process may have done the work meanwhile."""
    version = await applied_version(tx)
    await tx.run(with_column_types(migrate.RECORD))
    for number, path in migrate.migrations().items():
        if version < number <= last:
            await tx.run(with_column_types(path.read_text(encoding="utf-8")))
            await tx.run(
                "INSERT INTO migrations (number, applied_at) VALUES (?, ?)", number, time.time()
            )


# The writer and the readers.


class _Pool:
    def __init__(self, url: str, size: int) -> None:
        self._all = [PostgresConnection(url) for _ in range(size)]
        self._idle = list(self._all)
        self._turn = asyncio.Semaphore(size)

    @asynccontextmanager
    async def transaction(self, begin: str) -> AsyncIterator[PostgresConnection]:
        retry_until = asyncio.get_running_loop().time() + RESTART_SECONDS
        try:
            async with asyncio.timeout(QUEUE_SECONDS):
                await self._turn.acquire()
        except TimeoutError:
            raise StorageError(BUSY) from None
        connection = self._idle.pop()
        try:
            async with connection.transaction(begin, retry_until):
                yield connection
        finally:
            self._idle.append(connection)
            self._turn.release()

    def close(self) -> None:
        for connection in self._all:
            connection.drop()


class _Postgres(Database):
    def __init__(self, url: str, *, read_only: bool = False) -> None:
        self._url = url
        self._readers = _Pool(url, READERS)
        self._writer = _Pool(url, 1)
        self._read_only = read_only

    def read(self) -> AbstractAsyncContextManager[Reader]:
        return self._readers.transaction(BEGIN_READING)

    def write(self) -> AbstractAsyncContextManager[Writer]:
        return self._write(_BEGIN_BESIDE_OTHERS)

    def write_alone(self) -> AbstractAsyncContextManager[Writer]:
        return self._write(_BEGIN_ALONE)

    def _write(self, begin: str) -> AbstractAsyncContextManager[Writer]:
        return self._writer.transaction(BEGIN_READING if self._read_only else begin)

    @asynccontextmanager
    async def take_turns(self, job: str) -> AsyncIterator[None]:
        async with connected(self._url, patient=True) as connection:
            await connection.run("SET lock_timeout = '10min'")
            await connection.all("SELECT pg_advisory_lock(1, hashtext(?))", job)
            yield

    async def clear_deleted(self) -> None:
        # VACUUM FULL would stop every process, and still leave the rows in the server's log.
        # ANALYZE renews the planner's statistics, which hold samples of the rows.
        async with connected(self._url, patient=True) as connection:
            names = ", ".join(f'"{name}"' for name in await tables(connection))
            try:
                async with asyncio.timeout(VACUUM_SECONDS):
                    await connection.run(f"VACUUM (ANALYZE) {names}")
            except TimeoutError:
                raise StorageError(BUSY) from None

    async def empty_log(self) -> None:
        """The log is the server's own, and no client can empty it."""

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[Database]:
        try:
            yield self
        finally:
            self._readers.close()
            self._writer.close()


@asynccontextmanager
async def open_database(url: str, data_dir: Path) -> AsyncIterator[Database]:
    await asyncio.to_thread(make_private_folder, data_dir)  # the index is still kept there
    await asyncio.to_thread(close_to_others, data_dir)
    async with connected(url, patient=True) as connection:
        await bring_up_to_date(connection)
    with private_by_default():
        async with _Postgres(url).opened() as db:
            yield db


@asynccontextmanager
async def open_read_only(url: str) -> AsyncIterator[Database | None]:
    async with connected(url) as connection:
        made = await applied_version(connection) > 0
    async with _Postgres(url, read_only=True).opened() as db:
        yield db if made else None


async def check_database(url: str) -> str:
    async with connected(url) as connection:
        version = await applied_version(connection)
        server = f"PostgreSQL {(await connection.value('SHOW server_version')).split()[0]}"
        if await connection.value("SHOW transaction_read_only") == "on":
            raise StorageError(
                f"{server} is read-only, as a standby is. Give the primary's address in "
                "GREENROOM_DATABASE_URL."
            )
        if not await connection.value("SELECT has_schema_privilege(current_schema(), 'CREATE')"):
            raise StorageError(
                f"{server} does not let the bot's user make tables. Make it the database's owner."
            )
    if not version:
        return f"{server}, empty; the first run makes the tables"
    return f"{server}, at schema version {version}"
