"""Finding, making and remembering the bot's one webhook in each channel."""

import asyncio
import logging
import time
from collections import OrderedDict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any, cast

import aiohttp
import discord

from cogs.support.delivery.failures import Code
from cogs.support.delivery.places import Home, Place

log = logging.getLogger(__name__)

WEBHOOK_NAME = "Greenroom"
CHANNELS_REMEMBERED = 10_000
SECONDS_AFTER_REFUSAL = 60
REQUEST_TIMEOUT = aiohttp.ClientTimeout(total=20)

_FULL = (Code.CHANNEL_FULL_OF_WEBHOOKS, Code.SERVER_FULL_OF_WEBHOOKS)


class InDoubt(Exception):
    """A post failed in a way that does not tell whether its message was made."""


class _PostOnce:
    """A webhook's HTTP session, which stops discord.py from resending a failed POST.

    Webhook posts have no nonce, so sending again after a 5xx can show a message twice.
    """

    def __init__(self, session: aiohttp.ClientSession) -> None:
        self._session = session

    @asynccontextmanager
    async def request(
        self, method: str, url: str, **options: Any
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        try:
            async with self._session.request(
                method, url, timeout=REQUEST_TIMEOUT, **options
            ) as response:
                if method == "POST" and response.status >= 500:
                    raise InDoubt
                yield response
        except (aiohttp.ClientError, OSError):
            if method == "POST":
                raise InDoubt from None
            raise


@dataclass
class _Known:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    ours: list[discord.Webhook] | None = None
    refused_until: float = 0.0


class Webhooks:
    """Tokens stay in memory only: Discord lists them again after a restart."""

    def __init__(self, client: discord.Client) -> None:
        self._client = client
        self._channels: OrderedDict[int, _Known] = OrderedDict()

    async def for_posting(self, place: Place) -> discord.Webhook | None:
        """Our webhook for this place, made if need be. None where we cannot have one."""
        if not place.permissions.manage_webhooks:
            return None
        return next(iter(await self._ours(place, create=True)), None)

    async def by_id(self, place: Place, webhook_id: int) -> discord.Webhook | None:
        ours = await self._ours(place, create=False)
        return next((webhook for webhook in ours if webhook.id == webhook_id), None)

    def forget(self, place: Place, webhook: discord.Webhook) -> None:
        known = self._channels.get(place.home.id) if place.home else None
        if known and known.ours and webhook in known.ours:
            known.ours = None

    async def _ours(self, place: Place, *, create: bool) -> list[discord.Webhook]:
        home = place.home
        if home is None:
            return []
        known = self._known(home.id)
        async with known.lock:
            if place.permissions.manage_webhooks and time.monotonic() >= known.refused_until:
                await self._load(home, known, create=create)
            return known.ours or []

    async def _load(self, home: Home, known: _Known, *, create: bool) -> None:
        try:
            if known.ours is None:
                listed = await home.webhooks()
                known.ours = [_posting_once(hook) for hook in listed if self._is_ours(hook)]
            if create and not known.ours:
                made = await home.create_webhook(name=WEBHOOK_NAME, reason="Characters' voices")
                known.ours = [_posting_once(made)]
        except discord.HTTPException as error:
            if error.code in _FULL:
                remedy = "It has no room for a webhook; a server admin can delete one"
            elif isinstance(error, discord.Forbidden):
                remedy = "A server admin can allow Manage Webhooks"
            else:
                raise
            known.refused_until = time.monotonic() + SECONDS_AFTER_REFUSAL
            log.warning("Characters speak through embeds in channel %d. %s.", home.id, remedy)

    def _is_ours(self, webhook: discord.Webhook) -> bool:
        # Only a webhook that this application made may carry buttons.
        return bool(webhook.token and webhook.user and webhook.user == self._client.user)

    def _known(self, channel_id: int) -> _Known:
        known = self._channels.setdefault(channel_id, _Known())
        self._channels.move_to_end(channel_id)
        if len(self._channels) > CHANNELS_REMEMBERED:
            self._channels.popitem(last=False)
        return known


def _posting_once(webhook: discord.Webhook) -> discord.Webhook:
    webhook.session = cast(aiohttp.ClientSession, _PostOnce(webhook.session))
    return webhook
