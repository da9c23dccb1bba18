"""A reply that a moderator deletes stays deleted, at whatever moment that happens."""

import asyncio
from contextlib import AsyncExitStack
from functools import partial

import pytest

from bot.engine.reply.display import TurnDisplay
from tests.cogs.inbound.support import digested
from tests.cogs.server import said
from tests.crashes.support import caught_up, crash, down, full_disk
from tests.sim.model import Reply

SHORT = "The heron stands in the river. It does not move at all."
LONG = " ".join(f"The heron is at {number:03}." for number in range(150))


@pytest.fixture
async def thread(server):
    server.moderator = server.guild.add_member("mo", manage_messages=True)
    return await server.play()


def parts(thread):
    return [each for each in thread.messages if "heron" in each.text]


async def half_shown(server, thread, text, count=1):
    """Returns an event that lets the reply go on."""
    go_on = asyncio.Event()
    server.model.say(Reply(text, hold=go_on, hold_after=len(text.split()) - 2))
    await server.alice.say(thread, "Look.")
    await server.discord.until(lambda: len(parts(thread)) == count)
    await server.discord.connected()
    return go_on


async def stays_deleted(server, thread):
    for _ in range(2):
        await caught_up(server, thread)
        assert not parts(thread) and len(server.model.replies) == 1, thread.transcript()
        await server.restart()
    assert (await server.exchange(thread, "And now?", "Nothing.")).content == "Nothing."
    assert "Look." in server.prompt and "heron" not in server.prompt
    assert "Nothing you wrote is lost" not in thread.transcript()


@pytest.mark.parametrize("in_parts", ["one", "first", "last", "all in bulk"])
async def test_while_it_is_written(server, thread, in_parts):
    text, count = (SHORT, 1) if in_parts == "one" else (LONG, 2)
    go_on = await half_shown(server, thread, text, count)
    if in_parts == "all in bulk":
        await server.moderator.purge(*parts(thread))
    else:
        await server.moderator.delete(parts(thread)[-(in_parts == "last")])
    go_on.set()
    await stays_deleted(server, thread)


async def test_the_model_is_stopped_and_a_post_made_meanwhile_is_answered(server, thread):
    await half_shown(server, thread, SHORT)
    await server.alice.say(thread, "Never mind.")
    await digested(server)
    server.model.say("As you like.")
    await server.moderator.delete(*parts(thread))
    await caught_up(server, thread)
    assert said(thread) == ["As you like."] and "heron" not in server.prompt
    await server.model.until(lambda: server.model.replies[0].aborted)


async def test_a_deleted_take_leaves_the_one_before(server, thread):
    await server.exchange(thread, "Look.", "A duck.")
    server.model.say(Reply(SHORT, hold=asyncio.Event(), hold_after=8))
    await server.alice.command(thread, "retry")
    await server.moderator.delete(*await server.discord.until(lambda: parts(thread)))
    await caught_up(server, thread)
    assert said(thread) == ["A duck."] and "A duck." in await server.heard(thread)


@pytest.mark.parametrize("text", [SHORT, LONG])
async def test_before_discord_has_answered_its_post(server, thread, text):
    def delete_at_once(request):
        if parts(thread):
            server.discord.on_request = None
            parts(thread)[0].remove()

    server.discord.on_request = delete_at_once
    server.model.say(Reply([text]))
    await server.alice.say(thread, "Look.")
    await server.discord.until(lambda: not server.discord.on_request)
    await stays_deleted(server, thread)


@pytest.mark.parametrize("told", [True, False])
async def test_between_the_commit_and_the_last_edit(server, thread, told, monkeypatch):
    go_on = await half_shown(server, thread, SHORT)
    [partial_reply], said_by = parts(thread), TurnDisplay.turn_to_show

    async def after_the_commit(*given):
        monkeypatch.setattr(TurnDisplay, "turn_to_show", said_by)
        if told:
            await server.moderator.delete(partial_reply)
        partial_reply.deleted = True
        return await said_by(*given)

    monkeypatch.setattr(TurnDisplay, "turn_to_show", after_the_commit)
    go_on.set()
    await server.discord.until(lambda: partial_reply.deleted)
    await server.settled(thread)
    await stays_deleted(server, thread)


@pytest.mark.parametrize("committed", [False, True])
async def test_after_a_kill(server, thread, committed):
    go_on = await half_shown(server, thread, SHORT)
    # The partial reply is on record.
    await server.engine.db.writing(lambda tx: tx.value("SELECT 1"))

    delete = partial(server.moderator.delete, *parts(thread))
    async with crash(server, lambda request: not committed or "Undo" in str(request.body), delete):
        if committed:
            go_on.set()
        else:
            await server.alice.command(thread, "help")
    await stays_deleted(server, thread)


async def test_a_draft_that_the_bot_withdrew_is_written_again(server, thread):
    await half_shown(server, thread, SHORT)
    server.model.say("Whole.")
    await server.restart()
    await caught_up(server, thread)
    assert said(thread) == ["Whole."]


async def test_a_finished_reply_that_is_deleted_while_the_bot_is_down(server, thread):
    await server.exchange(thread, "Look.", Reply([LONG]))
    async with down(server):
        await server.moderator.delete(parts(thread)[0])
        await server.alice.say(thread, "((Gone?))")
    await stays_deleted(server, thread)


async def test_a_kill_while_a_take_is_swapped_for_a_shorter_one_blanks_neither(server, thread):
    await server.exchange(thread, "Look.", "A duck.")
    server.model.say(Reply([LONG]))
    await server.do(thread, "retry")
    speak = partial(server.alice.say, thread, "((Hm.))")
    async with crash(server, lambda request: request.method == "DELETE", speak):
        await server.alice.click(thread.messages[-1], "Previous")
    await caught_up(server, thread)
    async with server.engine.db.read() as tx:
        assert not await tx.value("SELECT COUNT(*) FROM turns WHERE text = ''")


async def test_nor_does_a_second_kill_while_the_first_ones_draft_is_swept_away(server, thread):
    await half_shown(server, thread, SHORT)
    # The partial reply is on record.
    await server.engine.db.writing(lambda tx: tx.value("SELECT 1"))
    async with AsyncExitStack() as second:
        server.model.reply_with = "Whole."
        sweeping = crash(server, lambda request: request.method == "DELETE")
        async with crash(server, lambda _: True, lambda: second.enter_async_context(sweeping)):
            await server.alice.command(thread, "help")
    await caught_up(server, thread)
    assert said(thread) == ["Whole."]


async def test_nor_a_stop_on_a_full_disk(server, thread):
    await half_shown(server, thread, SHORT)
    await server.engine.db.writing(lambda tx: tx.value("SELECT 1"))
    server.model.reply_with = "Whole."
    with full_disk(server):
        await server.stop()
    await server.start()
    await caught_up(server, thread)
    assert said(thread) == ["Whole."]
