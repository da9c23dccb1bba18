"""PostgreSQL's data as a SQLite file, so that a backup is the same on both databases."""

import tempfile
from pathlib import Path

from pydantic import SecretStr

from bot.domain.base import Progress
from bot.errors import SetupError, StorageError
from bot.store.backups.snapshots import put_in_place
from bot.store.db.copy import ServerSide, copy_rows, postgres_source, sqlite_source, sqlite_target
from bot.store.db.postgres import database
from bot.store.db.postgres.connection import connected


async def back_up(url: SecretStr, target: Path, progress: Progress) -> None:
    """From one snapshot, while writers go on."""
    async with (
        connected(url.get_secret_value(), patient=True) as tx,
        tx.transaction(database.BEGIN_READING),
    ):
        if not (version := await database.applied_version(tx)):
            raise SetupError("There is nothing to back up: the PostgreSQL database is empty.")
        try:
            with tempfile.TemporaryDirectory(".partial", ".greenroom-", target.parent) as folder:
                with sqlite_target(partial := Path(folder, "copy"), version) as copy:
                    await copy_rows(ServerSide(tx, version), copy, progress)
                put_in_place(partial, target)
        except OSError as error:
            raise StorageError(f"Cannot write {target}: {error.strerror}.") from None


async def copy_stopped(url: SecretStr, target: Path, progress: Progress) -> None:
    """Refuses while the bot runs. Writes nothing if the database is empty."""
    async with postgres_source(url.get_secret_value()) as server:
        if server.version:
            with sqlite_target(target, server.version) as copy:
                await copy_rows(server, copy, progress)


async def exchange(url: SecretStr, staged: Path, progress: Progress) -> None:
    """In one transaction, which commits only once every row has been read back."""
    with sqlite_source(staged) as copy:
        async with (
            connected(url.get_secret_value(), patient=True) as tx,
            tx.transaction(database.BEGIN_UPKEEP),
        ):
            await database.apply_migrations(tx, copy.version)
            tables = ", ".join(await database.tables(tx))
            await tx.run(f"TRUNCATE {tables}")
            await copy_rows(copy, ServerSide(tx, copy.version), progress)
            await tx.run(f"ANALYZE {tables}")
