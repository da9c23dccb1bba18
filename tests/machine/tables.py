"""What is really stored, read without the engine's own queries."""

import sqlite3
from collections import defaultdict

from bot.app import DATABASE


class Tables:
    def __init__(self, folder):
        self._db, self._version = sqlite3.connect(folder / DATABASE), None
        self._db.row_factory = sqlite3.Row

    def close(self):
        self._db.close()

    def refresh(self):
        def rows(table):
            return self._db.execute(f"SELECT * FROM {table}").fetchall()

        version = self._db.execute("PRAGMA data_version").fetchall()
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
