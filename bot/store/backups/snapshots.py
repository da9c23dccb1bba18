"""A copy of a SQLite database as it was at one moment. It appears whole, or not at all."""

import os
import shutil
import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path

from bot.errors import StorageError

SPARE_BYTES = 16 << 20  # so that a copy on the same disk leaves the bot room to write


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
