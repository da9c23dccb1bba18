"""A SQLite file as one end of a copy. Its calls block, as the copy has the process to itself."""

import sqlite3
import tempfile
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from bot.errors import SetupError, StorageError
from bot.store.db.copy_rows import Side, Values
from bot.store.db.interface import marks
from bot.store.db.migrate import applied_version, migrate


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
def source(path: Path) -> Iterator[Side]:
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
def target(path: Path, version: int) -> Iterator[Side]:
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
