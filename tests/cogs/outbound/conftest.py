import asyncio
from contextlib import asynccontextmanager

import discord
import pytest

from bot.settings import Settings
from cogs.gateway import INTENTS, run_client
from cogs.outbound.discordpy_hooks import pacing_trace, use_endpoints
from cogs.outbound.rate_limits import Scheduler
from cogs.outbound.sender import MessageSender
from tests.sim.discord import DiscordSim


@pytest.fixture
async def sim():
    async with DiscordSim() as sim:
        yield sim


@pytest.fixture
def settings(sim):
    yield Settings(
        discord_token=sim.token,
        discord_api_url=sim.api_url,
        discord_gateway_url=sim.gateway_url,
        discord_cdn_url=sim.cdn_url,
    )
    use_endpoints(Settings.model_construct())


@pytest.fixture
def guild(sim):
    return sim.add_guild("Tavern")


@pytest.fixture
def channel(guild):
    return guild.add_channel("general")


@pytest.fixture
def ann(guild):
    return guild.add_member("ann")


@pytest.fixture
def bob(guild):
    return guild.add_member("bob")


@pytest.fixture
def scheduler():
    return Scheduler(per_second=100_000, edit_seconds=0.01)


@pytest.fixture
def connect(sim, settings, scheduler, channel, ann, bob):
    @asynccontextmanager
    async def connect():
        client = discord.Client(
            intents=INTENTS, guild_ready_timeout=0.05, http_trace=pacing_trace(scheduler)
        )
        stop = asyncio.Event()
        running = asyncio.create_task(run_client(client, settings, stop))
        try:
            await sim.until(lambda: running.done() or (client.is_ready() and client.guilds))
            yield client
        finally:
            stop.set()
            await running

    return connect


@pytest.fixture
async def client(connect):
    async with connect() as client:
        yield client


@pytest.fixture
def sender(client, scheduler):
    return MessageSender(client, scheduler)


@pytest.fixture
async def thread(sim, client, channel, ann):
    thread = await ann.create_thread(channel, "A story")
    await sim.until(lambda: client.get_channel(thread.id))
    return thread


@pytest.fixture
def deny(sim, client, channel):
    """Take permissions from the bot, and wait until it has heard."""

    async def deny(*names):
        def heard():
            cached = client.get_channel(channel.id)
            return not any(getattr(cached.permissions_for(cached.guild.me), n) for n in names)

        await channel.deny_bot(*names)
        await sim.until(heard)

    return deny
