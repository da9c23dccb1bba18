"""Copies of a SQLite database as it was at one moment, asked for or automatic.

Each appears whole, or not at all.
"""

import logging
import os
import shutil
import sqlite3
import tempfile
import time
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path

from bot.domain.base import DAY
from bot.errors import StorageError
from bot.store import personal_data
from bot.store.db.migrate import applied_version, migrations

log = logging.getLogger(__name__)

SPARE_BYTES = 16 << 20  # so that a copy on the same disk leaves the bot room to write

AUTOMATIC_FOLDER = "automatic-backups"
AUTOMATIC_KEPT = 3
AUTOMATIC_KEPT_DAYS = 7


def snapshot(source: sqlite3.Connection, target: Path) -> None:
    """Writers go on meanwhile. The copy is laid out afresh, so it holds no deleted bytes."""
    try:
        _require_room(source, target.parent)
        handle, name = tempfile.mkstemp(".partial", ".greenroom-", target.parent)  # mode 600
        os.close(handle)
        partial = Path(name)
        try:
            source.execute("VACUUM INTO ?", [name])
            with closing(sqlite3.connect(partial)) as copy:
                if not is_sound(copy):
                    raise sqlite3.DatabaseError("the copy failed its check")
            put_in_place(partial, target)
        finally:
            for leftover in (partial, Path(f"{partial}-journal")):
                leftover.unlink(missing_ok=True)
    except OSError as error:
        raise StorageError(f"Cannot write {target}: {error.strerror}.") from None
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            raise StorageError(f"Cannot write {target}: the disk is full, or failing.") from None
        raise StorageError(f"The database could not be copied: {error}.") from None


def is_sound(connection: sqlite3.Connection) -> bool:
    return connection.execute("PRAGMA integrity_check(1)").fetchall() == [("ok",)]


def put_in_place(finished: Path, target: Path) -> None:
    """So that even a power cut leaves either the old file or all of the new one."""
    _flush(finished)
    finished.replace(target)
    with suppress(OSError):  # not every system can flush a folder
        _flush(target.parent)


def size_told(size: int) -> str:
    return f"{size / 1e6:,.1f} MB"


def _flush(path: Path) -> None:
    handle = os.open(path, os.O_RDONLY)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)


def _require_room(source: sqlite3.Connection, folder: Path) -> None:
    pages, unused, size = (
        source.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("page_count", "freelist_count", "page_size")
    )
    needed, free = (pages - unused) * size + SPARE_BYTES, shutil.disk_usage(folder).free
    if free < needed:
        raise StorageError(
            f"A copy of the database needs {size_told(needed)}, and the disk under {folder} has "
            f"{size_told(free)} left. Free some space there."
        )


# Copies that Greenroom makes by itself. They are few and short-lived, and hold nobody erased.


def before_migrating(connection: sqlite3.Connection, data_dir: Path) -> None:
    if not 0 < (version := applied_version(connection)) < max(migrations()):
        return
    try:
        target = next_path(data_dir, f"schema-{version}")
        snapshot(connection, target)
        _keep_latest(target.parent)
    except (StorageError, OSError) as error:
        raise StorageError(
            f"The upgrade has stopped, as the database could not be backed up first. {error} "
            "Nothing has been changed."
        ) from None
    log.info("Backed up to %s before upgrading the database.", target, extra={"event": "backup"})


def next_path(data_dir: Path, reason: str) -> Path:
    (folder := data_dir / AUTOMATIC_FOLDER).mkdir(mode=0o700, exist_ok=True)
    moment = datetime.now(UTC).strftime("%Y%m%d-%H%M%S-%f")[:-3]
    return folder / f"{moment}-{reason}.db"


def expire(data_dir: Path) -> None:
    """Also clears away what a crash left half made."""
    oldest = time.time() - AUTOMATIC_KEPT_DAYS * DAY
    for path in (data_dir / AUTOMATIC_FOLDER).glob("*"):
        if path.stat().st_mtime < oldest:
            _remove(path)
    _keep_latest(data_dir / AUTOMATIC_FOLDER)


def discard(data_dir: Path, holding: int | None = None) -> None:
    """All of them, or all but those that surely hold nothing of that user's."""
    paths = list((data_dir / AUTOMATIC_FOLDER).glob("*"))
    for path in paths:
        whole = path.suffix == ".db" and not any(p.name.startswith(f"{path.name}-") for p in paths)
        if holding is None or not whole or _may_hold(path, holding):
            _remove(path)


def _may_hold(backup: Path, user_id: int) -> bool:
    """Its schema may be any older one."""
    try:
        with closing(sqlite3.connect(f"{backup.resolve().as_uri()}?immutable=1", uri=True)) as db:
            columns = db.execute(
                """SELECT tables.name, columns.name FROM sqlite_master AS tables,
                   pragma_table_info(tables.name) AS columns WHERE tables.type = 'table'"""
            ).fetchall()
            return any(
                db.execute(
                    f'SELECT 1 FROM "{table}" WHERE {name} = ? LIMIT 1', [user_id]
                ).fetchall()
                for table, name in columns
                if name in personal_data.NAME_A_USER and personal_data.has_words(table)
            )
    except sqlite3.Error:
        return True


def _keep_latest(folder: Path) -> None:
    for old in sorted(folder.glob("*.db"))[:-AUTOMATIC_KEPT]:
        for path in folder.glob(f"{old.name}*"):  # with its log, if it was damaged
            _remove(path)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
