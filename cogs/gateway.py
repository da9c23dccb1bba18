"""Connecting to Discord within its limits, registering commands, and what to mend if it fails."""

import asyncio
import hashlib
import json
import logging
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Any

import aiohttp
import discord
from discord import app_commands

from bot.errors import SetupError, StorageError, Unreachable
from bot.settings import Settings
from bot.store.db.interface import Database, take_turns
from bot.tasks import Tasks
from cogs.outbound.discordpy_hooks import use_endpoints

log = logging.getLogger(__name__)

SPENT_FREELY = 0.5  # the share of the day's allowance that is spent without waiting
RESERVE = 0.1  # for sessions that a running bot has to begin again
IDENTIFY_SECONDS = 5

INTENTS = discord.Intents(
    guilds=True,
    guild_messages=True,
    dm_messages=True,
    message_content=True,
    reactions=True,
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
    async with client, Tasks() as tasks:
        connected = tasks.start("connection", _log_in_and_connect(client, token, settings))
        stopped = tasks.start("stop", stop.wait())
        try:
            await asyncio.wait([connected, stopped], return_when=asyncio.FIRST_COMPLETED)
            if connected.done():
                connected.result()
        finally:
            if client.is_ready():
                # Before cancelling, or the socket drops and the bot seems online for a while.
                await client.close()


async def finish_events(seconds: float) -> None:
    """Lets messages that have already arrived be stored, before the database closes."""
    events = [task for task in asyncio.all_tasks() if task.get_name().startswith("discord.py: on_")]
    if events:
        _, slow = await asyncio.wait(events, timeout=seconds)
        for task in slow:
            task.cancel()


def connection_trouble(client: discord.Client) -> str | None:
    # Not is_ready(), which stays true for as long as discord.py tries to reconnect.
    if isinstance(client, discord.AutoShardedClient):
        down = [str(number) for number, shard in client.shards.items() if shard.is_closed()]
        return f"not connected to Discord: shard {', '.join(down)}" if down else None
    return None if client.ws and client.ws.open else "not connected to Discord"


def require_token(settings: Settings) -> str:
    if settings.discord_token is None:
        raise SetupError(f"There is no Discord token. {_GET_A_TOKEN}")
    token = settings.discord_token.get_secret_value().strip().removeprefix("Bot ")
    if not (token.isascii() and token.isprintable()):
        raise SetupError(f"DISCORD_TOKEN holds characters that no token has. {_GET_A_TOKEN}")
    return token


async def _log_in_and_connect(client: discord.Client, token: str, settings: Settings) -> None:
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
    await _stay_connected(client, settings)


async def _stay_connected(client: discord.Client, settings: Settings) -> None:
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


# Discord resets the token of a bot that begins more than 1,000 sessions in a day.


def seconds_to_wait(total: int, remaining: int, reset_after: float, needed: int) -> float:
    """Spreads what is left over the time until it is renewed."""
    if remaining - needed >= total * (1 - SPENT_FREELY):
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


class IdentifyQueue:
    """Discord lets a bot open one session in five seconds, however many processes it has."""

    def __init__(self) -> None:
        self._here = asyncio.Lock()
        self._turns = Tasks()

    async def wait(self, db: Database) -> None:
        """Returns when it is this shard's turn, which then lasts for five seconds."""
        begun = asyncio.Event()
        turn = self._turns.spawn("identifying", self._take(db, begun))
        try:
            await begun.wait()
        except asyncio.CancelledError:
            turn.cancel()
            raise

    async def close(self) -> None:
        await self._turns.close()

    async def _take(self, db: Database, begun: asyncio.Event) -> None:
        async with self._here, AsyncExitStack() as stack:
            with suppress(StorageError):  # out of turn, Discord only has it try again
                await stack.enter_async_context(take_turns(db, "identify"))
            begun.set()
            await asyncio.sleep(IDENTIFY_SECONDS)


async def sync_if_changed(tree: app_commands.CommandTree[Any], stamp_file: Path) -> bool:
    """Discord caps how often commands may be sent. Returns whether they were. Log in first."""
    stamp = _stamp(tree)
    if await asyncio.to_thread(_read_stamp, stamp_file) == stamp:
        return False
    await tree.sync()
    await asyncio.to_thread(_write_stamp, stamp_file, stamp)
    return True


def _stamp(tree: app_commands.CommandTree[Any]) -> bytes:
    commands = sorted(
        json.dumps(item.to_dict(tree), sort_keys=True) for item in tree.get_commands()
    )
    payload = json.dumps([tree.client.application_id, commands])
    return hashlib.sha256(payload.encode()).hexdigest().encode()


def _read_stamp(stamp_file: Path) -> bytes | None:
    try:
        return stamp_file.read_bytes()
    except OSError:
        return None


def _write_stamp(stamp_file: Path, stamp: bytes) -> None:
    try:
        stamp_file.parent.mkdir(parents=True, exist_ok=True)
        stamp_file.write_bytes(stamp)
    except OSError as error:
        log.warning("Commands will be sent again at the next start: %s", error)
