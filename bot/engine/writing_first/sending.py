"""A first message in the reply pipeline. Nobody waits for it, so it can be dropped."""

import time
from collections.abc import Awaitable, Callable

from bot.domain.timelines import PendingReply, Timeline
from bot.domain.writing_first import guilts
from bot.engine.writing_first.consent import may_take_part
from bot.engine.writing_first.occasions import Occasions
from bot.errors import ModelError, Refusal
from bot.store import messages, timelines, turns, writing_first
from bot.store.db.interface import Database, Reader, Writer

STALE_SECONDS = 15 * 60  # after a stop that long, it is decided afresh


class Unwanted(Refusal):
    def __init__(self) -> None:
        super().__init__("A first message is no longer wanted.")


class FirstMessages:
    def __init__(self, db: Database, occasions: Occasions) -> None:
        self._db = db
        self._occasions = occasions

    async def without_stale(self, timeline: Timeline) -> Timeline:
        """Drops one that is owed or not yet shown, if its moment has passed."""
        if timeline.pending and timeline.pending.first_try:
            made = await self._db.reading(writing_first.get_try, timeline.pending.first_try)
        elif timeline.undelivered:
            made = await self._db.reading(writing_first.at_head, timeline)
            if made is None:
                return timeline
        else:
            return timeline
        fresh = made and time.time() - made.at < STALE_SECONDS
        if fresh and await self._db.reading(_is_wanted, timeline.id):
            return timeline
        async with self._db.write() as tx:
            await withdraw(tx, timeline.id)
            return await timelines.get(tx, timeline.id)

    async def write(
        self,
        timeline: Timeline,
        pending: PendingReply,
        write: Callable[[Callable[[str], None]], Awaitable[str]],
    ) -> str:
        """None of it is shown until all of it has been read."""
        for _ in range(2):
            if not guilts(text := await write(lambda _: None)):
                break
        else:
            raise ModelError("The model wrote a reproach, twice, so it was not shown.")
        named = (timeline, pending.reason, pending.speakers[0])
        if pending.first_try and not await self._occasions.named(*named):
            raise Unwanted
        return text


async def note_sent(tx: Writer, before: Timeline, after: Timeline, pending: PendingReply) -> None:
    """In the transaction that stores its turn."""
    consent = await writing_first.consent(tx, before.id)
    if not (consent and consent.user_id == pending.asker and await _is_wanted(tx, before.id)):
        raise Unwanted
    await writing_first.set_sent(tx, pending.first_try, before, after.revision)


async def withdraw(tx: Writer, timeline_id: int) -> bool:
    """Takes back one that is owed, or that nobody has seen. Returns whether there was one."""
    timeline = await timelines.get(tx, timeline_id)
    if timeline.pending and timeline.pending.first_try:
        await timelines.owe(tx, timeline_id, None)
        return True
    if timeline.pending or not timeline.undelivered:
        return False
    if (made := await writing_first.at_head(tx, timeline)) is None:
        return False
    head = await turns.get(tx, timeline.head_id)
    if head.parent_id and not await messages.of_turn(tx, timeline_id, head.id):
        await timelines.move(tx, timeline, await turns.get(tx, head.parent_id))
        await turns.correct(tx, head, "")  # or it would be offered as a take of the next one
        await writing_first.set_sent(tx, made.id, timeline, None)
    await timelines.set_undelivered(tx, timeline_id, False)
    return True


async def _is_wanted(tx: Reader, timeline_id: int) -> bool:
    timeline = await timelines.get(tx, timeline_id)
    consent = await writing_first.consent(tx, timeline_id)
    return bool(
        consent and not timeline.paused and await may_take_part(tx, timeline, consent.user_id)
    )
