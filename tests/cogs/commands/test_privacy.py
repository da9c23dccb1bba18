import asyncio
import io
import json
import re
import time
import zipfile

import pytest

from bot.domain.base import DAY
from bot.domain.realms import Actor, server_realm
from bot.engine.reply.intake import Outcome
from bot.store import privacy
from tests.cogs.server import refused
from tests.privacy.traces import on_disk
from tests.sim.model import Reply

MARK = "Zqxmark"


def files_with(folder, text):
    return on_disk(folder, re.compile(text.encode()))


async def exported(person, channel):
    answer = await person.command(channel, "privacy export")
    with zipfile.ZipFile(io.BytesIO(answer.message.attachments[0].data)) as archive:
        return b"".join(map(archive.read, archive.namelist())).decode()


def echo(request):
    if MARK not in request.text:
        return "{}"
    memory = {"text": f"{MARK} keeps bees.", "player": f"{MARK}a"}
    return json.dumps({"happened": f"{MARK} spoke.", "location": MARK, "memories": [memory]})


@pytest.fixture
def configured(model):
    return {"embedding_base_url": model.url, "embedding_api_key": model.key, "retention_days": 90}


async def test_an_erased_marker_is_in_no_file_export_or_later_prompt(server):
    alice, bob, model, engine, data = (
        server.alice,
        server.bob,
        server.model,
        server.engine,
        server.settings.data_dir,
    )
    model.answerer = echo
    await alice.command(server.channel, "persona create", name=f"{MARK}a", description=MARK)
    solo, shared = await server.play(), await server.play()
    await server.exchange(solo, f"{MARK} alone.", f"{MARK} indeed.")
    await server.seat(shared, bob)
    await server.exchange(shared, f"{MARK} together.", f"{MARK} again.")
    await server.exchange(shared, "BOBSWORDS here.", "An answer for Bob.", by=bob)
    await alice.command(shared, "checkpoint save", name=MARK)
    await alice.command(shared, "memory add", text=f"{MARK} likes tea")
    await engine.state.worker.settled()
    engine.recall.indexer.nudge((await server.timeline(shared)).story_id, urgent=True)
    await engine.recall.settled()
    (old_index,) = (data / "index").iterdir()
    assert not [p for p in old_index.rglob("*") if p.stat().st_mode & 0o077]
    copy = await exported(alice, server.channel)
    assert f"{MARK} together" in copy and f"{MARK} likes tea" in copy and "BOBSWORDS" not in copy

    never = asyncio.Event()
    model.answer(Reply(json.dumps({"happened": MARK}), hold=never))
    await server.exchange(solo, f"{MARK} once more.", f"{MARK} still.")
    reading = asyncio.create_task(engine.state.worker.settled())
    model.say(Reply(f"{MARK} late.", hold=never))
    await alice.say(shared, f"{MARK} in flight.")
    await model.until(lambda: sum(request.held for request in model.requests) == 2)
    assert files_with(data, MARK)
    asked = len(model.requests)

    question = (await alice.command(server.channel, "privacy erase")).message
    await alice.click(question, "Erase")
    await server.discord.until(lambda: "Erased." in question.text)
    await reading
    assert not files_with(data, MARK) and not old_index.exists()
    assert (
        await server.timeline(solo) is None and (await server.timeline(shared)).owner_id == bob.id
    )
    await server.exchange(shared, "Still here.", "So you are.", by=bob)
    await engine.state.worker.settled()
    assert "BOBSWORDS" in server.prompt and "An answer for Bob." in server.prompt
    assert not [request for request in model.requests[asked:] if MARK in request.text]
    assert MARK not in await exported(alice, server.channel) + await exported(bob, server.channel)


async def test_opting_out_and_the_end_of_a_servers_grace(server):
    alice, engine, data = server.alice, server.engine, server.settings.data_dir
    thread = await server.play()
    assert "90 days" in (await alice.command(thread, "privacy policy")).text
    await alice.command(thread, "privacy optout")
    actor = Actor(server_realm(server.guild.id), alice.id, "Alice")
    assert await engine.reply.intake.hear(actor, thread.id, 1, "IGNORED words.") is Outcome.IGNORED
    refused(await alice.command(thread, "retry"), "/privacy optout")
    await alice.command(thread, "privacy optout")
    await server.exchange(thread, f"{MARK} is back.", "Good.")
    assert "IGNORED" not in server.prompt and not files_with(data, "IGNORED")

    realm, retention = server_realm(server.guild.id), engine.privacy.retention
    await retention.roll_call(set())
    await retention.sweep(time.time() + 29 * DAY)
    await retention.invited_to(realm)
    await retention.sweep(time.time() + 31 * DAY)
    assert await server.timeline(thread)
    await retention.sweep(time.time() + 91 * DAY)
    assert await server.timeline(thread) is None

    await alice.command(server.channel, "persona create", name=MARK, description="A sailor.")
    await server.play()
    await retention.removed_from(realm)
    await retention.sweep(time.time() + 31 * DAY)
    assert await engine.privacy.purging.attempt() and not files_with(data, MARK)
    async with engine.db.read() as tx:
        assert not await privacy.purges(tx) and not await privacy.stories_in(tx, realm, 1)


async def test_a_removal_counts_even_while_offline_and_an_outage_does_not(server):
    guild, realm = server.guild, server_realm(server.guild.id)
    await server.play()

    async def departed():
        async with server.engine.db.read() as tx:
            return await privacy.departed(tx, time.time()) == [realm]

    async def until_departed(expected):
        async with asyncio.timeout(60):
            while await departed() != expected:
                await asyncio.sleep(0.01)

    guild.dispatch("GUILD_DELETE", {"id": str(guild.id), "unavailable": True})
    await server.discord.until(lambda: server.client.get_guild(guild.id).unavailable)
    await server.client.get_cog("ServerListeners").on_ready()
    assert not await departed()
    guild.dispatch("GUILD_DELETE", {"id": str(guild.id)})
    await until_departed(True)
    guild.dispatch("GUILD_CREATE", guild.payload())
    await until_departed(False)
    await server.stop()
    del server.discord.guilds[guild.id]
    await server.start()
    await until_departed(True)
