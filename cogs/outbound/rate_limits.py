"""One line for all requests to Discord, in which a reply's first and final text go first.

Times are the event loop's.
"""

import asyncio
import bisect
import math
import re
from collections import Counter, deque
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from bot.errors import DeliveryError

EDIT_SECONDS = 1.0
EDITS_SHARE = 0.5  # of all requests; streams slow down together to stay within it
QUIET_SHARE = 0.3
MAX_WAITING = 5000
LONGEST_WAIT_SECONDS = 120
SAME_WINDOW_SECONDS = 0.25  # answers disagree on its end by their time in transit
BUCKETS_KEPT = 10_000
TOO_BUSY = "Discord is taking no more from me just now. Try again in a minute."

_MESSAGES = re.compile(r"/channels/(\d+)/messages(?:/\d+)?$")


class RateRoute(NamedTuple):
    """What Discord counts requests by."""

    kind: str  # "webhook", or the method of a request about a channel's messages
    id: int


def webhook_route(webhook_id: int) -> RateRoute:
    return RateRoute("webhook", webhook_id)


def channel_route(method: str, channel_id: int) -> RateRoute:
    return RateRoute(method, channel_id)


def edit_route(channel_id: int, webhook_id: int | None) -> RateRoute:
    return webhook_route(webhook_id) if webhook_id else channel_route("PATCH", channel_id)


def route_of(method: str, path: str) -> RateRoute | None:
    """discord.py keeps to the buckets of the bot's other requests, where order matters less."""
    found = _MESSAGES.search(path)
    return channel_route(method, int(found[1])) if found else None


def seconds_in(headers: Mapping[str, str], name: str) -> float | None:
    try:
        seconds = float(headers[name])
    except (KeyError, ValueError):
        return None
    return seconds if math.isfinite(seconds) and seconds >= 0 else None


class Bucket:
    """One route's limit, as its answers' headers give it."""

    def __init__(self) -> None:
        self.limit: float = 1  # until the first answer
        self.in_flight = 0
        self.streams = 0
        self.resets_at = 0.0
        self.window = 0.0  # the longest wait for a reset that it has announced
        self._remaining: float = 1

    def room(self, now: float) -> float:
        return (self.limit if now >= self.resets_at else self._remaining) - self.in_flight

    def learn(self, headers: Mapping[str, str], now: float) -> None:
        limit, remaining, wait = (
            seconds_in(headers, f"X-RateLimit-{name}")
            for name in ("Limit", "Remaining", "Reset-After")
        )
        if limit is None or remaining is None or wait is None:
            if not self.window:
                self.limit = math.inf  # a proxy may do the counting
            return
        self.limit, self.window = max(1, limit), max(self.window, wait)
        if now >= self.resets_at or now + wait > self.resets_at + SAME_WINDOW_SECONDS:
            self._remaining, self.resets_at = remaining, now + wait
        elif now + wait > self.resets_at - SAME_WINDOW_SECONDS:  # answers overtake each other
            self._remaining = min(self._remaining, remaining)
            self.resets_at = max(self.resets_at, now + wait)

    def refused(self, until: float) -> None:
        self._remaining, self.resets_at = 0, max(self.resets_at, until)


class Allowance:
    """The limit on all requests, which no header gives until it has been passed.

    Discord's second may begin at any moment, so a request counts until a second after its answer.
    """

    def __init__(self, per_second: int) -> None:
        self.per_second = per_second
        self.in_flight = 0
        self.refused_until = 0.0
        self._expiries: deque[float] = deque()

    def has_room(self, share: float, now: float) -> bool:
        while self._expiries and self._expiries[0] <= now:
            self._expiries.popleft()
        used = self.in_flight + len(self._expiries)
        return now >= self.refused_until and used < share * self.per_second

    def spend(self, now: float) -> None:
        self._expiries.append(now + 1)

    def changes_at(self, now: float) -> float:
        if now < self.refused_until:
            return self.refused_until
        return self._expiries[0] if self._expiries else math.inf


class Urgency(IntEnum):
    NOW = 0
    EDIT = 1  # of a reply that will change again
    TIDY = 2
    TYPING = 3


# Each is sent only while less than this much of the last second's allowance is used.
_SHARES = {Urgency.NOW: 1.0, Urgency.EDIT: 1.0, Urgency.TIDY: 0.6, Urgency.TYPING: 0.1}


@dataclass(eq=False)
class Ticket:
    route: RateRoute | None
    bucket: Bucket | None
    urgency: Urgency
    granted: asyncio.Future[None]
    taken: bool = False


_in_hand: ContextVar[Ticket | None] = ContextVar("ticket", default=None)


