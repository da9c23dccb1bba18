"""Putting right, at the start, what the last run left half done."""

import logging
from contextlib import suppress

from bot.app import Engine
from bot.errors import NotFound, StorageError
from bot.store import bookmarks, timelines
from cogs.support.stories.leftovers import Leftovers

log = logging.getLogger(__name__)


async def before_connecting(engine: Engine, stage: Leftovers) -> None:
    await stage.suspect_unfinished(engine.owns)
    try:
        await engine.stories.owe_untold_failures()
        async with engine.db.write() as tx:
            await bookmarks.begin_where_unset(tx)
    except StorageError as error:
        log.warning("%s", error)


async def clear_leftovers(engine: Engine, stage: Leftovers) -> None:
    """A story that is owed a reply has its place swept before that. This is for the others."""
    for timeline_id in list(stage.suspect):
        if timeline_id in stage.suspect:
            with suppress(NotFound, StorageError):
                async with engine.conversations.hold(timeline_id, patient=True):
                    async with engine.db.read() as tx:
                        timeline = await timelines.get(tx, timeline_id)
                    if timeline.place:
                        await stage.sweep(timeline)
