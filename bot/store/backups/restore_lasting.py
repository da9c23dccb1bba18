"""What a restore must not rewind, read from the database that it replaces. For SQLite alone."""

import sqlite3
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bot.store.db.interface import Reader, Writer, marks
from bot.store.erasure import ERASED

# For each table: its key, and the columns in which the later value stands. No row is removed,
# since the database in place may be a new and empty one.
_CARRIED: Mapping[str, tuple[str, Sequence[str]]] = {
    "blocks": ("realm, user_id", ()),
    "audit": ("id", ()),
    "purges": ("files", ()),
    "index_collections": ("edition_id", ()),  # so that their vectors are still dropped
    "consents": ("user_id", ("adult", "ceiling", "break_minutes", "may_be_heard")),
    "spending": ("realm, user_id, period", ()),
}
# In these, the greater value stands.
_ONLY_GROW = {"consents": ("minor_until",), "spending": ("calls", "tokens", "money", "unpriced")}


@dataclass
class Lasting:
    rows: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    erasures: dict[int, float] = field(default_factory=dict)  # when each user last asked
    opted_out: list[int] = field(default_factory=list)
    complete: bool = False  # whether the database was there, and all of this could be read


def read(database: Path) -> Lasting:
    """As much as can be read. It may be damaged, or have an older or a newer schema."""
    found = Lasting(complete=database.is_file())
    if not found.complete:
        return found
    with closing(sqlite3.connect(database)) as connection:
        connection.row_factory = sqlite3.Row
        for table in (*_CARRIED, "optouts"):
            try:
                found.rows[table] = [*map(dict, connection.execute(f"SELECT * FROM {table}"))]
            except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
                found.complete &= "no such table" in str(error)
    deeds = found.rows.get("audit", [])
    found.rows["audit"] = [each for each in deeds if each["action"] != ERASED]
    found.erasures = {each["user_id"]: each["at"] for each in deeds if each["action"] == ERASED}
    found.opted_out = [each["user_id"] for each in found.rows.pop("optouts", ())]
    return found


async def erased_since(tx: Reader, lasting: Lasting) -> dict[int, float]:
    """The erasures that this database has not seen."""
    rows = await tx.all("SELECT user_id, at FROM audit WHERE action = ?", ERASED)
    seen = {row[0]: row[1] for row in rows}
    return {user: at for user, at in lasting.erasures.items() if at > seen.get(user, 0)}


async def carry_over(tx: Writer, lasting: Lasting) -> None:
    await tx.run("DELETE FROM purges")  # its own were for files that it has left behind
    for table, (key, later) in _CARRIED.items():
        if not (rows := lasting.rows.get(table)):
            continue
        known = await tx.all("SELECT name FROM pragma_table_info(?)", table)
        columns = [name for name in rows[0] if name in {row[0] for row in known}]
        changes = [f"{name} = excluded.{name}" for name in later if name in columns]
        changes += [f"{name} = MAX({name}, excluded.{name})" for name in _ONLY_GROW.get(table, ())]
        action = f"UPDATE SET {', '.join(changes)}" if changes else "NOTHING"
        await tx.run_many(
            f"""INSERT INTO {table} ({", ".join(columns)}) VALUES ({marks(columns)})
                ON CONFLICT ({key}) DO {action}""",
            [[row[name] for name in columns] for row in rows],
        )


async def unheard(tx: Reader) -> list[int]:
    """Timelines with messages that are not turns yet."""
    rows = await tx.all("SELECT DISTINCT timeline_id FROM inbox WHERE waiting = 1")
    return [row[0] for row in rows]


async def owe_nothing(tx: Writer) -> None:
    """What was owed, or written since, has been answered. Drafts are now finished messages."""
    await tx.run(
        "UPDATE timelines SET owed = NULL, failed = NULL, undelivered = 0, listening_since = ?",
        time.time(),
    )
    await tx.run("DELETE FROM posts WHERE turn_id IS NULL")
