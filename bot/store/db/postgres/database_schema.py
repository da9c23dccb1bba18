"""The migrations, on PostgreSQL."""

import time

from bot.errors import SetupError
from bot.store.db import migrate
from bot.store.db.interface import Reader
from bot.store.db.postgres.connection import Connection
from bot.store.db.postgres.connection_dialect import with_column_types

WRITING = int.from_bytes(b"greenrm1")  # an advisory lock, which ordinary writers share
# It waits as long as another process's migration takes.
BEGIN_UPKEEP = (
    "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '1h'; "
    f"SELECT pg_advisory_xact_lock({WRITING})"
)
BEGIN_READING = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"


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


async def bring_up_to_date(connection: Connection) -> None:
    latest = max(migrate.migrations())
    async with connection.transaction(BEGIN_READING):
        if await applied_version(connection) == latest:
            return
    async with connection.transaction(BEGIN_UPKEEP):
        await apply(connection, latest)


async def apply(tx: Connection, last: int) -> None:
    """Within BEGIN_UPKEEP. Another process may have done the work meanwhile."""
    version = await applied_version(tx)
    await tx.run(with_column_types(migrate.RECORD))
    for number, path in migrate.migrations().items():
        if version < number <= last:
            await tx.run(with_column_types(path.read_text(encoding="utf-8")))
            await tx.run("INSERT INTO migrations VALUES (?, ?)", number, time.time())
