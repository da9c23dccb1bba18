"""One evening on two processes. Starting them is the cost, so the scenes share one test."""

import asyncio
import json
from types import SimpleNamespace

import pytest

from tests.cli.process import run
from tests.cogs.server import said
from tests.shards.processes import Processes, eventually
from tests.sim.discord import DiscordSim
from tests.sim.model import Reply

CEILING = 1_000_000
MARK = "Zanzibarquill"


@pytest.fixture
async def evening(tmp_path, model, postgres_url, chroma_server):
    async with DiscordSim() as discord:
        guilds = [discord.add_guild(f"Tavern {shard}", shard=(shard, 2)) for shard in (0, 1)]
        ann, ben = guilds[0].add_member("ann"), guilds[0].add_member("ben")
        admin = guilds[1].add_member("admin", manage_guild=True)
        for person in (ann, ben):
            guilds[1].add_member(person)
        channels, desk = (
            [each.add_channel("general") for each in guilds],
            guilds[1].add_channel("desk"),
        )
        settings = {
            "DATABASE_URL": postgres_url,
            "CHROMA_URL": chroma_server.url,
            "SHARD_COUNT": 2,
            "EMBEDDING_BASE_URL": model.url,
            "EMBEDDING_API_KEY": model.key,
            "OPERATOR_DAILY_TOKENS": CEILING,
            "REPORT_CHANNEL": desk.id,
            "CHRONICLER_IDLE_SECONDS": 0,
        }
        env = {f"GREENROOM_{name}": str(value) for name, value in settings.items()}
        processes = Processes(tmp_path, model.env | discord.env | env)
        yield SimpleNamespace(
            discord=discord,
            model=model,
            chroma=chroma_server,
            processes=processes,
            channels=channels,
            desk=desk,
            ann=ann,
            ben=ben,
            admin=admin,
        )
        await processes.close()


async def play(evening, person, shard, character="Maud"):
    channel = evening.channels[shard]
    before = len(channel.threads)
    answer = await person.command(channel, "play", character=character)
    assert len(channel.threads) > before, answer.text
    await evening.discord.until(lambda: len(channel.threads[-1].messages) == 2)
    return channel.threads[-1]


async def exchange(evening, person, place, post, reply):
    evening.model.say(reply)
    await person.say(place, post)
    await answered(evening, place, getattr(reply, "text", reply))
    return place.messages[-1]


async def answered(evening, place, text):
    async def nothing_owed():
        sql = "SELECT 1 FROM timelines WHERE place_id = ? AND owed IS NULL AND undelivered = 0"
        return await evening.processes.rows(sql, place.id)

    await evening.discord.until(lambda: text in place.messages[-1].text)
    await eventually(nothing_owed)


def cards(folder, name):
    folder.mkdir()
    card = {"name": name, "description": "A ferryman.", "first_mes": "All aboard."}
    (folder / "card.json").write_text(json.dumps(card))
    return {"GREENROOM_CHARACTERS_DIR": str(folder)}


async def test_two_shard_processes(evening, tmp_path):
    processes, discord = evening.processes, evening.discord
    await asyncio.gather(
        processes.start(0, **cards(tmp_path / "first", "Osric")),
        processes.start(1, **cards(tmp_path / "second", "Quillon")),
    )
    assert discord.command_syncs == 1

    twin = asyncio.create_task(
        run("serve", **processes.where(1, GREENROOM_DATA_DIR=f"{tmp_path}/t"))
    )
    threads = await both_play_from_one_catalogue(evening)
    await a_report_from_a_dm_is_settled_on_the_other_shard(evening)
    code, _, err = await twin
    assert code and "already running shard 1 of 2" in err
    await an_erasure_reaches_the_other_process(evening)
    await one_is_killed_while_the_other_goes_on(evening, threads)
    await each_sends_its_own_reminders(evening, threads)
    await the_operators_ceiling_is_shared(evening, threads)

    assert not await processes.rows("SELECT * FROM departures")
    log = await processes.stop()
    assert 'File "' not in log and "keywords for now" not in log, log
    assert not discord.refusals


async def both_play_from_one_catalogue(evening):
    threads = [await play(evening, evening.ben, shard, "Osric") for shard in (0, 1)]
    for shard, thread in enumerate(threads):
        await exchange(evening, evening.ben, thread, "Hello.", f"Welcome to {shard}.")
        assert said(thread) == [f"Welcome to {shard}."]
    assert not await evening.processes.tables_with("Quillon")
    return threads


