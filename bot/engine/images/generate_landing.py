"""A finished picture joins its story, in a gap between replies."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass

from bot.domain.images import Drawing
from bot.domain.realms import Actor
from bot.domain.timelines import Timeline
from bot.domain.turns import Kind, Line, Turn
from bot.engine.access import as_player
from bot.engine.images.subject import Moment
from bot.engine.images.subject_decency import require_rating
from bot.engine.reply.display import Screen
from bot.engine.reply.worker import Conversations
from bot.engine.safety.ratings import Ratings
from bot.engine.stories.edits import correct
from bot.engine.turns import append, take_in
from bot.errors import DeliveryError, Refusal
from bot.store import credits, images, timelines, turns
from bot.store.db.interface import Database, Reader

EXTRA = "picture"  # as credits name it
DROPPED = "The picture was dropped"
RETAKE_SECONDS = 120


@dataclass(frozen=True)
class Finished:
    actor: Actor
    moment: Moment
    drawing: Drawing
    hold: int  # of the credits
    price: int


class Landing:
    def __init__(
        self, db: Database, conversations: Conversations, screen: Screen, ratings: Ratings
    ) -> None:
        self._db = db
        self._conversations = conversations
        self._screen = screen
        self._ratings = ratings

    async def land(self, done: Finished) -> None:
        """Refuses, with the credits still held or given back, unless the picture is shown."""
        timeline_id = done.moment.timeline.id
        for _ in range(2):
            async with self._conversations.hold(timeline_id, patient=True):
                async with self._db.read() as tx:
                    timeline = await _still_wanted(tx, done)
                if not (timeline.call and timeline.call.retake):
                    return await self._add(timeline, done)
            # Another take replaces the head, so nothing may be put after the head until it has.
            with suppress(TimeoutError):
                await asyncio.wait_for(self._conversations.settled(timeline_id), RETAKE_SECONDS)
        raise Refusal(f"{DROPPED}, since the latest reply is still being written again.")

    async def _add(self, timeline: Timeline, done: Finished) -> None:
        actor, moment = done.actor, done.moment
        require_rating(done.drawing.rating, await self._ratings.of_story(timeline), DROPPED)
        if timeline.undelivered:
            await self._screen.catch_up(timeline)
        line = Line(
            *(Kind.PICTURE, moment.lead.name, moment.description, time.time(), actor.user_id),
            character_id=moment.lead.id,
        )
        # Paid for and owed in one step: after a crash it is either refunded or shown.
        async with self._db.write() as tx:
            await _still_wanted(tx, done)
            before = await take_in(tx, timeline.id)
            timeline = await append(tx, before, line)
            turn = await turns.get(tx, timeline.head_id)
            await images.add(tx, {turn.id: done.drawing})
            await credits.release(tx, done.hold, refund=False)
            await timelines.set_undelivered(tx, timeline.id, True)
        speaker = (await self._screen.said(timeline, turn)).speaker
        try:
            await self._screen.stage.show_picture(timeline, speaker, turn, done.drawing)
        except DeliveryError:
            await self._take_back(before, turn, done)
            raise
        await self._screen.delivered(timeline)

    async def _take_back(self, before: Timeline, turn: Turn, done: Finished) -> None:
        async with self._db.write() as tx:
            if done.price:
                actor = done.actor
                await credits.change(
                    tx, actor.realm, actor.user_id, done.price, f"{EXTRA} refunded"
                )
            await correct(tx, turn, "", "")
            now = await timelines.get(tx, before.id)
            if now.head_id == turn.id:
                await timelines.move(tx, now, await turns.get(tx, before.head_id), before.redo)
                await timelines.owe(tx, now.id, now.call)


async def _still_wanted(tx: Reader, done: Finished) -> Timeline:
    timeline = await timelines.get(tx, done.moment.timeline.id)
    if timeline.place is None or timeline.place != done.moment.timeline.place:
        raise Refusal(f"{DROPPED}, since its story is no longer played here.")
    await as_player(tx, done.actor, timeline.place.id)
    if timeline.paused:
        raise Refusal(f"{DROPPED}, since the story has been paused.")
    if not await done.moment.stands(tx):
        raise Refusal(f"{DROPPED}, since that moment was taken back or changed meanwhile.")
    return timeline
