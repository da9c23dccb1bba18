"""Sees one call through: who is heard, what it costs, and when it is over."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from bot.domain.realms import Actor
from bot.engine.budgets.credits import Credits
from bot.engine.calls.call import VoiceCall
from bot.engine.calls.call_admission import Company, company_of, why_not_aloud
from bot.engine.safety.ratings import Ratings
from bot.engine.surface import Stage
from bot.engine.turns import setup_of
from bot.errors import GreenroomError, NotFound, Refusal
from bot.errors_faults import log_fault
from bot.settings import Settings
from bot.store import timelines
from bot.store.db.interface import Database

log = logging.getLogger(__name__)

REVIEW_SECONDS = 1
ALONE_SECONDS = 15  # enough to come back after a dropped connection
MINUTE = 60
CALL_MINUTE = "minute of a call"
MAX_NOTICES = 20


class Attendant:
    def __init__(
        self,
        call: VoiceCall,
        caller: Actor,
        settings: Settings,
        db: Database,
        ratings: Ratings,
        credits: Credits,
        stage: Stage,
    ) -> None:
        self.call = call
        self._caller = caller
        self._settings = settings
        self._db = db
        self._ratings = ratings
        self._credits = credits
        self._stage = stage
        self._changed = asyncio.Event()
        self._reviewing = asyncio.Lock()
        self._notices = asyncio.Queue[Callable[[], Awaitable[None]]](MAX_NOTICES)
        self._ending = ""
        self._asked = {each.actor.user_id for each in call.room.listeners()}
        self._company_at = self._caller_at = time.monotonic()
        self._paid_until = time.monotonic() + MINUTE

    def nudge(self) -> None:
        self._changed.set()

    def end(self, why: str) -> None:
        self._ending = self._ending or why
        self.call.fall_silent()
        self.nudge()

    async def attend(self) -> str:
        """Returns why the call is over."""
        announcing = asyncio.create_task(self._announce())
        try:
            while not self._ending:
                self._changed.clear()
                await self.review()
                await self._charge()
                with suppress(TimeoutError):
                    async with asyncio.timeout(REVIEW_SECONDS):
                        await self._changed.wait()
        except GreenroomError as error:
            self.end(str(error))
        except Exception as error:
            log_fault(log, "a call", error)
            self.end("Something went wrong on our side, and it has been logged.")
        finally:
            announcing.cancel()
            await asyncio.wait([announcing])
        return self._ending

    async def review(self) -> None:
        async with self._reviewing:
            try:
                await self._review()
            except NotFound:
                self.end("Its story is gone.")

    async def _review(self) -> None:
        call = self.call
        async with self._db.read() as tx:
            timeline = await timelines.get(tx, call.timeline.id)
            setup = await setup_of(tx, timeline)
        if timeline.place != call.timeline.place:
            self.end("Its story has moved.")
            return
        rating = (await self._ratings.of_story(timeline, setup)).rules.rating
        async with self._db.read() as tx:
            company = await company_of(tx, timeline, call.room)
        call.timeline, call.setup = timeline, setup
        if why := self._ending or self._why_over(company):
            self.end(why)
        elif why := why_not_aloud(call.room, company, rating):
            self._hold(why)
        else:
            self._carry_on(company)

    def _why_over(self, company: Company) -> str | None:
        now, idle = time.monotonic(), self._settings.call_idle_seconds
        present = {*company.agreed, *(each.user_id for each in company.unasked)}
        self._company_at = now if present else self._company_at
        self._caller_at = now if self._caller.user_id in present else self._caller_at
        if not present:
            gone = now - self._company_at > min(ALONE_SECONDS, idle)
            return "No player is left in the voice channel." if gone else None
        if self._settings.call_price and now - self._caller_at > ALONE_SECONDS:
            return "The player who was paying for it has left."
        return "Nobody has spoken for a while." if self.call.idle_seconds > idle else None

    def _hold(self, why: str) -> None:
        if not self.call.on_hold:
            self.call.fall_silent()
            self._tell(f"📞 The call is on hold while {why}.")

    def _carry_on(self, company: Company) -> None:
        call = self.call
        was_on_hold, call.on_hold = call.on_hold, False
        call.listen_to({} if call.timeline.paused else company.agreed)
        if was_on_hold:
            self._tell("📞 The call goes on.")
        for player in company.unasked:
            if player.user_id not in self._asked:
                self._asked.add(player.user_id)
                self._notify(partial(call.room.ask_consent, player))

    def _tell(self, notice: str) -> None:
        self._notify(partial(self._stage.tell, self.call.timeline, notice))

    def _notify(self, send: Callable[[], Awaitable[None]]) -> None:
        """Who hears and who is heard must never wait for a message to be delivered."""
        with suppress(asyncio.QueueFull):
            self._notices.put_nowait(send)

    async def _announce(self) -> None:
        while True:
            send = await self._notices.get()
            try:
                await send()
            except GreenroomError as error:
                log.info("A call's notice was not shown. %s", error)
            except Exception as error:
                log_fault(log, "a call's notice", error)

    async def _charge(self) -> None:
        price, now = self._settings.call_price, time.monotonic()
        if self.call.on_hold or self.call.timeline.paused:  # an ending call is on hold too
            self._paid_until = max(self._paid_until, now)
        elif price and now >= self._paid_until:
            try:
                async with self._credits.spending(self._caller, CALL_MINUTE, price):
                    self._paid_until += MINUTE
            except Refusal:
                self.end("The caller's credits have run out. Playing in text costs none.")
