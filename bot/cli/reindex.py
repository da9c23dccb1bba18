"""`greenroom reindex`: builds the recall index afresh from the stories."""

import asyncio

import typer

from bot.cli.progress import terminal_progress
from bot.settings import Settings, load_settings


def reindex() -> None:
    asyncio.run(_reindex(load_settings()))


async def _reindex(settings: Settings) -> None:
    from bot.app import DATABASE  # slow to import, so other commands do without
    from bot.engine.budgets.meter import BudgetMeter
    from bot.memory.rebuild import rebuild
    from bot.store.database import open_database

    folders = {"Discord": settings.data_dir, "Terminal": settings.data_dir / "terminal"}
    found = {name: path for name, path in folders.items() if (path / DATABASE).is_file()}
    if not found:
        typer.echo(f"There are no stories in {settings.data_dir}, so there is nothing to index.")
    for name, folder in found.items():
        async with open_database(folder / DATABASE) as db:
            with terminal_progress() as progress:
                count = await rebuild(
                    settings.model_copy(update={"data_dir": folder}),
                    db,
                    progress,
                    BudgetMeter(settings, db),
                )
        typer.echo(f"{name} stories: {count:,} passages indexed.")
