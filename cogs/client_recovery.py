"""Putting right, at the start, what the last run left half done."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress

import aiohttp
import discord

from bot.app import Engine
from bot.domain.realms import Realm
from bot.engine.stories.edits_deleted_drafts import drop_deleted_draft
from bot.errors import GreenroomError, NotFound, StorageError
from bot.store import bookmarks, messages, timelines
from cogs.outbound.channels_failures import Code
from cogs.outbound.surface_leftovers import Leftovers

log = logging.getLogger(__name__)

LOOKING_SECONDS = 10
_PASSING = (discord.HTTPException, aiohttp.ClientError, OSError, GreenroomError)


async def before_connecting(engine: Engine, stage: Leftovers) -> None:
    await stage.suspect_unfinished(engine.owns)
    try:
        await engine.stories.owe_untold_failures()
        async with engine.db.write() as tx:
            await bookmarks.begin_where_unset(tx)
    except StorageError as error:
        log.warning("%s", error)


async def drop_deleted_drafts(client: discord.Client, engine: Engine) -> None:
    """Between logging in and connecting, so that no reply has yet been begun again."""

    async def look(draft: messages.Post) -> None:
        timeline = await engine.db.reading(timelines.get, draft.timeline_id)
        if timeline.place is None or not engine.owns(timeline.realm):
            return
        try:
            async with asyncio.timeout(LOOKING_SECONDS):
                await client.http.get_message(timeline.place.id, draft.message_id)
        except discord.NotFound as error:
            if error.code == Code.UNKNOWN_MESSAGE:
                async with engine.db.write() as tx:
                    await drop_deleted_draft(tx, draft.message_id)

    drafts = await engine.db.reading(messages.live_drafts)
    for outcome in await asyncio.gather(*map(look, drafts), return_exceptions=True):
        if isinstance(outcome, _PASSING):
            log.info("A draft could not be looked for, so its reply is shown again.")
        elif outcome:
            raise outcome


async def clear_leftovers(
    engine: Engine, stage: Leftovers, wanted: Callable[[Realm], bool]
) -> None:
    """A story that is owed a reply has its place swept before that. This is for the others."""
    for timeline_id in list(stage.suspect):
        with suppress(NotFound, StorageError):
            timeline = await engine.db.reading(timelines.get, timeline_id)
            if timeline_id in stage.suspect and wanted(timeline.realm):
                async with engine.conversations.hold(timeline_id, patient=True):
                    timeline = await engine.db.reading(timelines.get, timeline_id)
                    if timeline.place:
                        await stage.sweep(timeline)