class Scheduler:
    def __init__(self, per_second: int = 50, edit_seconds: float = EDIT_SECONDS) -> None:
        self.answers: Counter[int] = Counter()  # by status
        self._edit_seconds = edit_seconds
        self._allowance = Allowance(per_second)
        self._buckets: dict[RateRoute, Bucket] = {}
        self._waiting: list[Ticket] = []
        self._streams = 0
        self._timer: asyncio.TimerHandle | None = None

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    def edit_interval(self) -> float:
        return max(self._edit_seconds, self._streams / (EDITS_SHARE * self._allowance.per_second))

    def is_quiet(self, route: RateRoute) -> bool:
        """Whether a request that could wait would delay nobody."""
        share = QUIET_SHARE - self._streams / self._allowance.per_second
        return self._allowance.has_room(share, _now()) and self.can_spare(route)

    def can_spare(self, route: RateRoute) -> bool:
        return _fits(self._bucket(route), Urgency.TIDY, _now())

    def window(self, route: RateRoute) -> float:
        """The longest that the route's own limit can make a request wait."""
        return self._bucket(route).window

    @contextmanager
    def streaming(self, route: RateRoute) -> Iterator[None]:
        """Keeps room in the route's bucket for one final text."""
        bucket = self._bucket(route)
        self._streams, bucket.streams = self._streams + 1, bucket.streams + 1
        try:
            yield
        finally:
            self._streams, bucket.streams = self._streams - 1, bucket.streams - 1
            self._grant()

    @asynccontextmanager
    async def turn(self, route: RateRoute | None, urgency: Urgency) -> AsyncIterator[None]:
        """Waits for room, which the block's next request on that route then has at once.

        So what to send can be decided after the wait, and the wait can be cancelled.
        """
        ticket = await self._wait(route, urgency)
        token = _in_hand.set(ticket)
        try:
            yield
        finally:
            _in_hand.reset(token)
            self._drop(ticket)

    async def sending(self, route: RateRoute | None) -> Ticket:
        """Call `answered` with it, whatever happens to the request."""
        ticket = _in_hand.get()
        if ticket and ticket.route != route:
            self._drop(ticket)  # or enough such tickets could leave room for nothing
        if ticket is None or ticket.taken:
            ticket = await self._wait(route, Urgency.NOW)
        ticket.taken = True
        return ticket

    def answered(self, ticket: Ticket, status: int, headers: Mapping[str, str]) -> None:
        """The status is 0 if no answer came."""
        now = _now()
        self.answers[status] += 1
        self._allowance.spend(now)
        if status == 429:
            until = now + (seconds_in(headers, "Retry-After") or 0)
            if "X-RateLimit-Global" in headers:
                self._allowance.refused_until = until
            elif ticket.bucket:
                ticket.bucket.refused(until)
        elif ticket.bucket and 0 < status < 500:
            ticket.bucket.learn(headers, now)
        self._give_back(ticket)

    async def _wait(self, route: RateRoute | None, urgency: Urgency) -> Ticket:
        if len(self._waiting) >= MAX_WAITING:
            raise DeliveryError(TOO_BUSY)
        bucket = self._bucket(route) if route else None
        ticket = Ticket(route, bucket, urgency, asyncio.get_running_loop().create_future())
        bisect.insort(self._waiting, ticket, key=lambda each: each.urgency)
        self._grant()
        try:
            if not ticket.granted.done():
                await asyncio.wait([ticket.granted], timeout=LONGEST_WAIT_SECONDS)
            if not ticket.granted.done():
                raise DeliveryError(TOO_BUSY)
        except BaseException:
            if ticket.granted.done():
                self._give_back(ticket)
            else:
                self._waiting.remove(ticket)
            raise
        return ticket

    def _drop(self, ticket: Ticket) -> None:
        if not ticket.taken:
            ticket.taken = True
            self._give_back(ticket)

    def _give_back(self, ticket: Ticket) -> None:
        self._count(ticket, -1)
        self._grant()

    def _count(self, ticket: Ticket, change: int) -> None:
        self._allowance.in_flight += change
        if ticket.bucket:
            ticket.bucket.in_flight += change

    def _grant(self) -> None:
        now, again = _now(), math.inf
        for ticket in list(self._waiting):
            if not self._allowance.has_room(_SHARES[ticket.urgency], now):
                again = min(again, self._allowance.changes_at(now))
                break
            if (bucket := ticket.bucket) and not _fits(bucket, ticket.urgency, now):
                again = min(again, bucket.resets_at) if bucket.resets_at > now else again
                continue
            self._waiting.remove(ticket)
            self._count(ticket, 1)
            ticket.granted.set_result(None)
        if self._timer:
            self._timer.cancel()
        if again < math.inf:
            self._timer = asyncio.get_running_loop().call_at(again, self._grant)

    def _bucket(self, route: RateRoute) -> Bucket:
        if route not in self._buckets and len(self._buckets) >= BUCKETS_KEPT:
            now, awaited = _now(), {ticket.route for ticket in self._waiting}
            self._buckets = {
                key: each
                for key, each in self._buckets.items()
                if each.in_flight or each.streams or each.resets_at > now or key in awaited
            }
        return self._buckets.setdefault(route, Bucket())


def _fits(bucket: Bucket, urgency: Urgency, now: float) -> bool:
    if urgency is Urgency.NOW or not bucket.window:
        return bucket.room(now) > 0
    if urgency is Urgency.EDIT:
        return bucket.room(now) > min(bucket.streams, bucket.limit // 2)
    # Tidying takes only the first of a window, and leaves the rest to replies, begun or not.
    return bucket.room(now) >= max(1, bucket.limit - (not bucket.streams))


def _now() -> float:
    return asyncio.get_running_loop().time()
