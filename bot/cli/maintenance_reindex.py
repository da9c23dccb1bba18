"""`greenroom reindex`: builds the recall index afresh from the stories."""

import asyncio

import typer

from bot.cli.progress import terminal_progress
from bot.settings import Settings, load_settings


def reindex() -> None:
    asyncio.run(_reindex(load_settings()))


async def _reindex(settings: Settings) -> None:
    from bot.engine.budgets.meter import BudgetMeter  # slow to import, so others do without
    from bot.recall.maintenance_rebuild import rebuild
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