async def a_report_from_a_dm_is_settled_on_the_other_shard(evening):
    ben, dm = evening.ben, evening.ben.dm
    await ben.command(dm, "play", character="Maud")
    await evening.discord.until(lambda: len(dm.messages) >= 2)
    reply = await exchange(evening, ben, dm, "Well?", "NASTY words.")
    form = (await ben.menu(reply, "Report")).modal
    assert "Sent to whoever runs me" in (await ben.submit(form, {"Reason": "Rude"})).text

    evening.model.say(Reply("NASTY again.", hold=asyncio.Event()), "Kind words.")
    await ben.say(dm, "And?")
    await evening.model.until(lambda: evening.model.replies[-1].held)
    await evening.admin.click(evening.desk.messages[0], "Remove")
    await answered(evening, dm, "Kind words.")
    await evening.discord.until(lambda: reply.deleted)
    assert "NASTY" not in evening.model.replies[-1].text
    assert dm.transcript().count("Kind words.") == 1


async def an_erasure_reaches_the_other_process(evening):
    ann, ben, model, processes = evening.ann, evening.ben, evening.model, evening.processes
    solo, shared = [await play(evening, ann, 1) for _ in range(2)]
    await ann.command(shared, "story invite", user=ben)
    await ben.command(shared, "story join")
    await exchange(evening, ann, shared, f"{MARK} together.", f"{MARK} indeed.")
    for number in range(9):  # enough to be indexed
        await exchange(evening, ann, solo, f"{MARK} {number}.", f"Yes, {number}.")

    async def vectors():
        return sum((await evening.chroma.counts()).values())

    await eventually(vectors)
    never = asyncio.Event()
    model.answerer = lambda request: Reply("{}", hold=never) if MARK in request.text else "{}"
    await exchange(evening, ann, solo, f"{MARK} once more.", "Quite.")
    reading = await model.until(lambda: [r for r in model.requests if r.held and not r.streamed])
    model.say(Reply(f"{MARK} is what you said to me", hold=never, hold_after=4), "Only you, Ben.")
    await ben.say(shared, "What did she say?")
    await evening.discord.until(lambda: "is what you" in shared.messages[-1].text)
    in_flight = [*reading, model.replies[-1]]

    question = (await ann.command(evening.channels[0], "privacy erase")).message
    await ann.click(question, "Erase")
    await evening.discord.until(lambda: "Erased." in question.text)
    assert "Stories deleted: 1" in question.text and "within the hour" not in question.text
    await model.until(lambda: all(request.aborted for request in in_flight))
    await answered(evening, shared, "Only you, Ben.")
    assert MARK not in model.replies[-1].text and "is what you" not in shared.transcript()
    assert shared.transcript().count("Only you, Ben.") == 1
    assert not await processes.tables_with(MARK) and not await vectors()

    await ann.command(evening.channels[0], "privacy optout")
    assert "opted out" in (await ann.command(evening.channels[1], "play", character="Maud")).text


async def one_is_killed_while_the_other_goes_on(evening, threads):
    ben, model, processes = evening.ben, evening.model, evening.processes
    model.say(Reply("Half of a thought here", hold=asyncio.Event(), hold_after=3))
    await ben.say(threads[1], "Go on.")
    await evening.discord.until(lambda: "Half" in threads[1].messages[-1].text)
    half = threads[1].messages[-1].id
    await eventually(lambda: processes.rows("SELECT 1 FROM posts WHERE message_id = ?", half))
    await processes.kill(1)
    await exchange(evening, ben, threads[0], "Still there?", "Still here.")

    # The other has a reply in flight during the restart, which must be left alone.
    released = asyncio.Event()
    model.say(Reply("Slowly does it.", hold=released), "Whole.")
    await ben.say(threads[0], "Take your time.")
    await model.until(lambda: "Take your time." in model.replies[-1].text)
    asked = len(model.replies)
    await processes.start(1)
    await answered(evening, threads[1], "Whole.")
    released.set()
    await answered(evening, threads[0], "Slowly does it.")
    assert said(threads[0]) == ["Welcome to 0.", "Still here.", "Slowly does it."]
    assert said(threads[1]) == ["Welcome to 1.", "Whole."] and len(model.replies) == asked + 1


async def each_sends_its_own_reminders(evening, threads):
    evening.model.say(*["Aye."] * 4)
    for thread in threads:
        await evening.ben.command(thread, "story settings", writes_first="on")
        await evening.ben.say(thread, "Remind me in 1 second to blink.")
    for thread in threads:
        await evening.discord.until(lambda thread=thread: said(thread).count("Aye.") == 2)
        await answered(evening, thread, "Aye.")
    assert len(await evening.processes.rows("SELECT 1 FROM first_messages")) == 2


async def the_operators_ceiling_is_shared(evening, threads):
    await exchange(evening, evening.ben, threads[0], "More.", Reply("Dear.", usage=(CEILING, 1)))
    asked = len(evening.model.replies)
    await evening.ben.say(threads[1], "And me?")
    await evening.discord.until(lambda: "whole bot's daily limit" in threads[1].transcript())
    assert len(evening.model.replies) == asked
