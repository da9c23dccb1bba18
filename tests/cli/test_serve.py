import asyncio
import sqlite3
from contextlib import closing

import pytest

from tests.cli.process import run, start
from tests.sim.discord import DiscordSim
from tests.sim.model import Reply


@pytest.fixture
async def discord():
    async with DiscordSim() as sim:
        yield sim


@pytest.fixture
def where(data_dir, model, discord, tmp_path):
    return {"cwd": tmp_path, "env": model.env | discord.env | {"GREENROOM_DATA_DIR": str(data_dir)}}


@pytest.fixture
async def serve(where):
    started = []

    async def serve():
        started.append(bot := await start("serve", **where))
        assert b"Invite" in await bot.stdout.readline(), await bot.stderr.read()
        assert b"oauth2/authorize" in await bot.stdout.readline()
        return bot

    yield serve
    for bot in started:
        if bot.returncode is None:
            bot.kill()
        await bot.wait()


async def test_serve_survives_a_kill_refuses_a_twin_and_stops_on_sigterm(
    discord, model, where, serve
):
    guild = discord.add_guild("Tavern")
    channel, alice = guild.add_channel("general"), guild.add_member("alice")
    bot = await serve()
    code, _, err = await run("serve", **where)
    assert code == 1 and "already running" in err
    assert (await run("play", **where))[0] == 0

    await alice.command(channel, "play", character="Maud")
    (thread,) = channel.threads
    await discord.until(lambda: len(thread.messages) == 2)
    model.say(Reply("Half of a thought here", hold=asyncio.Event(), hold_after=3), "Whole.")
    await alice.say(thread, "PRIVATE WORDS")
    await discord.until(lambda: "Half" in thread.messages[-1].content)
    await recorded(where["env"]["GREENROOM_DATA_DIR"], discord, thread.messages[-1].id)
    bot.kill()
    await bot.wait()

    bot = await serve()
    await discord.until(lambda: thread.messages[-1].content == "Whole.")
    assert "Half" not in thread.transcript() and "PRIVATE WORDS" in model.replies[-1].text
    bot.terminate()
    _, log = await bot.communicate()
    assert bot.returncode == 0 and discord.command_syncs == 1
    assert not any(text.encode() in log for text in ("PRIVATE", "Traceback", discord.token))


async def recorded(data_dir, discord, message_id):
    with closing(sqlite3.connect(f"{data_dir}/greenroom.db")) as db:
        sql = "SELECT 1 FROM posts WHERE message_id = ?"
        await discord.until(lambda: db.execute(sql, [message_id]).fetchall())


async def test_a_bad_token_and_a_missing_intent_are_named(discord, where):
    discord.message_content_intent = False
    code, _, err = await run("serve", **where)
    assert code == 1 and "Message Content Intent" in err
    where["env"]["DISCORD_TOKEN"] = "wrong"
    code, _, err = await run("serve", **where)
    assert code == 1 and "Reset Token" in err


async def test_a_missing_token_is_named_before_any_model_is_loaded(tmp_path):
    env = {"GREENROOM_DATA_DIR": str(tmp_path), "GREENROOM_LOCAL_MODEL": f"{tmp_path}/absent.gguf"}
    code, _, err = await run("serve", cwd=tmp_path, env=env)
    assert code == 1 and "no Discord token" in err and "model" not in err
