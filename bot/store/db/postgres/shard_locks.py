"""One process for each shard. A claim is an advisory lock, so it ends with its process."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from pydantic import SecretStr

from bot.domain.realms import Shards
from bot.errors import StorageError, Unreachable
from bot.store.db.postgres.connection import PostgresConnection, connected
from bot.tasks import Tasks

CHECK_SECONDS = 5
TRIES, RETRY_SECONDS = 8, 0.25  # the server takes a moment to notice that a process has died

# A lock's two keys are this plus the count of shards, and the shard.
_BASE = int.from_bytes(b"gr\0\0")
_CLAIMED = f"""SELECT classid::bigint - {_BASE}, objid::bigint FROM pg_locks
               WHERE locktype = 'advisory' AND objsubid = 2 AND pid <> pg_backend_pid()
               AND classid::bigint BETWEEN {_BASE} AND {_BASE + 0xFFFF}
               AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"""
# A machine that vanishes loses its claims in 25 s.
_SESSION = {"tcp_keepalives_idle": 10, "tcp_keepalives_interval": 5, "tcp_keepalives_count": 3}


class ShardTaken(Unreachable):
    """It may pass, as when the other process is on its way out."""


@asynccontextmanager
async def claimed(
    url: SecretStr | None, shards: Shards, stop: Callable[[], None]
) -> AsyncIterator[None]:
    """If the claim is lost to another process, it calls `stop`, and raises on leaving."""
    if url is None:  # the lock on the data folder does this for SQLite
        yield
        return
    async with connected(url.get_secret_value()) as connection:
        await _claim(connection, shards)
        async with Tasks() as tasks:
            keeping = tasks.start("keeping the claim on shards", _keep(connection, shards))
            keeping.add_done_callback(lambda task: None if task.cancelled() else stop())
            yield
        if not keeping.cancelled():
            keeping.result()


async def are_running(url: SecretStr, shards: Shards) -> bool:
    return await obstacle(url, shards) is not None


async def obstacle(url: SecretStr, shards: Shards) -> str | None:
    """Why these shards could not be claimed now."""
    async with connected(url.get_secret_value()) as connection:
        return await _conflict(connection, shards)


async def _claim(connection: PostgresConnection, shards: Shards) -> None:
    for name, value in _SESSION.items():
        await connection.run(f"SET {name} = {value}")
    conflict = None
    for _ in range(TRIES):
        # Taken before looking, so that of two who start together at least one sees the other.
        got = [
            await connection.value("SELECT pg_try_advisory_lock(?, ?)", _BASE + shards.count, shard)
            for shard in sorted(shards.ids)
        ]
        if (conflict := await _conflict(connection, shards)) is None and all(got):
            return
        await connection.run("SELECT pg_advisory_unlock_all()")
        await asyncio.sleep(RETRY_SECONDS)
    raise ShardTaken(conflict or "Another `greenroom serve` is starting with the same shards.")


async def _keep(connection: PostgresConnection, shards: Shards) -> None:
    """The locks go with the connection, as when PostgreSQL restarts."""
    holding = True
    while True:
        await asyncio.sleep(CHECK_SECONDS)
        was_holding, holding = holding, False
        with suppress(StorageError):
            if was_holding:
                await connection.value("SELECT 1")
            else:
                await connection.connect()
                await _claim(connection, shards)
            holding = True


async def _conflict(connection: PostgresConnection, shards: Shards) -> str | None:
    for count, shard in sorted((row[0], row[1]) for row in await connection.all(_CLAIMED)):
        if count != shards.count:
            return (
                f"Another `greenroom serve` is running on this database with a shard count of "
                f"{count}, and this one has {shards.count}. Give all the same "
                "GREENROOM_SHARD_COUNT, and stop them all before you change it."
            )
        if shard in shards.ids:
            return (
                f"Another `greenroom serve` is already running shard {shard} of {count} on this "
                "database. Stop it, or give each process its own GREENROOM_SHARD_IDS."
            )
    return None
