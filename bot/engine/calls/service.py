"""Beginning a live call, seeing it through and ending it, and agreeing to be heard in one."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from bot.domain.cards import voice_of
from bot.domain.realms import Actor, Realm
from bot.domain.setups import Setup
from bot.domain.timelines import Timeline
from bot.engine.access import as_player, require_welcome
from bot.engine.budgets.credits import Credits
from bot.engine.calls.call import ActiveCalls, CallAudience, VoiceCall, audience_of, why_not_aloud
from bot.engine.calls.interfaces import Room
from bot.engine.calls.listen import Listening
from bot.engine.safety.ratings import Ratings
from bot.engine.surface import Surface
from bot.engine.turns import setup_of
from bot.errors import DeliveryError, GreenroomError, NotAllowed, NotFound, Refusal, log_fault
from bot.settings import Settings
from bot.store import consents, credits, seats, timelines
from bot.store.db.interface import Database
from bot.tasks import Tasks

log = logging.getLogger(__name__)

REVIEW_SECONDS = 1
ALONE_SECONDS = 15  # enough to come back after a dropped connection
MINUTE = 60
CALL_MINUTE = "minute of a call"
MAX_NOTICES = 20


class CallSupervisor:
    """Sees one call through: who is heard, what it costs, and when it is over."""

    def __init__(
        self,
        call: VoiceCall,
        caller: Actor,
        settings: Settings,
        db: Database,
        ratings: Ratings,
        credits: Credits,
        surface: Surface,
    ) -> None:
        self.call = call
        self._caller = caller
        self._settings = settings
        self._db = db
        self._ratings = ratings
        self._credits = credits
        self._surface = surface
        self._changed = asyncio.Event()
        self._reviewing = asyncio.Lock()
        self._notices = asyncio.Queue[Callable[[], Awaitable[None]]](MAX_NOTICES)
        self._ending = ""
        self._asked = {each.actor.user_id for each in call.room.listeners()}
        self._present_at = self._caller_at = time.monotonic()
        self._paid_at: float | None = time.monotonic()  # None while charging has stopped
        self._paid_until = time.monotonic() + MINUTE

    def nudge(self) -> None:
        self._changed.set()

    def end(self, why: str) -> None:
        self._ending = self._ending or why
        self.call.fall_silent()
        self.nudge()

    async def attend(self) -> str:
        """Returns why the call is over."""
        tasks = Tasks()
        tasks.spawn("a call's notices", self._announce())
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
            await tasks.close()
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
            audience = await audience_of(tx, timeline, call.room)
        call.timeline, call.setup = timeline, setup
        if why := self._ending or self._why_over(audience):
            self.end(why)
        elif why := why_not_aloud(call.room, audience, rating):
            self._hold(why)
        else:
            self._carry_on(audience)

    def _why_over(self, audience: CallAudience) -> str | None:
        now, idle = time.monotonic(), self._settings.call_idle_seconds
        present = {*audience.agreed, *(each.user_id for each in audience.unasked)}
        self._present_at = now if present else self._present_at
        self._caller_at = now if self._caller.user_id in present else self._caller_at
        if not present:
            gone = now - self._present_at > min(ALONE_SECONDS, idle)
            return "No player is left in the voice channel." if gone else None
        if self._settings.call_price and now - self._caller_at > ALONE_SECONDS:
            return "The player who was paying for it has left."
        return "Nobody has spoken for a while." if self.call.idle_seconds > idle else None

    def _hold(self, why: str) -> None:
        if not self.call.on_hold:
            self.call.fall_silent()
            self._tell(f"📞 The call is on hold while {why}.")

    def _carry_on(self, audience: CallAudience) -> None:
        call = self.call
        was_on_hold, call.on_hold = call.on_hold, False
        call.listen_to({} if call.timeline.paused else audience.agreed)
        if was_on_hold:
            self._tell("📞 The call goes on.")
        for player in audience.unasked:
            if player.user_id not in self._asked:
                self._asked.add(player.user_id)
                self._notify(partial(call.room.ask_consent, player))

    def _tell(self, notice: str) -> None:
        self._notify(partial(self._surface.tell, self.call.timeline, notice))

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
        if price and self.call.speechless:
            await self._stop_charging(price)
        if self.call.speechless or self.call.on_hold or self.call.timeline.paused:
            self._paid_until = max(self._paid_until, now)  # an ending call is on hold too
        elif price and now >= self._paid_until:
            try:
                async with self._credits.spending(self._caller, CALL_MINUTE, price):
                    self._paid_until += MINUTE
                self._paid_at = now
            except Refusal:
                self.end("The caller's credits have run out. Playing in text costs none.")

    async def _stop_charging(self, price: int) -> None:
        """The minute under way is given back, if nothing has been said in it."""
        paid_at, self._paid_at = self._paid_at, None
        if paid_at is None:
            return
        if self.call.spoke_at < paid_at - 2 * REVIEW_SECONDS:  # speech is what resumes charging
            realm, user_id = self._caller.realm, self._caller.user_id
            async with self._db.write() as tx:
                await credits.change(tx, realm, user_id, price, f"{CALL_MINUTE} refunded")
            self._paid_until = time.monotonic()
        self._tell("📞 The call costs nothing until a reply can be said aloud again.")


class Calls:
    def __init__(
        self,
        settings: Settings,
        db: Database,
        active_calls: ActiveCalls,
        through: Listening,
        ratings: Ratings,
        credits: Credits,
        surface: Surface,
        tasks: Tasks,
    ) -> None:
        self._settings = settings
        self._tasks = tasks
        self._db = db
        self._active_calls = active_calls
        self._through = through
        self._ratings = ratings
        self._credits = credits
        self._surface = surface
        # Discord lets a bot into one voice channel of a server at a time.
        self._ringing: set[Realm] = set()
        self._up: dict[Realm, tuple[CallSupervisor, asyncio.Task[None]]] = {}
        self._supervising = Tasks()  # never cancelled: each call ends itself, and says so
        tasks.at_close(self._end_all)

    async def story_to_call(self, actor: Actor, place_id: int) -> Timeline:
        """The checks that come before a voice channel or a price is asked for."""
        async with self._db.read() as tx:
            timeline = await as_player(tx, actor, place_id)
        self._through.speech.require()
        if timeline.paused:
            raise Refusal("This story is paused. Resume it with /pause, then call.")
        if actor.realm in self._ringing or actor.realm in self._up:
            raise Refusal(
                "I am already in a call on this server, and Discord allows one at a time. "
                "Its players can end it with /voice hangup."
            )
        if len(self._ringing) + len(self._up) >= self._settings.max_calls:
            raise Refusal("I am in as many calls as I can manage. Try again in a while.")
        return timeline

    async def start(self, actor: Actor, place_id: int, room: Room) -> None:
        timeline = await self.story_to_call(actor, place_id)
        self._ringing.add(actor.realm)
        try:
            setup = await self._prepare(timeline, room)
            async with self._credits.spending(actor, CALL_MINUTE, self._settings.call_price):
                supervisor = await self._connect(actor, timeline, setup, room)
        finally:
            self._ringing.discard(actor.realm)
        await supervisor.review()

    async def hang_up(self, actor: Actor) -> None:
        """From anywhere in the server. Anyone who is in the voice channel may."""
        if actor.realm not in self._up:
            raise NotFound("I am not in a call here. Begin one with /voice call.")
        supervisor, attending = self._up[actor.realm]
        call = supervisor.call
        async with self._db.read() as tx:
            await require_welcome(tx, actor)
            plays = await seats.plays(tx, call.timeline, actor.user_id)
        there = any(each.actor.user_id == actor.user_id for each in call.room.listeners())
        if not (plays or there or actor.moderates or actor.manages_realm):
            raise NotAllowed("That is other players' call. They or a moderator can end it.")
        supervisor.end("It was hung up.")
        await asyncio.wait([attending])

    async def agreed(self, actor: Actor) -> bool:
        async with self._db.read() as tx:
            return await consents.may_be_heard(tx, actor.user_id)

    async def set_agreed(self, actor: Actor, agreed: bool) -> None:
        """It holds in every server, until it is changed."""
        async with self._db.write() as tx:
            if agreed:
                await require_welcome(tx, actor)
            await consents.set_may_be_heard(tx, actor.user_id, agreed)
        for supervisor, _ in list(self._up.values()):
            await supervisor.review()

    def people_moved(self, realm: Realm) -> None:
        if realm in self._up:
            self._up[realm][0].nudge()

    async def _end_all(self) -> None:
        for supervisor, _ in self._up.values():
            supervisor.end("The bot is stopping.")
        await self._supervising.settled()

    async def _prepare(self, timeline: Timeline, room: Room) -> Setup:
        async with self._db.read() as tx:
            setup, audience = await setup_of(tx, timeline), await audience_of(tx, timeline, room)
        in_force = await self._ratings.of_story(timeline, setup)
        in_force.require_cast()
        if why := why_not_aloud(room, audience, in_force.rules.rating):
            raise Refusal(f"I cannot join while {why}. Choose another voice channel.")
        speech = self._through.speech
        await speech.prepare_hearing()
        for card in in_force.cast:
            await speech.prepare(voice_of(card))
            await speech.prepare_language("", voice_of(card), timeline.settings.language)
        return setup

    async def _connect(
        self, caller: Actor, timeline: Timeline, setup: Setup, room: Room
    ) -> CallSupervisor:
        lost: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        try:
            link = await room.connect(lambda why: None if lost.done() else lost.set_result(why))
            if self._tasks.closed:
                raise DeliveryError("The bot is stopping. Call again in a moment.")
        except BaseException:
            await room.leave()
            raise
        tell = partial(self._surface.tell, timeline)
        call = VoiceCall(timeline, setup, room, link, self._through, tell)
        supervisor = CallSupervisor(
            call, caller, self._settings, self._db, self._ratings, self._credits, self._surface
        )
        lost.add_done_callback(lambda why: supervisor.end(why.result()))
        self._active_calls.calls[timeline.id] = call
        task = self._supervising.spawn("a call", self._see_through(supervisor))
        self._up[caller.realm] = supervisor, task
        return supervisor

    async def _see_through(self, supervisor: CallSupervisor) -> None:
        call = supervisor.call
        try:
            why = await supervisor.attend()
            await call.close()
            await call.room.leave()
        finally:
            del self._active_calls.calls[call.timeline.id], self._up[call.timeline.realm]
        with suppress(GreenroomError):
            await self._surface.tell(call.timeline, f"📞 The call has ended. {why}")
