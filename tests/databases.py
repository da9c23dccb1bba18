"""Runs tests that name a SQLite file on PostgreSQL instead.

TEST_DATABASE=postgresql does so for the whole suite, and the fixture `either_database` for a test.
"""

import asyncio
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from unittest.mock import patch

from bot.engine.catalogue.bundled import sync_bundled_cards
from bot.store.db import sqlite
from bot.store.db.postgres import database
from bot.store.db.postgres import database as postgres
from bot.store.db.postgres.connection import PostgresConnection
from tests.sim.postgres import shared_server

WHOLE_SUITE = os.environ.get("TEST_DATABASE") == "postgresql"
# These handle SQLite's file themselves, share it with a child process, or name their database.
_AS_WRITTEN = (
    "tests/cli/",
    "tests/cogs/images/test_turn.py::test_erasure_takes_pictures",
    "tests/cogs/rights/",
    "tests/cogs/test_upgrade_repairs.py",
    "tests/cogs/writing_first/test_not_sent.py::test_a_restore",
    "tests/cogs/writing_first/test_not_sent.py::test_after_a_crash",
    "tests/crashes/",
    "tests/mcp/",
    "tests/recall/test_reindex_command.py",
    "tests/privacy/test_purging.py",
    "tests/privacy/test_slices.py::test_an_erasure_deletes_only_the_backups",
    "tests/privacy/test_tables.py",
    "tests/privacy/test_terminal.py",
    "tests/shards/",
    "tests/store/",
)

urls = {}  # of the databases that stand in, by the file's path


def can_move(test):
    named = {"either_database", "postgres_url"} & set(test.fixturenames)
    return not named and not test.nodeid.startswith(_AS_WRITTEN)


@cache
def _stocked(folder):
    async def stock():
        async with postgres.open_database(url, folder) as db:
            await sync_bundled_cards(db, None)

    url = shared_server().new_database()
    with ThreadPoolExecutor() as thread:
        thread.submit(asyncio.run, stock()).result()
    return url


@contextmanager
def on_postgres(scratch):
    server = shared_server()

    def url_of(path):
        if path not in urls:  # a file that is there already is the fixture `data_dir`'s
            urls[path] = server.new_database(_stocked(scratch) if path.exists() else "template0")
        return urls[path]

    with patch.multiple(
        sqlite,
        open_database=lambda path: postgres.open_database(url_of(path), path.parent),
        open_read_only=lambda path: postgres.open_read_only(url_of(path)),
        check_database=lambda path: postgres.check_database(url_of(path)),
    ):
        try:
            yield
        finally:
            while urls:
                server.drop_database(urls.popitem()[1])


async def table_names(tx):
    if isinstance(tx, PostgresConnection):
        return set(await database.tables(tx))
    return {row[0] for row in await tx.all("SELECT name FROM sqlite_master WHERE type = 'table'")}
