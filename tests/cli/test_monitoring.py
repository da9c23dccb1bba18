import asyncio
import json
import logging
import re
import socket
import subprocess
import sys
from http.client import HTTPConnection

import pytest
from prometheus_client.parser import text_string_to_metric_families

from bot.monitoring import health as health_module
from bot.monitoring.server import monitoring
from cogs.client import vitals_of
from tests.cli.process import run, start
from tests.cli.test_serve import discord as discord
from tests.cli.test_serve import where as where
from tests.cogs.conftest import server as server
from tests.sim.model import Reply

MARK = "Zqxmarked"


def fetch(port, path):
    connection = HTTPConnection("127.0.0.1", port, timeout=60)
    connection.request("GET", path)
    with connection.getresponse() as answer:
        return answer.status, answer.read().decode()


async def get(port, path="/healthz"):
    return await asyncio.to_thread(fetch, port, path)


def port_in(line):
    return int(re.search(r"127\.0\.0\.1:(\d+)", line)[1])


async def test_a_troubled_evening_is_counted_and_logged_with_no_text_or_secret(
    discord, model, where
):
    guild = discord.add_guild(MARK)
    channel, alice = guild.add_channel(MARK), guild.add_member(MARK)
    where["env"] |= {
        "GREENROOM_LOG_FORMAT": "json",
        "GREENROOM_LOG_LEVEL": "DEBUG",
        "GREENROOM_MONITOR_PORT": "0",
        "GREENROOM_EMBEDDING_BASE_URL": model.url,
        "GREENROOM_EMBEDDING_API_KEY": model.key,
    }
    bot, lines = await start("serve", **where), []

    async def logged(**fields):
        while True:
            lines.append(line := json.loads(await bot.stderr.readline()))
            if fields.items() <= line.items():
                return line

    try:
        port = port_in((await logged(event="monitoring"))["message"])
        assert "oauth2/authorize" in (await logged(event="ready"))["message"]
        await alice.command(channel, "play", character="Maud")
        (thread,) = channel.threads
        await discord.until(lambda: len(thread.messages) == 2)

        discord.rate_limit_next("POST", "/webhooks/")
        model.say(Reply(f"{MARK} answers.", usage=(700, 30)))
        await alice.say(thread, f"{MARK} speaks.")
        given = await logged(event="reply", outcome="delivered")
        assert given["realm"] == f"server:{guild.id}" and given["timeline"].isdigit()
        assert 0 < given["first_text_seconds"] <= given["seconds"]

        model.say(Reply(status=401, error=f"{MARK} with the key {model.key}"))
        await alice.say(thread, f"{MARK} again.")
        await logged(event="reply", outcome="model_error")
        assert (await get(port))[0] == 200

        discord.fail_next("POST", "/webhooks/", 400, times=5)
        model.say(f"{MARK} is refused.")
        await alice.say(thread, f"{MARK} once more.")
        await logged(event="reply", outcome="undelivered")
        _, page = await get(port, "/metrics")
    finally:
        bot.terminate()
        out, err = await bot.communicate()
    log = json.dumps(lines + [json.loads(line) for line in err.splitlines()])
    assert bot.returncode == 0 and not out
    secrets = [MARK, model.key, discord.token, *(each.token for each in channel.webhooks)]
    assert not [each for each in secrets if each in log + page]

    samples = [each for family in text_string_to_metric_families(page) for each in family.samples]
    assert not [each for each in samples if re.search(r"\d{9}", str(each.labels))]

    def total(name, **labels):
        name = f"greenroom_{name}"
        return sum(
            s.value for s in samples if s.name == name and labels.items() <= s.labels.items()
        )

    for outcome in ("delivered", "model_error", "undelivered"):
        assert total("replies_total", outcome=outcome) == 1
    assert total("reply_seconds_count") == total("reply_first_text_seconds_count") == 1
    assert total("discord_answers_total", status="429") == total("gateway_connected") == 1
    assert total("model_calls_total", outcome="failed") == 1
    assert total("model_tokens_total", kind="read") >= 700 and total("loop_stall_seconds_count")
    assert "process_resident_memory_bytes" in page and "greenroom_backlog_stories{" in page


