"""Decides when each story's character writes first, and then owes that message like any reply.

No plan is stored. It is worked out from the story, at the start and whenever the story changes.
"""

import asyncio
import logging
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from math import inf

from bot.domain.base import DAY, HOUR
from bot.domain.quiet_hours import OpenHours, habits_of
from bot.domain.realms import Actor
from bot.domain.timelines import PendingReply, Timeline
from bot.domain.writing_first import (
    APART,
    LONGEST_SILENCE,
    LULL,
    Occasion,
    next_reminder,
    next_unasked,
    under_cap_from,
)
from bot.engine.core import Core
from bot.engine.safety.ratings import why_stopped
from bot.engine.writing_first.consent import may_take_part, stopped, switch, who_asked_to_stop
from bot.engine.writing_first.occasions import Occasions
from bot.errors import GreenroomError, NotFound, log_fault
from bot.store import inbox, timelines, writing_first
from bot.store.db.interface import Reader, write_alone
from bot.store.writing_first import Consent

log = logging.getLogger(__name__)

AT_ONCE = 4  # stories, so that the start after a long stop is no flood
CLOCK_SECONDS = 1  # the clock is read this often, since a timer stands still while a machine sleeps
BUSY_SECONDS = 15  # before another look at a story that is in the middle of something
SPREAD = 45 * 60  # so that it does not write on the stroke of nine, and to everyone at once


