"""What is really stored, read without the engine's own queries."""

import sqlite3
from collections import defaultdict
from contextlib import ExitStack

import asyncpg
from anyio.from_thread import start_blocking_portal

from bot.store.db.open import FILE_NAME
from tests import databases


class _Sqlite:
    VERSION = "PRAGMA data_version"

    def __init__(self, path):
        self._connection = sqlite3.connect(path)
        self._connection.row_factory = sqlite3.Row

    def all(self, sql):
        return self._connection.execute(sql).fetchall()

    def close(self):
        self._connection.close()


class _Postgres:
    VERSION = "SELECT pg_current_snapshot()::text"

    def __init__(self, url):
        self._open = ExitStack()
        self._thread = self._open.enter_context(start_blocking_portal())
        self._connection = self._thread.call(asyncpg.connect, url)
        self._open.callback(self._thread.call, self._connection.close)

    def all(self, sql):
        return self._thread.call(self._connection.fetch, sql)

    def close(self):
        self._open.close()


class Tables:
    def __init__(self, folder):
        url = databases.urls.get(folder / FILE_NAME)
        self._db, self._version = _Postgres(url) if url else _Sqlite(folder / FILE_NAME), None

    def close(self):
        self._db.close()

    def refresh(self):
        def rows(table):
            return self._db.all(f"SELECT * FROM {table}")

        version = self._db.all(self._db.VERSION)
        if version != self._version:
            self._version = version
            self.turns = {row["id"]: row for row in rows("turns")}
            self.timelines = {row["place_id"]: row for row in rows("timelines")}
            self.chronicles = {row["turn_id"]: row for row in rows("chronicles")}
            self.summaries, self._paths = defaultdict(list), defaultdict(list)
            for row in rows("summaries ORDER BY level"):
                self.summaries[row["turn_id"]].append(row)
            for row in rows("path ORDER BY depth"):
                self._paths[row["timeline_id"]].append((row["depth"], row["turn_id"]))
        return self

    def path(self, place):
        """(depth, turn id) as the path table has them."""
        return self._paths[self.timelines[place]["id"]]

    def parent_walk(self, place):
        walk, turn_id = [], self.timelines[place]["head_id"]
        while turn_id:
            walk.insert(0, self.turns[turn_id])
            turn_id = walk[0]["parent_id"]
        return walk

    def hanging_on(self, node):
        """All that background work has derived and hung on a turn."""
        rows = [self.chronicles.get(node.id, ()), *self.summaries[node.id]]
        return tuple(map(tuple, rows))
