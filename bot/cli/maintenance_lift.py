"""`greenroom lift-hold` and `lift-stop`: the operator undoes a mistaken verdict on a user."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

import typer

from bot.engine.safety.wellbeing_ages import Ages
from bot.errors import Refusal
from bot.settings import Settings
from bot.store import stops
from bot.store.db.interface import Database
from bot.store.db.open import FILE_NAME, open_database

T = TypeVar("T")

TERMINAL_USER = 1


def lift_hold(settings: Settings, user: str) -> None:
    if not _run(settings, user, lambda db, user_id: Ages(db).lift(user_id)):
        raise Refusal(f"There is no age hold on {user}, so nothing was changed. Check the id.")
    typer.echo("The age hold is lifted. For the adult rating, they confirm again with /safety.")


def lift_stop(settings: Settings, user: str) -> None:
    count = _run(settings, user, lambda db, user_id: db.writing(stops.lift_for, user_id))
    if not count:
        raise Refusal(f"No story is stopped over {user}, so nothing was changed. Check the id.")
    typer.echo(f"Stops lifted: {count}. Play goes on at the next post.")


def _run(settings: Settings, user: str, work: Callable[[Database, int], Awaitable[T]]) -> T:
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
