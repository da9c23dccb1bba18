"""Reaching into discord.py's internals, chiefly to put its requests through the scheduler.

Only this file, gateway.py and calls/session.py may use them.
"""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from types import SimpleNamespace
from typing import Any, cast

import aiohttp
import discord
import yarl
from discord.asset import Asset
from discord.gateway import DiscordWebSocket
from discord.http import Route
from discord.utils import DEFAULT_FILE_SIZE_LIMIT_BYTES
from discord.webhook.async_ import AsyncWebhookAdapter, async_context

from bot.settings import Settings
from cogs.outbound.rate_limits import (
    RateRoute,
    Scheduler,
    Ticket,
    route_of,
    seconds_in,
    webhook_route,
)

REQUEST_TIMEOUT = aiohttp.ClientTimeout(total=20)
TOO_MANY_OLD_EDITS = 30046
OLD_EDIT_WAIT_SECONDS = 5
DM_UPLOAD_LIMIT = DEFAULT_FILE_SIZE_LIMIT_BYTES

_API = Route.BASE
_GATEWAY = str(DiscordWebSocket.DEFAULT_GATEWAY)
_CDN = Asset.BASE


def use_endpoints(settings: Settings) -> None:
    """For a proxy or a simulator. discord.py keeps its addresses for the whole process."""
    Route.BASE = settings.discord_api_url or _API
    DiscordWebSocket.DEFAULT_GATEWAY = yarl.URL(settings.discord_gateway_url or _GATEWAY)
    Asset.BASE = settings.discord_cdn_url or _CDN


def hush_voice_warnings() -> None:
    """The voice commands say what is missing, and only to those who want it."""
    discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False


async def is_thread_member(client: discord.Client, thread_id: int, user_id: int) -> bool:
    """`Thread.fetch_member` needs the thread, which may not have been fetched yet."""
    try:
        await client.http.get_thread_member(thread_id, user_id)
    except discord.NotFound:
        return False
    return True


class InDoubt(Exception):
    """A post failed in a way that does not tell whether its message was made."""


def pacing_trace(scheduler: Scheduler) -> aiohttp.TraceConfig:
    """For the client's own requests. Answers to interactions carry no token, and have no limit."""

    async def start(_: Any, trace: SimpleNamespace, sent: aiohttp.TraceRequestStartParams) -> None:
        trace.ticket = None
        if "Authorization" in sent.headers:
            trace.ticket = await scheduler.sending(route_of(sent.method, sent.url.path))

    async def end(_: Any, trace: SimpleNamespace, ended: Any) -> None:
        ticket, trace.ticket = trace.ticket, None
        if ticket and (response := getattr(ended, "response", None)) is not None:
            await _learn(scheduler, ticket, response)
        elif ticket:
            scheduler.answered(ticket, 0, {})

    config = aiohttp.TraceConfig()
    config.on_request_start.append(start)
    config.on_request_end.append(end)
    config.on_request_exception.append(end)
    return config


async def _learn(scheduler: Scheduler, ticket: Ticket, response: aiohttp.ClientResponse) -> bool:
    """Tells the scheduler of an answer, and returns whether it was a limit on the route.

    The cap on editing hour-old messages also comes as a 429, but holds up no other request.
    discord.py would wait it out however long that took, so a long one is raised instead.
    """
    refusal: dict[str, Any] = {}
    try:
        if response.status == 429:
            with suppress(aiohttp.ClientError, ValueError):
                refusal = await response.json()
    finally:
        old_edit = refusal.get("code") == TOO_MANY_OLD_EDITS
        scheduler.answered(ticket, response.status, {} if old_edit else response.headers)
    if old_edit and refusal.get("retry_after", 0) > OLD_EDIT_WAIT_SECONDS:
        raise discord.HTTPException(response, refusal)
    return response.status == 429 and not old_edit and "X-RateLimit-Global" not in response.headers


def pace_webhook(
    webhook: discord.Webhook, scheduler: Scheduler, on_hidden_limit: Callable[[], None]
) -> discord.Webhook:
    paced = _WebhookSession(webhook.session, scheduler, webhook_route(webhook.id), on_hidden_limit)
    webhook.session = cast(aiohttp.ClientSession, paced)
    return webhook


@contextmanager
def webhook_request() -> Iterator[None]:
    """Spares a request discord.py's lock, behind which a webhook's threads would all queue."""
    token = async_context.set(AsyncWebhookAdapter())  # type: ignore[no-untyped-call]
    try:
        yield
    finally:
        async_context.reset(token)


class _WebhookSession:
    """It also stops discord.py from resending a failed POST.

    Webhook posts have no nonce, so sending again after a 5xx can show a message twice.
    """

    def __init__(
        self,
        session: aiohttp.ClientSession,
        scheduler: Scheduler,
        route: RateRoute,
        on_hidden_limit: Callable[[], None],
    ) -> None:
        self._session = session
        self._scheduler = scheduler
        self._route = route
        self._on_hidden_limit = on_hidden_limit

    @asynccontextmanager
    async def request(self, method: str, url: str, **options: Any) -> AsyncIterator["_Answer"]:
        try:
            async with await self._send(method, url, options) as response:
                if method == "POST" and response.status >= 500:
                    raise InDoubt
                yield _Answer(response)
        except (aiohttp.ClientError, OSError):
            if method == "POST":
                raise InDoubt from None
            raise

    async def _send(self, method: str, url: str, options: Any) -> aiohttp.ClientResponse:
        ticket = await self._scheduler.sending(self._route)
        try:
            response = await self._session.request(method, url, timeout=REQUEST_TIMEOUT, **options)
        except BaseException:
            self._scheduler.answered(ticket, 0, {})
            raise
        if await _learn(self._scheduler, ticket, response):
            wait = seconds_in(response.headers, "Retry-After") or 0
            if wait > self._scheduler.window(self._route) + 1:  # the header is rounded up
                self._on_hidden_limit()
        return response


class _Answer:
    """discord.py would hold back the answer that empties a bucket until the bucket refills."""

    def __init__(self, response: aiohttp.ClientResponse) -> None:
        self._response = response
        self.headers = response.headers.copy()
        self.headers.popall("X-RateLimit-Remaining", None)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._response, name)
