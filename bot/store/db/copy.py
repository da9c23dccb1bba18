"""A PostgreSQL database as one end of a copy."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from graphlib import TopologicalSorter

from bot.errors import SetupError, StorageError
from bot.store.db.copy_rows import Side, Values
from bot.store.db.postgres import database_schema as schema
from bot.store.db.postgres.connection import APPLICATION, Connection, connected
from bot.store.db.postgres.failures import BadStatement

ROWS_AT_ONCE = 64  # any of them may be a picture
LINGER_SECONDS = 1


class ServerSide:
    def __init__(self, connection: Connection, version: int) -> None:
        self._connection = connection
        self.version = version

    async def tables(self) -> dict[str, list[str]]:
        tables = await schema.tables(self._connection)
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
async def source(url: str) -> AsyncIterator[Side]:
    async with connected(url, patient=True) as connection:
        if await _in_use(connection):
            await asyncio.sleep(LINGER_SECONDS)  # a process that has just ended is still listed
            if await _in_use(connection):
                raise SetupError(
                    "Greenroom is running on the database in GREENROOM_DATABASE_URL. "
                    "Stop every process of it first, or what they write would be left behind."
                )
        async with connection.transaction(schema.BEGIN_READING):
            yield ServerSide(connection, await schema.applied_version(connection))


async def _in_use(connection: Connection) -> bool:
    return bool(
        await connection.value(
            """SELECT 1 FROM pg_stat_activity WHERE datname = current_database()
               AND application_name = ? AND pid <> pg_backend_pid()""",
            APPLICATION,
        )
    )


@asynccontextmanager
async def target(url: str, version: int) -> AsyncIterator[Side]:
    """The tables are made in the same transaction, so a failure leaves none."""
    async with connected(url, patient=True) as tx, tx.transaction(schema.BEGIN_UPKEEP):
        if tables := await schema.tables(tx):
            raise SetupError(
                f"The PostgreSQL database is not empty: it has {len(tables)} "
                f"table{'s' * (len(tables) > 1)}. Make a new one with createdb, and copy to that."
            )
        await schema.apply(tx, version)
        await tx.run("DELETE FROM migrations")
        yield ServerSide(tx, version)
        await tx.run(f"ANALYZE {', '.join(await schema.tables(tx))}")
