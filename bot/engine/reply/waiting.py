"""Waiting for all: who has yet to post, and showing that while it lasts."""

import asyncio
import time
from contextlib import suppress

from bot.domain.realms import Actor
from bot.domain.setups import Player
from bot.domain.timelines import PendingReply, Timeline
from bot.domain.turns import unanswered
from bot.domain.waiting import has_gone_quiet
from bot.engine.access import is_welcome
from bot.engine.reply.worker import Attempt
from bot.engine.surface import Surface
from bot.engine.turns import recent, setup_of
from bot.errors import DeliveryError, StorageError
from bot.store import seats, timelines
from bot.store.db.interface import Database, Reader

# Nothing tells the bot when someone leaves, so it looks again, ever less often.
FIRST_LOOK_SECONDS = 5


class Waiting:
    def __init__(self, db: Database, surface: Surface) -> None:
        self._db = db
        self._surface = surface
        self._shown: dict[int, Timeline] = {}

    async def for_all(
        self, timeline: Timeline, owed: PendingReply, until: float, attempt: Attempt
    ) -> float:
        """Waits until then, or until nobody is left to wait for. A post interrupts it.

        Returns how long the reply is still held for another reason, such as typing.
        """
        other_hold = 0 if owed.not_before == until else owed.not_before
        stored, pause = owed.not_before, float(FIRST_LOOK_SECONDS)
        while until > time.time() and (awaited := await self._awaited(timeline, attempt)):
            if stored < until:
                stored = until
                await self._db.writing(timelines.owe, timeline.id, owed.but(not_before=until))
            self._shown[timeline.id] = timeline
            with suppress(DeliveryError):  # the reply will say what is wrong with the place
                await self._surface.show_waiting(timeline, [p.name for p in awaited], until)
            await attempt.write(asyncio.sleep(min(pause, until - time.time())))
            pause *= 1.5
        if stored != other_hold:
            await self._db.writing(timelines.owe, timeline.id, owed.but(not_before=other_hold))
        return other_hold

    async def over(self, timeline_id: int) -> None:
        if timeline := self._shown.pop(timeline_id, None):
            with suppress(DeliveryError, StorageError):
                await self._surface.show_waiting(timeline, (), 0)

    async def _awaited(self, timeline: Timeline, attempt: Attempt) -> list[Player]:
        silent = await self._db.reading(_yet_to_post, timeline)
        ids = [each.user_id for each in silent]
        gone = await attempt.write(self._surface.have_left(timeline, ids)) if ids else set()
        return [each for each in silent if each.user_id not in gone]


async def _yet_to_post(tx: Reader, timeline: Timeline) -> list[Player]:
    """One who is blocked or has opted out never will."""
    path, seconds = await recent(tx, timeline), timeline.settings.wait_seconds
    posted = {post.author_id for post in unanswered(path)}
    since = {seat.user_id: seat.since for seat in await seats.seated(tx, timeline.id)}
    return [
        each
        for each in (await setup_of(tx, timeline)).players
        if each.user_id not in posted
        and not has_gone_quiet(path, each.user_id, since.get(each.user_id, 0), seconds)
        and await is_welcome(tx, Actor(timeline.realm, each.user_id, each.name))
    ]
