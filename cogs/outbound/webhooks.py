"""Finding, making and sharing out the bot's webhooks in each channel."""

import asyncio
import logging
import time
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

import discord

from cogs.outbound.channels import DiscordPlace, Home
from cogs.outbound.discordpy_hooks import pace_webhook
from cogs.outbound.rate_limits import Scheduler
from cogs.outbound.refusals import CAUSES, Code

log = logging.getLogger(__name__)

WEBHOOK_NAME = "Greenroom"
CHECK_WEBHOOK_NAME = "Greenroom check"  # `doctor` deletes it again, so no story may use it
ALLOW_WEBHOOKS = "A server admin can allow Manage Webhooks."
POOL = 3  # of the fifteen that a channel may have
CHANNELS_REMEMBERED = 10_000
SECONDS_AFTER_REFUSAL = 60
STRAINED_SECONDS = 300

_FULL = (Code.CHANNEL_FULL_OF_WEBHOOKS, Code.SERVER_FULL_OF_WEBHOOKS)


@dataclass
class _ChannelWebhooks:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    ours: list[discord.Webhook] | None = None
    refused_until: float = 0.0
    remedy: str = ALLOW_WEBHOOKS  # for the last refusal
    strained_until: float = 0.0
    replies: list[int] = field(default_factory=lambda: [0] * POOL)  # under way, by lane

    def strain(self) -> None:
        self.strained_until = time.monotonic() + STRAINED_SECONDS


class Webhooks:
    """Tokens stay in memory only: Discord lists them again after a restart."""

    def __init__(self, client: discord.Client, scheduler: Scheduler, name: str) -> None:
        self._client = client
        self._name = name
        self._scheduler = scheduler
        self._channels: OrderedDict[int, _ChannelWebhooks] = OrderedDict()

    @contextmanager
    def lane(self, place: DiscordPlace) -> Iterator[int]:
        """The least busy place in the pool. Only replies that overlap make the pool grow."""
        replies = self._known((place.home or place.channel).id).replies
        lane = replies.index(min(replies))
        replies[lane] += 1
        try:
            yield lane
        finally:
            replies[lane] -= 1

    def strained(self, place: DiscordPlace) -> bool:
        """Whether the channel has lately met a limit that no header announced."""
        known = self._channels.get(place.home.id) if place.home else None
        return known is not None and time.monotonic() < known.strained_until

    async def for_posting(self, place: DiscordPlace, lane: int = 0) -> discord.Webhook | None:
        """Our webhook for this place, made if need be. None where we cannot have one."""
        if not place.permissions.manage_webhooks:
            return None
        ours = await self._ours(place, wanted=lane + 1)
        return ours[lane % len(ours)] if ours else None

    async def by_id(self, place: DiscordPlace, webhook_id: int) -> discord.Webhook | None:
        ours = await self._ours(place, wanted=0)
        return next((webhook for webhook in ours if webhook.id == webhook_id), None)

    def remedy(self, place: DiscordPlace) -> str:
        """For a place where `for_posting` gave None."""
        return self._known((place.home or place.channel).id).remedy

    def forget(self, place: DiscordPlace, webhook: discord.Webhook) -> None:
        known = self._channels.get(place.home.id) if place.home else None
        if known and known.ours and webhook in known.ours:
            known.ours, known.refused_until = None, 0.0

    async def _ours(self, place: DiscordPlace, *, wanted: int) -> list[discord.Webhook]:
        home = place.home
        if home is None:
            return []
        known = self._known(home.id)
        if known.ours is None or len(known.ours) < wanted:
            async with known.lock:
                if place.permissions.manage_webhooks and time.monotonic() >= known.refused_until:
                    await self._load(home, known, wanted)
        return known.ours or []

    async def _load(self, home: Home, known: _ChannelWebhooks, wanted: int) -> None:
        paced = partial(pace_webhook, scheduler=self._scheduler, on_hidden_limit=known.strain)
        try:
            if (ours := known.ours) is None:
                listed = sorted(filter(self._is_ours, await home.webhooks()), key=lambda w: w.id)
                ours = known.ours = [paced(webhook) for webhook in listed]
            while len(ours) < wanted:
                made = await home.create_webhook(name=self._name, reason="Characters' voices")
                ours.append(paced(made))
        except discord.HTTPException as error:
            if known.ours:
                known.refused_until = time.monotonic() + SECONDS_AFTER_REFUSAL
                return  # those that it has will do
            if error.code in _FULL:
                known.remedy = (
                    "The channel has no room for a webhook; a server admin can delete one."
                )
            elif error.code == Code.TWO_FACTOR_REQUIRED:
                known.remedy = CAUSES[error.code]
            elif isinstance(error, discord.Forbidden):
                known.remedy = ALLOW_WEBHOOKS
            else:
                raise
            known.refused_until = time.monotonic() + SECONDS_AFTER_REFUSAL
            log.warning("Characters speak through embeds in channel %d. %s", home.id, known.remedy)

    def _is_ours(self, webhook: discord.Webhook) -> bool:
        if webhook.name == CHECK_WEBHOOK_NAME != self._name:
            return False
        # Only a webhook that this application made may carry buttons.
        return bool(webhook.token and webhook.user and webhook.user == self._client.user)

    def _known(self, channel_id: int) -> _ChannelWebhooks:
        known = self._channels.get(channel_id) or self._channels.setdefault(
            channel_id, _ChannelWebhooks()
        )
        self._channels.move_to_end(channel_id)
        if len(self._channels) > CHANNELS_REMEMBERED:
            self._channels.popitem(last=False)
        return known
