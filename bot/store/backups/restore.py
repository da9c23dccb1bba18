"""Judging a file that is offered as a backup, and exchanging the database for it."""

import os
import shutil
import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bot.domain.realms import TERMINAL
from bot.errors import BadFile, SetupError, StorageError
from bot.store import writing_first
from bot.store.backups import snapshots
from bot.store.backups.snapshots import is_sound, put_in_place, snapshot
from bot.store.db.interface import Reader, Writer, marks
from bot.store.db.migrate import applied_version, migrate
from bot.store.erasure import ERASED

BUSY_SECONDS = 30
LET_GO_SECONDS = 2
_MAGIC = b"SQLite format 3\0"
_FIRST_COLUMNS = {("migrations", "applied_at"), ("realms", "settings"), ("shelf", "fingerprint")}
_SIDE_FILES = ("-wal", "-shm", "-journal")

# For each table: its key, and the columns in which the later value stands. No row is removed,
# since the database in place may be a new and empty one.
_CARRIED: Mapping[str, tuple[str, Sequence[str]]] = {
    "blocks": ("realm, user_id", ()),
    "audit": ("id", ()),
    "purges": ("files", ()),
    "index_collections": ("edition_id", ()),  # so that their vectors are still dropped
    "consents": ("user_id", ("adult", "ceiling", "break_minutes", "may_be_heard")),
    "spending": ("realm, user_id, period, purse", ()),
    "own_keys": ("realm, user_id", ("provider", "model", "sealed")),
}
# In these, the greater value stands.
_ONLY_GROW = {"consents": ("minor_until",), "spending": ("calls", "tokens", "money", "unpriced")}


@dataclass(frozen=True)
class Contents:
    stories: int
    from_terminal: bool


def back_up(database: Path, target: Path) -> None:
    with closing(sqlite3.connect(database, timeout=BUSY_SECONDS, isolation_level=None)) as live:
        snapshot(live, target)


def contents_of(file: Path) -> Contents:
    with _offered(file) as connection:
        return _contents(connection)


def examine(file: Path) -> Contents:
    """Raises an error that says why, if it cannot be restored."""
    _require_whole(file)
    with _offered(file) as connection:
        if not _columns(connection) >= _FIRST_COLUMNS:
            raise BadFile(f"{file} is a database, but not one of Greenroom's.")
        applied_version(connection)
        if not is_sound(connection):
            raise _damaged(file)
        return _contents(connection)


def prepare(file: Path, staged: Path) -> None:
    """Copies it, and brings the copy to today's schema."""
    with _offered(file) as connection:
        snapshot(connection, staged)
    with (
        closing(sqlite3.connect(staged, isolation_level=None)) as copy,
        closing(sqlite3.connect(":memory:", isolation_level=None)) as fresh,
    ):
        migrate(fresh)
        copy.execute("PRAGMA secure_delete = ON")
        try:
            migrate(copy)
        except sqlite3.Error as error:
            raise StorageError(f"{file} could not be upgraded: {error}.") from None
        if missing := _columns(fresh) - _columns(copy):
            raise BadFile(f"{file} is incomplete: it lacks {'.'.join(min(missing))}.")


def exchange(database: Path, staged: Path) -> Path | None:
    """Returns where the old one is kept. There is a database in place at every moment."""
    kept = None
    if database.exists():
        _fold_log(database)
        kept = snapshots.next_path(database.parent, "replaced")
        try:
            kept.hardlink_to(database)
        except OSError:
            shutil.copy(database, kept)
        os.utime(kept)  # its days count from now
    for suffix in _SIDE_FILES:  # SQLite would play a log that was left here into the new file
        if (side := Path(f"{database}{suffix}")).exists():
            side.replace(f"{kept or staged}{suffix}")
    put_in_place(staged, database)
    return kept


def _fold_log(database: Path) -> None:
    try:
        with closing(sqlite3.connect(database, timeout=LET_GO_SECONDS)) as connection:
            connection.execute("PRAGMA journal_mode = DELETE")  # only if nobody has it open
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY:
            raise SetupError(
                f"Another program has {database} open, such as `greenroom mcp`. Stop it first."
            ) from None
        # Otherwise it is damaged, which may be why it is being replaced.


