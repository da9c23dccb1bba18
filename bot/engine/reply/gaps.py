"""Adding a turn that is no post, such as a picture or a whisper, without disturbing a reply."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from bot.domain.timelines import Timeline
from bot.engine.reply.worker import TimelineWorkers
from bot.errors import Refusal
from bot.store import timelines
from bot.store.db.interface import Database

RETAKE_SECONDS = 120


@asynccontextmanager
async def between_replies(
    db: Database, workers: TimelineWorkers, timeline_id: int, outcome: str
) -> AsyncIterator[Timeline]:
    """Holds the timeline. `outcome` begins the refusal, should no gap come."""
    for _ in range(2):
        async with workers.hold(timeline_id, patient=True):
            timeline = await db.reading(timelines.get, timeline_id)
            if not (timeline.pending and timeline.pending.retake):
                yield timeline
                return
        # Another take replaces the head, so nothing may be put after the head until it has.
        with suppress(TimeoutError):
            await asyncio.wait_for(workers.settled(timeline_id), RETAKE_SECONDS)
    raise Refusal(f"{outcome}, since the latest reply is still being written again.")
