"""Staying connected to Discord, and saying what to mend when that cannot be done."""

import asyncio
import logging

import aiohttp
import discord

from bot.errors import SetupError, Unreachable
from bot.settings import Settings
from cogs.gateway_identifies import spare_identifies
from cogs.outbound.discordpy_hooks_endpoints import use_endpoints

INTENTS = discord.Intents(
    guilds=True,
    guild_messages=True,
    dm_messages=True,
    message_content=True,
    typing=True,
    voice_states=True,
)

PORTAL = "https://discord.com/developers/applications"
AUTHENTICATION_FAILED, INVALID_SHARD, SHARDING_REQUIRED = 4004, 4010, 4011

_GET_A_TOKEN = (
    f"Open {PORTAL}, choose your application, then Bot, then Reset Token. "
    "Give the new token to `greenroom setup` (from a clone: scripts/start setup), "
    "or set DISCORD_TOKEN."
)
_BAD_TOKEN = f"Discord refused the token. {_GET_A_TOKEN}"


async def run_client(client: discord.Client, settings: Settings, stop: asyncio.Event) -> None:
    """Log in and stay connected until `stop` is set. The client is closed however this ends."""
    token = require_token(settings)
    use_endpoints(settings)
    for name in ("discord.client", "discord.shard"):
        logging.getLogger(name).addFilter(_shorten_reconnects)
    async with client:
        connected = asyncio.create_task(_connect(client, token, settings))
        stopped = asyncio.create_task(stop.wait())
        try:
            await asyncio.wait([connected, stopped], return_when=asyncio.FIRST_COMPLETED)
            if connected.done():
                connected.result()
        finally:
            if client.is_ready():
                # Before cancelling, or the socket drops and the bot seems online for a while.
                await client.close()
            connected.cancel()
            stopped.cancel()
            await asyncio.gather(connected, stopped, return_exceptions=True)


def require_token(settings: Settings) -> str:
    if settings.discord_token is None:
        raise SetupError(f"There is no Discord token. {_GET_A_TOKEN}")
    token = settings.discord_token.get_secret_value().strip().removeprefix("Bot ")
    if not (token.isascii() and token.isprintable()):
        raise SetupError(f"DISCORD_TOKEN holds characters that no token has. {_GET_A_TOKEN}")
    return token


async def _connect(client: discord.Client, token: str, settings: Settings) -> None:
    try:
        await client.login(token)
    except discord.LoginFailure:
        raise SetupError(_BAD_TOKEN) from None
    except discord.app_commands.CommandSyncFailure:
        raise  # A fault in our commands, which no operator can mend.
    except discord.HTTPException as error:
        cause = f"Discord answered with HTTP {error.status}."
        raise _unreachable(cause, settings.discord_api_url, "API") from None
    except (aiohttp.ClientError, TimeoutError):
        raise _unreachable("Discord cannot be reached.", settings.discord_api_url, "API") from None
    await spare_identifies(client)
    await _listen(client, settings)


async def _listen(client: discord.Client, settings: Settings) -> None:
    try:
        await client.connect()
    except discord.PrivilegedIntentsRequired:
        raise SetupError(
            "The bot may not read messages, as its Message Content Intent is off. "
            f"Open {PORTAL}/{client.application_id}/bot, switch on Message Content Intent "
            "under Privileged Gateway Intents, save, and start again."
        ) from None
    except discord.ConnectionClosed as error:
        if error.code == AUTHENTICATION_FAILED:
            raise SetupError(_BAD_TOKEN) from None
        if error.code in (INVALID_SHARD, SHARDING_REQUIRED):
            raise SetupError(_wrong_shards(settings)) from None
        cause = f"Discord's gateway closed the connection with code {error.code}."
        raise _unreachable(cause, settings.discord_gateway_url, "GATEWAY") from None
    except AttributeError:
        # When its very first connection fails, discord.py tries to resume a socket it never had.
        if client.ws is not None or isinstance(client, discord.AutoShardedClient):
            raise
        cause = "Discord's gateway cannot be reached."
        raise _unreachable(cause, settings.discord_gateway_url, "GATEWAY") from None


def _wrong_shards(settings: Settings) -> str:
    cause = "The bot is in too many servers for one connection."
    if settings.shard_count:
        cause = (
            f"Discord does not accept GREENROOM_SHARD_COUNT={settings.shard_count} for this bot."
        )
    return (
        f"{cause} Set GREENROOM_SHARD_COUNT to about one for each 1,000 servers, and start again. "
        "One process can run them all: see docs/operators/scaling.md."
    )


def _unreachable(cause: str, override: str | None, service: str) -> Unreachable:
    if override:
        return Unreachable(f"{cause} Check GREENROOM_DISCORD_{service}_URL, and what it points at.")
    return Unreachable(
        f"{cause} Check this machine's connection and https://discordstatus.com, then start again."
    )


def _shorten_reconnects(record: logging.LogRecord) -> bool:
    """A dropped connection is routine, and needs one line rather than a traceback."""
    if str(record.msg).startswith(("Attempting a reconnect", "Failed to connect for shard")):
        record.exc_info = None
    return True
