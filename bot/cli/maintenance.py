"""The operator's commands: backup, restore, copy-database, reindex, lift-hold and lift-stop."""

import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TypeVar

import typer
from pydantic import SecretStr

from bot.cli.long_running import sole_use
from bot.cli.progress import terminal_progress
from bot.engine.safety.wellbeing import Ages
from bot.errors import GreenroomError, Refusal, SetupError
from bot.settings import Settings, load_settings
from bot.settings.installation import check_database_url
from bot.store import stops
from bot.store.backups import postgres, snapshots
from bot.store.backups.restore import back_up, contents_of, examine
from bot.store.backups.snapshots import size_told
from bot.store.db.copy import Location, copy_database
from bot.store.db.interface import Database
from bot.store.db.open import FILE_NAME, open_database

TO_SQLITE = "sqlite"

T = TypeVar("T")

TERMINAL_USER = 1


def backup(settings: Settings, file: Path, *, overwrite: bool, terminal: bool) -> None:
    bots, terminals = settings.data_dir / FILE_NAME, settings.data_dir / "terminal" / FILE_NAME
    terminal |= not (settings.database_url or bots.exists()) and terminals.exists()
    try:
        _require_free(file, [bots.parent, terminals.parent], overwrite=overwrite)
    except OSError as error:
        raise Refusal(f"Cannot write {file}: {error.strerror}.") from None
    if settings.database_url and not terminal:
        with terminal_progress() as progress:
            asyncio.run(postgres.back_up(settings.database_url, file.resolve(), progress))
    elif (database := terminals if terminal else bots).is_file():
        back_up(database, file.resolve())
    else:
        raise SetupError(
            f"There is nothing to back up in {database.parent}. Check GREENROOM_DATA_DIR."
        )
    whose = "the terminal's" if terminal else "the bot's"
    typer.echo(
        f"Backed up {whose} data to {file}, and checked it "
        f"(stories: {contents_of(file).stories:,}; {size_told(file.stat().st_size)})."
    )


def _require_free(file: Path, folders: list[Path], *, overwrite: bool) -> None:
    target = file.resolve()
    for folder in (each.resolve() for each in folders):
        ours = target.name.startswith(FILE_NAME) or target.suffix == ".lock"
        if ours and target.parent == folder:
            raise Refusal(f"{file} is one of the bot's own files. Choose another name.")
        if any(
            target.is_relative_to(folder / name) for name in (snapshots.AUTOMATIC_FOLDER, "index")
        ):
            raise Refusal(f"The bot clears {file.parent} by itself. Choose another folder.")
    if file.exists() and not file.is_file():
        raise Refusal(f"{file} is not a file. Give a file's name, such as backup.db.")
    if Path(f"{target}-wal").exists():
        raise Refusal(f"{file} is a database that is in use. Choose another name.")
    if file.exists() and not overwrite:
        raise Refusal(f"{file} is there already. Choose another name, or add --overwrite.")


def restore(settings: Settings, file: Path, *, terminal: bool) -> None:
    try:
        asyncio.run(_restore(settings, file, terminal))
    except GreenroomError as error:
        raise SetupError(f"Nothing was restored. {error}") from None


async def _restore(settings: Settings, file: Path, terminal: bool) -> None:
    from bot.engine.restore import restore  # slow to import, so a backup does without

    contents = await asyncio.to_thread(examine, file)
    if terminal and contents.stories and not contents.from_terminal:
        raise Refusal(f"{file} holds the bot's stories, not the terminal's. Leave out --terminal.")
    terminal |= contents.from_terminal
    settings = settings.for_terminal() if terminal else settings
    folder, url = settings.data_dir, settings.database_url
    if (folder / FILE_NAME).exists() and (folder / FILE_NAME).samefile(file):
        raise Refusal(f"{file} is the database itself. Name a backup of it.")
    with sole_use(folder, "play" if terminal else "serve", "Stop it first."):
        with terminal_progress() as progress:
            done = await restore(file, folder, url, progress)
        place = "PostgreSQL" if url else folder
        typer.echo(f"Restored {file} to {place} (stories: {contents.stories:,}).")
        if done.carried_all:
            typer.echo(
                "Opt-outs, blocks, consent and spending since the backup still stand. "
                f"Users erased again: {done.erased_again:,}."
            )
        else:
            typer.echo(
                "There was no sound database here to compare it with, so erasures, opt-outs and "
                "blocks made since the backup may be undone."
            )
        if done.replaced:
            typer.echo(
                f"The replaced database is {done.replaced}. It is kept for "
                f"{snapshots.AUTOMATIC_KEPT_DAYS} days, or until somebody erases their data."
            )
        typer.echo(await _rebuild_index(settings))


