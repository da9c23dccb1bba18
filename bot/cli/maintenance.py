"""`greenroom backup` and `greenroom restore`."""

import asyncio
from pathlib import Path

import typer

from bot.cli.progress import terminal_progress
from bot.cli.running import sole_use
from bot.errors import GreenroomError, Refusal, SetupError
from bot.settings import Settings
from bot.store.backups import postgres
from bot.store.backups import snapshots_automatic as automatic
from bot.store.backups.restore import back_up, contents_of, examine
from bot.store.backups.snapshots import size_told
from bot.store.db.open import FILE_NAME, open_database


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
        if any(target.is_relative_to(folder / name) for name in (automatic.FOLDER, "index")):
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
                f"{automatic.KEPT_DAYS} days, or until somebody erases their data."
            )
        typer.echo(await _rebuild_index(settings))


async def _rebuild_index(settings: Settings) -> str:
    from bot.engine.budgets.meter import BudgetMeter
    from bot.recall.maintenance_rebuild import rebuild

    try:
        async with open_database(settings.data_dir / FILE_NAME, settings.database_url) as db:
            with terminal_progress() as progress:
                count = await rebuild(settings, db, progress, BudgetMeter(settings, db))
    except GreenroomError as error:
        return f"The old index is gone, and the bot will build a new one when it can. {error}"
    return f"The index is rebuilt (passages: {count:,})."
