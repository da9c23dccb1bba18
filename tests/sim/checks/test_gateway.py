import asyncio
import sys

import discord
import pytest

from tests.sim.checks.tiny_bot import TinyBot, running


async def test_a_bad_token_is_refused(sim):
    async with TinyBot() as bot:
        with pytest.raises(discord.LoginFailure):
            await bot.login("wrong")
        bot.http.token = "wrong"
        with pytest.raises(discord.ConnectionClosed, match="4004"):
            await bot.connect()


async def test_message_content_needs_its_intent(sim, channel, ann):
    sim.message_content_intent = False
    with pytest.raises(discord.PrivilegedIntentsRequired):
        async with running(sim):
            pass
    async with running(sim, message_content=False) as bot:
        assert not bot.application.flags.gateway_message_content_limited
        await ann.say(channel, "public")
        await ann.say(ann.dm, "direct")
        await sim.until(lambda: bot.heard == ["", "direct"])


async def test_the_bot_hears_people(sim, bot, channel, ann):
    message = await ann.say(channel, "hi")
    await sim.redeliver(message)
    await ann.edit(message, "ho")
    await ann.delete(message)
    await sim.until(lambda: bot.heard == ["hi", "hi", "edited: ho", message.id])
    assert (message.versions, channel.messages) == (["hi", "ho"], [])


async def test_a_resume_replays_what_was_missed(sim, bot, channel, ann):
    await sim.disconnect()
    await ann.say(channel, "missed")
    await sim.until(lambda: bot.heard == ["missed"])
    assert (sim.gateway.identifies, sim.gateway.resumes) == (1, 1)


async def test_a_new_bot_finds_active_threads_and_can_fetch_archived_ones(sim, channel, ann):
    async with running(sim):
        active, old = [await ann.create_thread(channel, name) for name in ("active", "old")]
        await old.archive()
    async with running(sim) as bot:
        assert bot.get_channel(active.id).name == "active"
        assert bot.get_channel(old.id) is None
        assert (await bot.fetch_channel(old.id)).archived
    assert sim.command_syncs == 2


ECHO = """
import os, discord, yarl
discord.http.Route.BASE = os.environ["GREENROOM_DISCORD_API_URL"]
gateway = yarl.URL(os.environ["GREENROOM_DISCORD_GATEWAY_URL"])
discord.gateway.DiscordWebSocket.DEFAULT_GATEWAY = gateway
class Echo(discord.AutoShardedClient):
    async def on_message(self, message):
        if not message.author.bot:
            await message.reply(message.content.upper())
Echo(intents=discord.Intents.default()).run(os.environ["DISCORD_TOKEN"], log_handler=None)
"""


async def test_a_bot_in_another_process(sim, ann):
    process = await asyncio.create_subprocess_exec(sys.executable, "-c", ECHO, env=sim.env)
    try:
        await sim.connected()
        await ann.say(ann.dm, "hi")
        await sim.until(lambda: len(ann.dm.messages) == 2)
    finally:
        process.kill()
        await process.wait()
    assert ann.dm.transcript() == "ann: hi\n\nGreenroom: HI"
    await sim.until(lambda: not sim.gateway.live)
