"""Numbered migrations, each recorded in the transaction that applies it."""

import math
import re
import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path

from bot.errors import SetupError

FOLDER = Path(__file__).parents[1] / "migrations"
RECORD = (
    "CREATE TABLE IF NOT EXISTS migrations "
    "(number INTEGER PRIMARY KEY, applied_at DOUBLE PRECISION NOT NULL)"
)

# PostgreSQL reads `/*sqlite ...*/` as a comment; SQLite is given what is inside.
_SQLITE_ONLY = re.compile(r"/\*sqlite (.*?)\*/")


def migrations() -> dict[int, Path]:
    return {int(path.name[:4]): path for path in sorted(FOLDER.glob("[0-9]*.sql"))}


def applied_version(connection: sqlite3.Connection) -> int:
    if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'migrations'").fetchall():
        return 0
    return unless_newer(connection.execute("SELECT MAX(number) FROM migrations").fetchone()[0] or 0)


def unless_newer(version: int) -> int:
    if version > (known := max(migrations())):
        raise SetupError(
            f"This database was written by a newer Greenroom (schema version {version}; this one "
            f"knows {known}). It has not been touched. Upgrade Greenroom to open it."
        )
    return version


def migrate(connection: sqlite3.Connection, last: float = math.inf) -> None:
    for number, path in migrations().items():
        if not applied_version(connection) < number <= last:
            continue
        connection.execute("BEGIN IMMEDIATE")
        with connection:
            if number <= applied_version(connection):
                continue  # another process got there first
            connection.execute(RECORD)
            for statement in _statements(path.read_text(encoding="utf-8")):
                connection.execute(statement)
            connection.execute(
                "INSERT INTO migrations (number, applied_at) VALUES (?, ?)", (number, time.time())
            )


def _statements(script: str) -> Iterator[str]:
    # executescript() would commit the transaction first.
    statement = ""
    for line in _SQLITE_ONLY.sub(r"\1", script).splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
