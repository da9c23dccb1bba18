"""Discord resets the token of a bot that begins more than 1,000 sessions in a day."""

import asyncio
import logging

import discord

log = logging.getLogger(__name__)

FREELY = 0.5  # the share of the day's allowance that is spent without waiting
RESERVE = 0.1  # for sessions that a running bot has to begin again


def seconds_to_wait(total: int, remaining: int, reset_after: float, needed: int) -> float:
    """Spreads what is left over the time until it is renewed."""
    if remaining - needed >= total * (1 - FREELY):
        return 0
    starts = (remaining - total * RESERVE) // needed
    return reset_after / max(starts + 1, 1)


async def spare_identifies(client: discord.Client) -> None:
    """Before connecting. Discord keeps the count, so this holds however the bot is restarted."""
    try:
        _, _, limit = await client.http.get_bot_gateway()
    except discord.GatewayNotFound:
        return
    needed = len(getattr(client, "shard_ids", None) or ()) or 1
    total, remaining = limit["total"], limit["remaining"]
    if wait := seconds_to_wait(total, remaining, limit["reset_after"] / 1000, needed):
        log.warning(
            "The bot has connected so often that only %d of Discord's %d sessions a day are left, "
            "so it waits %.0f s. Look earlier in the log for what keeps stopping it.",
            *(remaining, total, wait),
        )
        await asyncio.sleep(wait)