@contextmanager
def _offered(file: Path) -> Iterator[sqlite3.Connection]:
    """Changes nothing, so the file may be read-only. A copied folder's log is read with it."""
    mode = "mode=ro" if Path(f"{file}-wal").exists() else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{file.absolute().as_uri()}?{mode}", uri=True)) as connection:
            yield connection
    except (sqlite3.DatabaseError, UnicodeDecodeError):
        raise _damaged(file) from None


def _require_whole(file: Path) -> None:
    try:
        if file.exists() and not file.is_file():
            raise BadFile(f"{file} is not a file. Name one that `greenroom backup` made.")
        with file.open("rb") as opened:
            header, size = opened.read(100), file.stat().st_size
    except OSError as error:
        raise BadFile(f"Cannot read {file}: {error.strerror}.") from None
    if not header.startswith(_MAGIC):
        raise BadFile(f"{file} is not a database. If it is compressed or encrypted, unpack it.")
    page_size, pages = int.from_bytes(header[16:18]), int.from_bytes(header[28:32])
    if size < page_size * pages and not Path(f"{file}-wal").exists():
        raise BadFile(f"{file} is cut short: it has {size:,} of {page_size * pages:,} bytes.")


def _damaged(file: Path) -> BadFile:
    return BadFile(f"{file} is damaged. Try an earlier backup.")


def _columns(connection: sqlite3.Connection) -> set[tuple[str, str]]:
    return set(
        connection.execute(
            """SELECT tables.name, columns.name FROM sqlite_master AS tables
               JOIN pragma_table_info(tables.name) AS columns
               WHERE tables.type = 'table' AND tables.rootpage > 0"""
        )
    )


def _contents(connection: sqlite3.Connection) -> Contents:
    if ("stories", "realm") not in _columns(connection):
        return Contents(0, from_terminal=False)
    counts = dict(connection.execute("SELECT realm, COUNT(*) FROM stories GROUP BY realm"))
    return Contents(sum(counts.values()), from_terminal=set(counts) == {TERMINAL})


@dataclass
class NeverRewound:
    """What a restore must not rewind, read from the database that it replaces. For SQLite alone."""

    rows: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    erasures: dict[int, float] = field(default_factory=dict)  # when each user last asked
    opted_out: list[int] = field(default_factory=list)
    complete: bool = False  # whether the database was there, and all of this could be read


def read_never_rewound(database: Path) -> NeverRewound:
    """As much as can be read. It may be damaged, or have an older or a newer schema."""
    found = NeverRewound(complete=database.is_file())
    if not found.complete:
        return found
    with closing(sqlite3.connect(database)) as connection:
        connection.row_factory = sqlite3.Row
        for table in (*_CARRIED, "optouts", "writing_first", "first_messages"):
            try:
                found.rows[table] = [*map(dict, connection.execute(f"SELECT * FROM {table}"))]
            except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
                found.complete &= "no such table" in str(error)
    deeds = found.rows.get("audit", [])
    found.rows["audit"] = [each for each in deeds if each["action"] != ERASED]
    found.erasures = {each["user_id"]: each["at"] for each in deeds if each["action"] == ERASED}
    found.opted_out = [each["user_id"] for each in found.rows.pop("optouts", ())]
    return found


async def erased_since(tx: Reader, lasting: NeverRewound) -> dict[int, float]:
    """The erasures that this database has not seen."""
    rows = await tx.all("SELECT user_id, at FROM audit WHERE action = ?", ERASED)
    seen = {row[0]: row[1] for row in rows}
    return {user: at for user, at in lasting.erasures.items() if at > seen.get(user, 0)}


async def carry_over(tx: Writer, lasting: NeverRewound) -> None:
    await tx.run("DELETE FROM purges")  # its own were for files that it has left behind
    await writing_first.carry_over(tx, lasting.rows)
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
    """What was owed, or written since, has been answered. Partial replies are now finished."""
    await tx.run(
        "UPDATE timelines SET owed = NULL, failed = NULL, undelivered = 0, listening_since = ?",
        time.time(),
    )
    await tx.run("DELETE FROM posts WHERE turn_id IS NULL")
