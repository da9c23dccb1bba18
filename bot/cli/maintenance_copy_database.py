"""`greenroom copy-database`: moves an installation to PostgreSQL, or back."""

import asyncio

import typer
from pydantic import SecretStr

from bot.cli.progress import terminal_progress
from bot.cli.running import sole_use
from bot.errors import SetupError
from bot.settings import Settings
from bot.settings.installation_database_url import check_database_url
from bot.store.db.copy_copy import Location, copy_database
from bot.store.db.open import FILE_NAME

BACK = "sqlite"


def run_copy(settings: Settings, url: str) -> None:
    source, target = _ends(settings, url)
    remedy = "Stop it first, or what it writes meanwhile would be left behind."
    with sole_use(settings.data_dir, "serve", remedy), terminal_progress() as progress:
        try:
            counts = asyncio.run(copy_database(source, target, progress))
        except SetupError as error:
            raise SetupError(f"Nothing was copied. {error}") from None
    typer.echo(_what_next(settings, source, target, counts))


def _ends(settings: Settings, url: str) -> tuple[Location, Location]:
    file, in_use = settings.data_dir / FILE_NAME, settings.database_url
    if url == BACK:
        if in_use is None:
            raise SetupError("GREENROOM_DATABASE_URL is not set, so the data is in SQLite already.")
        return in_use, file
    try:
        target = check_database_url(SecretStr(url))
    except ValueError as error:
        raise SetupError(f"That is no PostgreSQL address: {error}.") from None
    # The setting may have been changed ahead of the copy.
    return (file if in_use is None or in_use == target else in_use), target


def _what_next(
    settings: Settings, source: Location, target: Location, counts: dict[str, int]
) -> str:
    if not isinstance(target, SecretStr):
        switch = "Unset GREENROOM_DATABASE_URL and GREENROOM_SHARD_IDS, and start the bot."
    elif target == settings.database_url:
        switch = "Start the bot: GREENROOM_DATABASE_URL already names the copy."
    else:
        switch = "Set GREENROOM_DATABASE_URL to that address, and start the bot."
    old = f"{source}, with its -wal and -shm files"
    if isinstance(source, SecretStr):
        old = "the old PostgreSQL database"
    stories, turns = counts.get("stories", 0), counts.get("turns", 0)
    return f"""\
Copied {sum(counts.values()):,} rows in {len(counts)} tables (stories: {stories:,}; \
turns: {turns:,}). Each table matches in count and content.
Next:
  1. {switch}
  2. Once all is well, delete {old}. It is unchanged, and no erasure reaches it.
The recall index stays where it is, and stays valid. If the bot finds none, as on another machine \
or a new Chroma server, it builds one in the background.
Stories from `greenroom play` stay in their own database."""
