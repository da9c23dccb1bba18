"""What is really stored, read without the engine's own queries."""

import asyncio
import sqlite3
from collections import defaultdict

import asyncpg

from bot.app import DATABASE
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
        self._loop = asyncio.new_event_loop()
        self._connection = self._loop.run_until_complete(asyncpg.connect(url))

    def all(self, sql):
        return self._loop.run_until_complete(self._connection.fetch(sql))

    def close(self):
        self._loop.run_until_complete(self._connection.close())
        self._loop.close()


class Tables:
    def __init__(self, folder):
        url = databases.urls.get(folder / DATABASE)
        self._db, self._version = _Postgres(url) if url else _Sqlite(folder / DATABASE), None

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
