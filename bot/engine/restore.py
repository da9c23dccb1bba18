"""Puts a backup in the database's place, less what must not come back or happen twice."""

import asyncio
import shutil
from dataclasses import dataclass
from pathlib import Path

from pydantic import SecretStr

from bot.domain.base import Progress, no_progress
from bot.domain.budgets import period
from bot.engine.privacy.erase import stories_to_erase
from bot.engine.privacy.erase_in_story import erase_from_story, no_hold
from bot.engine.privacy.policy import OptOuts
from bot.engine.turns import take_in
from bot.errors import StorageError
from bot.store import erasure, own_characters, privacy, recall_index
from bot.store.backups import postgres, snapshots
from bot.store.backups.restore import (
    NeverRewound,
    carry_over,
    erased_since,
    exchange,
    owe_nothing,
    prepare,
    read_never_rewound,
    unheard,
)
from bot.store.db.interface import Database
from bot.store.db.sqlite import FILE_NAME, open_database


@dataclass(frozen=True)
class Restored:
    replaced: Path | None  # where the earlier database is kept
    carried_all: bool
    erased_again: int  # users


async def restore(
    file: Path, data_dir: Path, url: SecretStr | None = None, progress: Progress = no_progress
) -> Restored:
    """All is done on a copy, so a failure changes nothing. The bot must not be running."""
    # Among the automatic backups, where a purge finds whatever a crash leaves.
    workshop = data_dir / snapshots.AUTOMATIC_FOLDER / "restoring"
    database = workshop / "replaced.db" if url else data_dir / FILE_NAME
    staged, replaced = workshop / FILE_NAME, None
    try:
        await asyncio.to_thread(_clear, workshop)
        await asyncio.to_thread(prepare, file, staged)
        if url:
            await postgres.copy_stopped(url, database, progress)
        later = await asyncio.to_thread(read_never_rewound, database)
        async with open_database(staged) as db:
            erased = await _bring_up_to_date(db, later)
        if url:  # no copy is kept, since an erasure on another machine could not delete it
            await postgres.exchange(url, staged, progress)
        else:
            replaced = await asyncio.to_thread(exchange, database, staged)
    except OSError as error:
        raise StorageError(f"Cannot write in {data_dir}: {error.strerror}.") from None
    finally:
        await asyncio.to_thread(shutil.rmtree, workshop, ignore_errors=True)
    await asyncio.to_thread(shutil.rmtree, data_dir / "index", ignore_errors=True)
    await asyncio.to_thread(snapshots.expire, data_dir)
    return Restored(replaced, later.complete, erased)


def _clear(workshop: Path) -> None:
    shutil.rmtree(workshop, ignore_errors=True)
    workshop.parent.mkdir(mode=0o700, exist_ok=True)
    workshop.mkdir(mode=0o700)


async def _bring_up_to_date(db: Database, later: NeverRewound) -> int:
    async with db.write() as tx:
        await recall_index.discard_edition(tx)
        for timeline_id in await unheard(tx):
            await take_in(tx, timeline_id)
        erased = await erased_since(tx, later)
    for user_id, at in erased.items():
        for story_id in await db.reading(stories_to_erase, user_id):
            await erase_from_story(db, story_id, user_id, no_hold)
        async with db.write() as tx:
            await erasure.erase_user(tx, user_id, at, period("monthly", at))
    async with db.write() as tx:
        await carry_over(tx, later)
        await own_characters.take_down_all_blocked(tx)
        await owe_nothing(tx)
        leaving = [each for each in later.opted_out if not await privacy.opted_out(tx, each)]
    for user_id in leaving:
        await OptOuts(db).toggle(user_id)
    if erased:
        await db.clear_deleted()
    await db.empty_log()
    return len(erased)
