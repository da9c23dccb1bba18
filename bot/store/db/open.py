"""Chooses the back end: PostgreSQL if there is a URL, and otherwise SQLite at the path."""

from contextlib import AbstractAsyncContextManager
from pathlib import Path

from pydantic import SecretStr

from bot.store.db import sqlite
from bot.store.db.interface import Database
from bot.store.db.postgres import database as postgres
from bot.store.db.sqlite import FILE_NAME, make_private_folder

__all__ = ["FILE_NAME", "check_database", "make_private_folder", "open_database", "open_read_only"]


def open_database(
    path: Path, url: SecretStr | None = None
) -> AbstractAsyncContextManager[Database]:
    """Makes its tables, or brings them up to date."""
    if url:
        return postgres.open_database(url.get_secret_value(), path.parent)
    return sqlite.open_database(path)


def open_read_only(
    path: Path, url: SecretStr | None = None
) -> AbstractAsyncContextManager[Database | None]:
    """Neither makes nor migrates it, so its schema may be old. None if there is none yet."""
    return postgres.open_read_only(url.get_secret_value()) if url else sqlite.open_read_only(path)


async def check_database(path: Path, url: SecretStr | None = None) -> str:
    """Describes the database without changing it, or raises SetupError."""
    if url:
        return await postgres.check_database(url.get_secret_value())
    return await sqlite.check_database(path)
