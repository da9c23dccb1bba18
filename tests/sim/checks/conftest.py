import discord
import pytest
import yarl
from discord.gateway import DiscordWebSocket
from discord.http import Route

from tests.sim.checks.tiny_bot import running
from tests.sim.discord import DiscordSim


@pytest.fixture
async def sim(monkeypatch):
    async with DiscordSim() as sim:
        monkeypatch.setattr(Route, "BASE", sim.api_url)
        monkeypatch.setattr(DiscordWebSocket, "DEFAULT_GATEWAY", yarl.URL(sim.gateway_url))
        monkeypatch.setattr(discord.Asset, "BASE", sim.cdn_url)
        yield sim


@pytest.fixture
def guild(sim):
    return sim.add_guild("Tavern")


@pytest.fixture
def channel(guild):
    return guild.add_channel("general")


@pytest.fixture
def ann(guild):
    return guild.add_member("ann", nick="Annie")


@pytest.fixture
async def bot(sim, channel):
    async with running(sim) as bot:
        yield bot


@pytest.fixture
def general(bot, channel):
    """The channel as the bot knows it."""
    return bot.get_channel(channel.id)
