"""Copies that Greenroom makes by itself. They are few and short-lived, and no purge spares them."""

import logging
import shutil
import sqlite3
import time
from datetime import UTC, datetime
from pathlib import Path

from bot.domain.elapsed import DAY
from bot.errors import StorageError
from bot.store.backups.snapshots import snapshot
from bot.store.migrate import applied_version, migrations

log = logging.getLogger(__name__)

FOLDER = "automatic-backups"
KEPT = 3
KEPT_DAYS = 7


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
    (folder := data_dir / FOLDER).mkdir(mode=0o700, exist_ok=True)
    moment = datetime.now(UTC).strftime("%Y%m%d-%H%M%S-%f")[:-3]
    return folder / f"{moment}-{reason}.db"


def expire(data_dir: Path) -> None:
    """Also clears away what a crash left half made."""
    oldest = time.time() - KEPT_DAYS * DAY
    for path in (data_dir / FOLDER).glob("*"):
        if path.stat().st_mtime < oldest:
            _remove(path)
    _keep_latest(data_dir / FOLDER)


def discard(data_dir: Path) -> None:
    """They hold words that have since been erased."""
    for path in (data_dir / FOLDER).glob("*"):
        _remove(path)


def _keep_latest(folder: Path) -> None:
    for old in sorted(folder.glob("*.db"))[:-KEPT]:
        for path in folder.glob(f"{old.name}*"):  # with its log, if it was damaged
            _remove(path)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
