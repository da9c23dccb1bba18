"""A direction that comes by itself: from /ooc, or handed on by the narrator."""

import time

from bot.domain.messages import check_length
from bot.domain.realms import Actor
from bot.domain.timelines import PendingReply
from bot.domain.turns import Kind, TurnContent
from bot.engine.access import (
    as_player,
)
from bot.engine.budgets.rate_limit import note_roles
from bot.engine.reply.worker import TimelineWorkers
from bot.engine.safety.filters import Filters
from bot.engine.safety.wellbeing import Wellbeing
from bot.engine.stories.players import sit_down
from bot.engine.stories.steering import require_unpaused
from bot.engine.surface import Surface
from bot.engine.turns import add_post, setup_of, take_in
from bot.errors import Refusal
from bot.store import inbox, timelines
from bot.store.db.interface import Database

MAX_DIRECTION = 1000


class Directions:
    def __init__(
        self,
        db: Database,
        workers: TimelineWorkers,
        surface: Surface,
        filters: Filters,
        wellbeing: Wellbeing,
    ) -> None:
        self._db = db
        self._workers = workers
        self._surface = surface
        self._filters = filters
        self._wellbeing = wellbeing

    async def give(self, actor: Actor, place_id: int, text: str, *, heard: bool = False) -> None:
        """A direction gets a reply at once, and stays in the history as one.

        `heard`: care has already read it.
        """
        text = check_length(text, MAX_DIRECTION)
        if not text:
            raise Refusal("Say what should happen, such as /ooc skip to the morning.")
        async with self._db.read() as tx:
            timeline = await as_player(tx, actor, place_id)
            require_unpaused(timeline)
        if not heard:
            await self._wellbeing.listen(timeline, actor.user_id, text, aside=True)
        await self._filters.said(timeline, text, by=actor.user_id)
        async with self._workers.hold(timeline.id):
            async with self._db.write() as tx:
                timeline = await take_in(tx, timeline.id)
                await sit_down(tx, actor, timeline)
                name = ((await setup_of(tx, timeline)).player(actor.user_id) or actor).name
                content = TurnContent(
                    Kind.POST, name, "", time.time(), actor.user_id, direction=text
                )
                await note_roles(tx, actor)
                timeline = await add_post(tx, timeline, content, PendingReply())
            await self._surface.tell(timeline, f"🎬 {name} directs: {text}")

    async def hand_on(self, actor: Actor, timeline_id: int, message_id: int) -> None:
        """A held message becomes a post like any other, so its edits and its deletion count."""
        async with self._db.read() as tx:
            timeline, held = await timelines.get(tx, timeline_id), await inbox.get(tx, message_id)
            name = ((await setup_of(tx, timeline)).player(actor.user_id) or actor).name
        require_unpaused(timeline)
        try:
            if (
                held and held.direction
            ):  # the notice has none of its words, as it would outlast them
                await self._surface.tell(timeline, f"🎬 {name} directs the story.")
        finally:
            await self._db.writing(inbox.release, message_id)
            self._workers.heard(timeline_id)