async def _rebuild_index(settings: Settings) -> str:
    from bot.engine.budgets.meter import BudgetMeter
    from bot.recall.maintenance import rebuild

    try:
        async with open_database(settings.data_dir / FILE_NAME, settings.database_url) as db:
            with terminal_progress() as progress:
                count = await rebuild(settings, db, progress, BudgetMeter(settings, db))
    except GreenroomError as error:
        return f"The old index is gone, and the bot will build a new one when it can. {error}"
    return f"The index is rebuilt (passages: {count:,})."


def run_copy(settings: Settings, url: str) -> None:
    """`greenroom copy-database`: moves an installation to PostgreSQL, or back."""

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
    if url == TO_SQLITE:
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


def reindex() -> None:
    """`greenroom reindex`: builds the recall index afresh from the stories."""

    asyncio.run(_reindex(load_settings()))


async def _reindex(settings: Settings) -> None:
    from bot.engine.budgets.meter import BudgetMeter  # slow to import, so others do without
    from bot.recall.maintenance import rebuild
    from bot.store.db.open import FILE_NAME, open_database

    found = {
        name: each
        for name, each in {"Discord": settings, "Terminal": settings.for_terminal()}.items()
        if each.database_url or (each.data_dir / FILE_NAME).is_file()
    }
    if not found:
        typer.echo(f"There are no stories in {settings.data_dir}, so there is nothing to index.")
    for name, each in found.items():
        async with open_database(each.data_dir / FILE_NAME, each.database_url) as db:
            with terminal_progress() as progress:
                count = await rebuild(each, db, progress, BudgetMeter(settings, db))
        typer.echo(f"{name} stories: {count:,} passages indexed.")
        if not each.shards.are_all:
            typer.echo("The other shards rebuild their part by themselves, now or at their start.")


# `greenroom lift-hold` and `lift-stop`: the operator undoes a mistaken verdict on a user.


def lift_hold(settings: Settings, user: str) -> None:
    if not _for_user(settings, user, lambda db, user_id: Ages(db).lift(user_id)):
        raise Refusal(f"There is no age hold on {user}, so nothing was changed. Check the id.")
    typer.echo("The age hold is lifted. For the adult rating, they confirm again with /safety.")


def lift_stop(settings: Settings, user: str) -> None:
    count = _for_user(settings, user, lambda db, user_id: db.writing(stops.lift_for, user_id))
    if not count:
        raise Refusal(f"No story is stopped over {user}, so nothing was changed. Check the id.")
    typer.echo(f"Stops lifted: {count}. Play goes on at the next post.")


def _for_user(settings: Settings, user: str, work: Callable[[Database, int], Awaitable[T]]) -> T:
    if user == "terminal":
        settings, user_id = settings.for_terminal(), TERMINAL_USER
    elif not (user.isdecimal() and len(user) < 20 and 0 < (user_id := int(user)) < 2**63):
        raise Refusal(
            "Give the user's id, which is all digits: in Discord, switch on Developer Mode and "
            "use Copy User ID. For `greenroom play`, give the word terminal."
        )
    path = settings.data_dir / FILE_NAME
    if not (settings.database_url or path.is_file()):
        raise Refusal(f"There is no data in {settings.data_dir}. Check GREENROOM_DATA_DIR.")

    async def run() -> T:
        async with open_database(path, settings.database_url) as db:
            return await work(db, user_id)

    return asyncio.run(run())
