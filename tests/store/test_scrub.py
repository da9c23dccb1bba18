import asyncio
import random
import re
import sqlite3
import threading
from contextlib import closing, suppress

import pytest

from bot.store.db.open import open_database

MARK = re.compile(rb"gone\d+x")


async def churn(tx, chance, rows):
    """Rows that arrive out of order and change size are moved from page to page."""
    for _ in range(rows):
        key = chance.randrange(10**6)
        words = f"{'gone' if key % 3 else 'kept'}{key}x " * chance.choice([1, 3, 20, 600])
        await tx.run("INSERT OR REPLACE INTO notes VALUES (?, ?, ?)", key, words[:12], words)


@pytest.mark.parametrize("laid_out", ["", "PRAGMA page_size = 65536", "PRAGMA auto_vacuum = 1"])
async def test_deleted_words_leave_the_file_while_others_write(tmp_path, laid_out):
    path, chance, written = tmp_path / "greenroom.db", random.Random(3), []
    with closing(sqlite3.connect(path)) as raw:
        raw.executescript(
            f"""{laid_out}; CREATE TABLE notes (id INTEGER PRIMARY KEY, name TEXT, words TEXT);
                CREATE INDEX notes_by_name ON notes (name);"""
        )

    async def write_on():
        while True:
            written.append(key := -len(written) - 1)
            async with db.write() as tx:
                await tx.run("INSERT INTO notes VALUES (?, ?, 'new')", key, f"k{key * 7919 % 1000}")
            await asyncio.sleep(0.002)

    async with open_database(path) as db:
        await db.writing(churn, chance, 6000)
        async with db.write() as tx:
            await tx.run("DELETE FROM notes WHERE name LIKE 'gone%'")
            kept = [tuple(row) for row in await tx.all("SELECT * FROM notes")]
        await db.empty_log()
        assert MARK.search(path.read_bytes())  # secure_delete has missed some

        writing = asyncio.create_task(write_on())
        await db.clear_deleted()
        writing.cancel()
        with suppress(asyncio.CancelledError):
            await writing
        await db.empty_log()
        assert not [each for each in tmp_path.iterdir() if MARK.search(each.read_bytes())]
        async with db.read() as tx:
            assert await tx.value("PRAGMA integrity_check") == "ok"
            assert [tuple(row) for row in await tx.all("SELECT * FROM notes WHERE id >= 0")] == kept
            assert await tx.value("SELECT COUNT(*) FROM notes WHERE id < 0") >= len(written) - 1 > 0


async def test_every_checkpoint_runs_on_the_writers_thread(tmp_path, monkeypatch):
    """On another, it could race a commit and corrupt the file. This also fails if an upgrade of
    aiosqlite takes away the private names by which work gets there."""
    connect, statements = sqlite3.connect, []

    def traced(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_trace_callback(
            lambda sql: statements.append((sql, threading.current_thread()))
        )
        return connection

    def threads_of(words):
        return {thread for sql, thread in statements if words in sql}

    monkeypatch.setattr(sqlite3, "connect", traced)
    async with open_database(tmp_path / "greenroom.db") as db:
        async with db.write() as tx:
            await tx.run("CREATE TABLE notes (id INTEGER PRIMARY KEY, name TEXT, words TEXT)")
        await db.writing(churn, random.Random(3), 1000)
        await db.clear_deleted()
        await db.empty_log()
    (writer,) = threads_of("INTO notes")
    assert threads_of("wal_checkpoint(PASSIVE)") == threads_of("wal_checkpoint") == {writer}