class Schedule:
    def __init__(self, core: Core, occasions: Occasions, on_call: Callable[[int], bool]) -> None:
        self._db, self._surface, self._workers = core.db, core.surface, core.workers
        self._tasks, self._shards = core.tasks, core.settings.shards
        self._occasions = occasions
        self._on_call = on_call
        self._started = False
        self._is_ready: Callable[[Timeline], bool] = lambda _: True
        self._last_said_at: Callable[[Timeline], float] = lambda _: 0
        self._looks: dict[int, float] = {}  # when to look at each timeline next
        self._busy: dict[int, asyncio.Task[None]] = {}
        self._woken = asyncio.Event()

    async def start(
        self,
        is_ready: Callable[[Timeline], bool] = lambda _: True,
        last_said_at: Callable[[Timeline], float] = lambda _: 0,
    ) -> None:
        """Once the surface can post. `is_ready` says that it has missed nothing in that place."""
        found = await self._db.reading(writing_first.switched_on, self._shards, time.time())
        if not self._started:
            self._started = True
            self._looks |= dict.fromkeys(found, 0)
            self._is_ready, self._last_said_at = is_ready, last_said_at
            self._tasks.spawn("writing first", self._work())

    def nudge(self, timeline: Timeline) -> None:
        if timeline.settings.writes_first == "on" and self._shards.owns(timeline.realm):
            self._looks[timeline.id] = 0
            self._woken.set()

    async def settled(self) -> None:
        """Returns when all that is due has been dealt with."""
        while self._begin_due() <= time.time() or self._busy:
            await asyncio.wait(self._busy.values())

    async def _work(self) -> None:
        while True:
            self._woken.clear()
            due = self._begin_due()
            due = inf if len(self._busy) == AT_ONCE else due
            while not self._woken.is_set() and time.time() < due:
                with suppress(TimeoutError):
                    async with asyncio.timeout(None if due == inf else CLOCK_SECONDS):
                        await self._woken.wait()

    def _begin_due(self) -> float:
        """Returns the time of the first look that it has not begun."""
        now = time.time()
        free = {each: at for each, at in self._looks.items() if each not in self._busy}
        for each in [each for each in free if free[each] <= now][: AT_ONCE - len(self._busy)]:
            del self._looks[each], free[each]
            self._busy[each] = self._tasks.spawn("a look at writing first", self._take(each))
        return min(free.values(), default=inf)

    async def _take(self, timeline_id: int) -> None:
        again = time.time() + HOUR / 6
        try:
            again = await self._look(timeline_id)
        except NotFound:
            again = inf
        except GreenroomError as error:
            log.warning("Writing first has to wait: %s", error)
        except Exception as error:
            again = inf  # until the story changes
            log_fault(log, "writing first", error)
        finally:
            del self._busy[timeline_id]
            if again < inf:
                self._looks.setdefault(timeline_id, again)
            self._woken.set()

    async def _look(self, timeline_id: int) -> float:
        """Writes, if it is time. Returns when to look again."""
        now = time.time()
        async with self._db.read() as tx:
            timeline = await timelines.get(tx, timeline_id)
            if (consent := await writing_first.consent(tx, timeline_id)) is None:
                return inf
            tries = await writing_first.tries_in(tx, timeline_id)
            asker = await who_asked_to_stop(tx, timeline, consent.since)
        if asker:
            return await self._stop(timeline, asker)
        asked = await self._occasions.reminders(timeline, now)
        asked = [each for each in asked if each.ready_at > consent.since]
        at, reminder = next_reminder(asked, tries, now) or (inf, None)
        if reminder and at <= now:
            return min(await self._write(timeline, consent, reminder), now + BUSY_SECONDS)
        active_at = max(timeline.played_at, consent.since)
        if now < (quiet_from := max(active_at + APART, self._last_said_at(timeline) + LULL)):
            return min(at, quiet_from)
        unasked_at, occasion = await self._unasked(timeline, consent, now)
        return min(at, await self._write(timeline, consent, occasion) if occasion else unasked_at)

    async def _stop(self, timeline: Timeline, asker: Actor) -> float:
        await self._workers.settled(timeline.id)  # the character answers first
        async with self._db.write() as tx:
            await switch(tx, asker, timeline, on=False)
        await self._surface.tell(timeline, stopped(asker, timeline))
        return inf

    async def _unasked(
        self, timeline: Timeline, consent: Consent, now: float
    ) -> tuple[float, Occasion | None]:
        """What to write about now, or else when to look again."""
        async with self._db.read() as tx:
            posts = [*await writing_first.posted_at(tx, timeline), (consent.since, consent.user_id)]
            tries = await writing_first.tries_in(tx, timeline.id)
            everywhere = await writing_first.tries_to(tx, timeline, consent.user_id)
        heard_at = max(at for at, _ in posts)
        used = {each.reason for each in (*tries, *everywhere) if each.sent}
        if now > heard_at + LONGEST_SILENCE:
            return inf, None
        unanswered = [each for each in tries if each.at > heard_at and each.counts]
        occasions = await self._occasions.unasked(timeline)
        occasions = [each for each in occasions if each.why == "hello" or each.reason not in used]
        earliest = max(now, under_cap_from(everywhere))
        if (plan := next_unasked(occasions, heard_at, unanswered, earliest)) is None:
            return inf, None
        habits = habits_of(at for at, by in posts if timeline.binding or by == consent.user_id)
        hours = OpenHours(timeline.settings.quiet_hours, timeline.settings.timezone, habits)
        if (at := hours.next_from(plan[0])) <= now:
            return now, plan[1]
        later = at + zlib.crc32(f"{timeline.id} {at // DAY}".encode()) % SPREAD
        roomy = hours.allow(later) and hours.allow(later + HOUR)
        # Within a day, since another of their stories may have taught the character something.
        return min(later if roomy else at, now + DAY), None

    async def _write(self, timeline: Timeline, consent: Consent, occasion: Occasion) -> float:
        """Returns when to look again."""
        if not self._is_ready(timeline):
            return time.time() + BUSY_SECONDS
        if self._on_call(timeline.id) or not await self._db.reading(_is_at_rest, timeline):
            return time.time() + HOUR
        people = {consent.user_id, occasion.user_id or consent.user_id}
        gone = await self._surface.have_left(timeline, people)
        async with self._workers.hold(timeline.id, patient=True), write_alone(self._db) as tx:
            now, latest = time.time(), await timelines.get(tx, timeline.id)
            if latest != timeline or await writing_first.consent(tx, timeline.id) != consent:
                return now + BUSY_SECONDS
            if consent.user_id in gone or not await may_take_part(tx, timeline, consent.user_id):
                await writing_first.switch_off(tx, timeline.id)
                return inf
            # Another process may have written to the same player since the plan was made.
            everywhere = await writing_first.tries_to(tx, timeline, consent.user_id)
            capped = under_cap_from(everywhere) > now
            if await inbox.waiting(tx, timeline.id) or (capped and occasion.why != "reminder"):
                return now + BUSY_SECONDS
            try_id = await writing_first.add_try(
                tx, timeline.id, consent.user_id, occasion.reason, now
            )
            owed = PendingReply(
                unprompted=True,
                asker=consent.user_id,
                speakers=(occasion.character_id,),
                reason=occasion.reason,
                first_try=try_id,
            )
            # A reason that concerns someone who has left is spent, and nothing is sent.
            if gone:
                await writing_first.set_sent(tx, try_id, timeline, -1)
            else:
                await timelines.owe(tx, timeline.id, owed)
        await self._workers.settled(timeline.id)
        return 0


async def _is_at_rest(tx: Reader, timeline: Timeline) -> bool:
    unfinished = timeline.pending or timeline.undelivered
    return not (unfinished or timeline.paused or await why_stopped(tx, timeline))
