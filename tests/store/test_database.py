"""What is particular to SQLite."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import bot
from bot.errors import SetupError, StorageError
from bot.store.db import migrate
from bot.store.db.open import open_database


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data" / "greenroom.db"


async def test_a_newer_database_is_refused_untouched(path):
    async with open_database(path) as db, db.write() as tx:
        await tx.run("INSERT INTO migrations VALUES (999, 0)")
    before = path.read_bytes()
    with pytest.raises(SetupError, match="newer Greenroom"):
        async with open_database(path):
            pass
    assert path.read_bytes() == before


async def test_a_failing_migration_leaves_nothing_of_itself(path, tmp_path, monkeypatch):
    broken = tmp_path / "0900_broken.sql"
    broken.write_text("CREATE TABLE half (a INTEGER);\nNOT SQL;\n")
    known = migrate.migrations()
    monkeypatch.setattr(migrate, "migrations", lambda: {**known, 900: broken})
    with pytest.raises(sqlite3.OperationalError):
        async with open_database(path):
            pass
    with closing(sqlite3.connect(path)) as connection:
        assert migrate.applied_version(connection) == max(known)
        assert not connection.execute("SELECT 1 FROM sqlite_master WHERE name='half'").fetchall()


async def test_a_full_disk_is_named(path):
    async with open_database(path) as db:
        with pytest.raises(StorageError, match="disk is full"):
            async with db.write() as tx:
                await tx.all("PRAGMA max_page_count = 1")
                await tx.run("INSERT INTO pictures VALUES ('big', ?)", bytes(1_000_000))


async def test_a_file_that_is_no_database_is_named_and_kept(path):
    path.parent.mkdir()
    path.write_text("dear diary " * 100)
    with pytest.raises(StorageError, match="no database"):
        async with open_database(path):
            pass
    assert path.read_text() == "dear diary " * 100


def test_every_insert_names_its_columns():
    """Or a migration that adds a column would break it."""
    sources = Path(bot.__file__).parent.rglob("*.py")
    bare = re.compile(r"INSERT INTO \S+\s+(VALUES|SELECT)")
    assert not [each.name for each in sources if bare.search(each.read_text("utf-8"))]
