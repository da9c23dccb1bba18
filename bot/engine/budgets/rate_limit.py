"""What a request for the model passes first: it is paced, and given its payer and its model."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace

from cachetools import LRUCache, TTLCache

from bot.domain.budgets import Payer, paid_by
from bot.domain.realms import TERMINAL, Actor
from bot.domain.timelines import PendingReply, Timeline
from bot.domain.turns import Kind, Turn
from bot.engine.budgets.terms import OperatorTerms
from bot.engine.surface import Surface
from bot.errors import Refusal
from bot.prompt.story import Prompt
from bot.settings import Settings
from bot.store import spending, timelines
from bot.store.db.interface import Database, Writer

REMEMBERED = 100_000  # users; one who is forgotten starts with a full burst

LONGEST_PAUSE_SECONDS = 60  # for a request that is not stored
QUIET_SECONDS = 60  # between two notices of the rate limit in one story
SIMPLE_WORDS, SIMPLE_LENGTH = 12, 80


class Rates:
    """A token bucket for each user, kept as the time at which it is full again."""

    def __init__(
        self, burst: int, per_minute: float, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._interval = 60 / per_minute
        self._slack = (burst - 1) * self._interval
        self._clock = clock
        self._full_at: LRUCache[int, float] = LRUCache(REMEMBERED)

    def take(self, user_id: int) -> float:
        """Counts a request and returns 0, or counts nothing and returns the seconds to wait."""
        now = self._clock()
        full_at = max(now, self._full_at.get(user_id, now))
        if (wait := full_at - now - self._slack) > 0.001:
            return wait
        self._full_at[user_id] = full_at + self._interval
        return 0


def payer_of(timeline: Timeline, pending: PendingReply) -> Payer:
    """Who pays for a reply, which is written some time after it was asked for."""
    user_id = 0 if pending.joins_in else pending.asker or timeline.owner_id  # 0 is no member
    return Payer(timeline.realm, user_id, timeline_id=timeline.id)


async def ask_for(tx: Writer, actor: Actor, timeline: Timeline, pending: PendingReply) -> None:
    """Owes a reply, at the actor's expense."""
    await note_roles(tx, actor)
    await timelines.owe(tx, timeline.id, pending.but(asker=actor.user_id))


async def note_roles(tx: Writer, actor: Actor) -> None:
    """Keeps only those that have an allowance."""
    if allowances := (await spending.rules(tx, actor.realm)).roles.keys():
        await spending.save_roles(tx, actor.realm, actor.user_id, allowances & actor.role_ids)


class RateLimiter:
    def __init__(
        self, settings: Settings, db: Database, terms: OperatorTerms, surface: Surface
    ) -> None:
        self._db = db
        self.require_served = terms.require_served
        self._surface = surface
        self._rates = Rates(settings.rate_burst, settings.rate_per_minute)
        self._limit = f"the limit of {settings.rate_per_minute:g} requests a minute"
        self._told: TTLCache[int, bool] = TTLCache(10_000, QUIET_SECONDS)
        routes = settings.route_simple_turns and settings.connection_for(settings.utility_model)
        self._cheaper = settings.utility_model if routes else None

    @asynccontextmanager
    async def asking(self, actor: Actor, timeline_id: int | None = None) -> AsyncIterator[None]:
        """Around anything but a reply that a user asks of the model."""
        self.require_served(actor.realm)
        async with self._db.write() as tx:
            await note_roles(tx, actor)
        paused = 0.0
        while actor.realm != TERMINAL and (wait := self._rates.take(actor.user_id)):
            if (paused := paused + wait) > LONGEST_PAUSE_SECONDS:
                raise Refusal(f"You have reached {self._limit}. Ask again in {math.ceil(wait)} s.")
            await asyncio.sleep(wait)
        with paid_by(Payer(actor.realm, actor.user_id, timeline_id=timeline_id)):
            yield

    async def pace(self, timeline: Timeline, pending: PendingReply) -> None:
        """Waits until a reply may be written. Several characters' answers count as one."""
        if timeline.realm == TERMINAL or pending.joins_in or pending.spoken or pending.first_try:
            return
        while wait := self._rates.take(pending.asker or timeline.owner_id):
            if timeline.id not in self._told:
                self._told[timeline.id] = True
                await self._surface.tell(
                    timeline,
                    f"⏳ You have reached {self._limit}. What you wrote is kept, "
                    f"and the reply comes in {math.ceil(wait)} s.",
                )
            await asyncio.sleep(wait)

    def route(self, prompt: Prompt, head: Turn, pending: PendingReply) -> Prompt:
        """Goes by the turn alone, never by what has been spent."""
        request = prompt.request
        if (
            not self._cheaper
            or request.model
            or pending.retake
            or pending.hint
            or not _simple(head)
        ):
            return prompt
        if any(message.pictures for message in request.messages):
            return prompt
        return replace(prompt, request=replace(request, model=self._cheaper))


def _simple(turn: Turn) -> bool:
    short = len(turn.text.encode(errors="replace")) <= SIMPLE_LENGTH
    plain = not (turn.direction or turn.is_roll or {"?", "\uff1f", "\u061f"} & set(turn.text))
    return turn.kind is Kind.POST and short and plain and len(turn.text.split()) <= SIMPLE_WORDS
