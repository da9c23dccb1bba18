import time

import pytest

from bot.app import open_engine
from bot.domain.base import DAY
from bot.domain.realms import Actor, server_realm
from bot.errors import SetupError
from bot.store import credits, privacy
from cogs import gateway
from tests.cogs.server import Server, said
from tests.shards.processes import eventually
from tests.sim.discord import DiscordSim


@pytest.fixture
async def server(model, settings, monkeypatch):
    """It has yet to start, and each of two shards has one server."""
    monkeypatch.setattr(gateway, "IDENTIFY_SECONDS", 0)
    async with DiscordSim() as discord:
        server = Server(discord, model, settings)
        server.other_shard = 1 - (server.guild.id >> 22) % 2
        server.other = discord.add_guild("Other", shard=(server.other_shard, 2))
        server.other.add_member(server.alice)
        yield server


def change(server, **settings):
    server.settings = server.settings.model_copy(update=settings)


async def test_when_discord_demands_shards_one_process_runs_them_all(server):
    channel, gateway = server.other.add_channel("general"), server.discord.gateway
    gateway.servers_a_shard = 1
    with pytest.raises(SetupError, match=r"too many servers.*Set GREENROOM_SHARD_COUNT"):
        await server.start()
    change(server, shard_count=1)
    with pytest.raises(SetupError, match="does not accept GREENROOM_SHARD_COUNT=1"):
        await server.start()
    change(server, shard_count=2)
    await server.start()
    for thread in (await server.play(), await server.play(channel=channel)):
        await server.exchange(thread, "Hello.", "Welcome.")
        assert said(thread) == ["Welcome."]

    # A new session for one shard calls the roll again, which undoes this departure.
    async def departed():
        async with server.engine.db.read() as tx:
            return await privacy.departed(tx, time.time())

    await server.engine.privacy.retention.removed_from(server_realm(server.guild.id))
    await server.client.shards[0].reconnect()

    async def roll_called():
        return not await departed()

    await eventually(roll_called)
    await server.stop()


async def test_a_starting_process_leaves_other_shards_realms_alone(server):
    change(server, daily_credits=5, retention_days=1)
    await server.start()
    await server.play()
    await server.stop()
    alice = Actor(server_realm(server.guild.id), server.alice.id, "Alice")

    async def after_a_start(shard):
        change(server, shard_count=2, shard_ids=(shard,))
        async with open_engine(server.settings, lambda db: server.engine.surface) as engine:
            await engine.privacy.retention.roll_call(set())
            balance = (await engine.budgets.credits.ledger(alice)).balance
            async with engine.db.write() as tx:
                await credits.change(tx, alice.realm, alice.user_id, -2, "picture", shard + 1)
            await engine.privacy.retention.sweep(time.time() + 99 * DAY)
            async with engine.db.read() as tx:
                return balance, len(await privacy.stories_in(tx, alice.realm, 9))

    assert await after_a_start(server.other_shard) == (5, 1)
    async with open_engine(server.settings, lambda db: server.engine.surface) as engine:
        assert (await engine.budgets.credits.ledger(alice)).balance == 3
    assert await after_a_start(1 - server.other_shard) == (5, 0)
