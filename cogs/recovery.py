"""Putting right, at the start, what the last run left half done."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress

import aiohttp
import discord

from bot.app import Engine
from bot.domain.realms import Realm
from bot.engine.stories.edits import drop_deleted_partial_reply
from bot.errors import GreenroomError, NotFound, StorageError
from bot.store import bookmarks, messages, timelines
from cogs.outbound.refusals import Code
from cogs.outbound.surface import DiscordSurface

log = logging.getLogger(__name__)

LOOKING_SECONDS = 10
_PASSING = (discord.HTTPException, aiohttp.ClientError, OSError, GreenroomError)


async def before_connecting(engine: Engine, surface: DiscordSurface) -> None:
    await surface.tidier.suspect_unfinished(engine.owns)
    try:
        await engine.stories.manager.owe_untold_failures()
        async with engine.db.write() as tx:
            await bookmarks.begin_where_unset(tx)
    except StorageError as error:
        log.warning("%s", error)


async def drop_deleted_partial_replies(client: discord.Client, engine: Engine) -> None:
    """Between logging in and connecting, so that no reply has yet been begun again."""

    async def drop_if_deleted(partial_reply: messages.ShownMessage) -> None:
        timeline = await engine.db.reading(timelines.get, partial_reply.timeline_id)
        if timeline.place is None or not engine.owns(timeline.realm):
            return
        place = client.get_partial_messageable(timeline.place.id)
        try:
            async with asyncio.timeout(LOOKING_SECONDS):
                await place.fetch_message(partial_reply.message_id)
        except discord.NotFound as error:
            if error.code == Code.UNKNOWN_MESSAGE:
                async with engine.db.write() as tx:
                    await drop_deleted_partial_reply(tx, partial_reply.message_id)

    partial_replies = await engine.db.reading(messages.live_partial_replies)
    for outcome in await asyncio.gather(
        *map(drop_if_deleted, partial_replies), return_exceptions=True
    ):
        if isinstance(outcome, _PASSING):
            log.info("A partial reply could not be looked for, so it is shown again.")
        elif outcome:
            raise outcome


async def clear_leftovers(
    engine: Engine, surface: DiscordSurface, wanted: Callable[[Realm], bool]
) -> None:
    """A story that is owed a reply has its place swept before that. This is for the others."""
    for timeline_id in list(surface.tidier.suspect):
        with suppress(NotFound, StorageError):
            timeline = await engine.db.reading(timelines.get, timeline_id)
            if timeline_id in surface.tidier.suspect and wanted(timeline.realm):
                async with engine.workers.hold(timeline_id, patient=True):
                    timeline = await engine.db.reading(timelines.get, timeline_id)
                    if timeline.place:
                        await surface.tidier.sweep(timeline)
