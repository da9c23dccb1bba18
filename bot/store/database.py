"""Chooses the back end behind the `Database` interface."""

from bot.store.sqlite import (
    FILE_NAME,
    check_database,
    make_private_folder,
    open_database,
    open_read_only,
)

__all__ = ["FILE_NAME", "check_database", "make_private_folder", "open_database", "open_read_only"]