@pytest.mark.parametrize("configured", [{}, {"shard_count": 1}])
async def test_health_names_what_is_wrong(server, caplog, monkeypatch):
    caplog.set_level(logging.INFO, "bot.monitoring")
    async with monitoring("127.0.0.1", 0) as health:
        port = port_in(caplog.messages[-1])

        async def cause(of):
            status, body = await get(port)
            return status, json.loads(body)[of]

        assert await cause("gateway") == (503, "not connected yet: the bot is starting")
        health.vitals = vitals_of(server.client)
        assert await cause("healthy") == (200, True) and (await get(port, "/"))[0] == 404

        with monkeypatch.context() as patch:
            patch.setattr(health_module, "PATIENCE_SECONDS", 0.05)
            status, body = fetch(port, "/healthz")  # which blocks the loop
            assert status == 503 and "stuck" in json.loads(body)["event_loop"]
        with monkeypatch.context() as patch:
            patch.setattr(health_module, "LEAST_FREE_BYTES", 2**62)
            assert await cause("database") == (503, "the disk under GREENROOM_DATA_DIR is full")
        async with server.engine.db.write() as tx:
            await tx.run("ALTER TABLE purges RENAME TO lost")
        status, told = await cause("database")
        assert status == 503 and "cannot be read" in told
        async with server.engine.db.write() as tx:
            await tx.run("ALTER TABLE lost RENAME TO purges")

        async def until(status):
            while (found := await cause("gateway"))[0] != status:
                pass
            return found[1]

        reconnect, connect = asyncio.Event(), server.client.http.ws_connect

        async def slowly(*arguments, **options):
            await reconnect.wait()
            return await connect(*arguments, **options)

        monkeypatch.setattr(server.client.http, "ws_connect", slowly)
        await server.discord.disconnect()
        assert "not connected to Discord" in await until(503)
        reconnect.set()
        assert await until(200) == "ok"


async def test_a_taken_port_needs_the_operator_but_an_outage_may_pass(discord, where):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = {"GREENROOM_MONITOR_PORT": str(taken.getsockname()[1])}
        code, _, err = await run("serve", **where | {"env": where["env"] | port})
    assert code == 1 and "in use" in err and "GREENROOM_MONITOR_PORT" in err
    discord.fail_next("GET", "/users/@me", 503, times=9)
    where["env"]["GREENROOM_LOG_FORMAT"] = "json"
    code, _, err = await run("serve", **where)
    assert code == 75 and "HTTP 503" in [*map(json.loads, err.splitlines())][-1]["message"]


CARELESS = """
import asyncio, logging, sys, threading, warnings
from bot.cli.progress import terminal_progress
from bot.logs import log_to_stderr
log_to_stderr("DEBUG", sys.argv[1], ["the-api-key"])
text = sys.argv[2]

def fail(what=text):
    raise ValueError(what)

class Unclosed:
    __del__ = lambda self: fail()

async def main():
    asyncio.get_running_loop().call_soon(fail, text)
    asyncio.create_task(asyncio.to_thread(fail)).add_done_callback(lambda _: ended.set())
    await ended.wait()

ended = asyncio.Event()
asyncio.run(main())
Unclosed()
threading.Thread(target=fail).start()
warnings.warn(text)
logging.getLogger("discord.gateway").debug(text)
logging.getLogger("discord.http").warning("%s got %d. Waiting %.2f s.", text, 429, 1.5)
logging.getLogger("other").error(f"Cannot parse {text}", exc_info=ValueError(text))
logging.getLogger("bot.x").info("It was %s", "the-api-key")
with terminal_progress(logged=True) as progress:
    progress("Downloading", 1, 2)
"""


@pytest.mark.parametrize("style", ["plain", "json"])
def test_what_libraries_and_python_quote_is_withheld(style):
    command = [sys.executable, "-c", CARELESS, style, MARK]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert MARK not in log and "the-api-key" not in log
    for kept in ("never retrieved", "in callback", "a thread", "got 429. Waiting 1.50", "50%"):
        assert kept in log
    assert style == "plain" or all(json.loads(line)["event"] for line in log.splitlines())
