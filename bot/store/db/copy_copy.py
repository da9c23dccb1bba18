"""Copies a whole database to an empty one. A path is a SQLite file, and a URL is PostgreSQL."""

from contextlib import AsyncExitStack
from pathlib import Path

from pydantic import SecretStr

from bot.domain.base_progress import Progress
from bot.errors import SetupError
from bot.store.db import copy
from bot.store.db import copy_sqlite_side as sqlite_side
from bot.store.db.copy_rows import copy_rows

Location = Path | SecretStr


async def copy_database(source: Location, target: Location, progress: Progress) -> dict[str, int]:
    """Returns each table's count of rows. The copy has the source's schema, even an old one."""
    async with AsyncExitStack() as stack:
        if isinstance(source, Path):
            old = stack.enter_context(sqlite_side.source(source))
        else:
            old = await stack.enter_async_context(copy.source(source.get_secret_value()))
        if not old.version:
            raise SetupError("The database that is in use is empty, so there is nothing to copy.")
        if isinstance(target, Path):
            new = stack.enter_context(sqlite_side.target(target, old.version))
        else:
            url = target.get_secret_value()
            new = await stack.enter_async_context(copy.target(url, old.version))
        return await copy_rows(old, new, progress)
