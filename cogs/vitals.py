"""What monitoring reads from the Discord client."""

import discord

from bot.monitoring.health import Vitals
from cogs.client import Greenroom


def vitals_of(client: Greenroom) -> Vitals:
    return Vitals(
        client.engine,
        lambda: _gateway_trouble(client),
        lambda: dict(client.scheduler.answers),
        lambda: client.scheduler.waiting,
    )


def _gateway_trouble(client: discord.Client) -> str | None:
    # Not is_ready(), which stays true for as long as discord.py tries to reconnect.
    if isinstance(client, discord.AutoShardedClient):
        down = [str(number) for number, shard in client.shards.items() if shard.is_closed()]
        return f"not connected to Discord: shard {', '.join(down)}" if down else None
    return None if client.ws and client.ws.open else "not connected to Discord"
