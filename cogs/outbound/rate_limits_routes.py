"""What Discord counts requests by."""

import re
from typing import NamedTuple

_MESSAGES = re.compile(r"/channels/(\d+)/messages(?:/\d+)?$")


class Route(NamedTuple):
    kind: str  # "webhook", or the method of a request about a channel's messages
    id: int


def webhook_route(webhook_id: int) -> Route:
    return Route("webhook", webhook_id)


def channel_route(method: str, channel_id: int) -> Route:
    return Route(method, channel_id)


def edit_route(channel_id: int, webhook_id: int | None) -> Route:
    return webhook_route(webhook_id) if webhook_id else channel_route("PATCH", channel_id)


def route_of(method: str, path: str) -> Route | None:
    """discord.py keeps to the buckets of the bot's other requests, where order matters less."""
    found = _MESSAGES.search(path)
    return channel_route(method, int(found[1])) if found else None
