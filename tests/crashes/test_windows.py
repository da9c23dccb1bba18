"""A crash between a change on Discord and the record of it."""

import asyncio
from unittest.mock import patch

import pytest

from bot.errors import Outage
from cogs.gateway import seconds_to_wait
from tests.cogs.inbound.support import posts, quiet, stalled_reply
from tests.cogs.server import said
from tests.crashes.support import bots_post, caught_up, crash, full_disk, webhook_post
from tests.sim.model import Reply

LONG = " ".join(f"River {number:03} runs on." for number in range(150))


def with_buttons(place):
    return [message.text for message in place.messages if message.buttons]


async def test_a_draft_that_was_never_recorded_is_replaced(server):
    thread = await server.play()
    server.model.say(Reply("Half of a thought here", hold=asyncio.Event(), hold_after=3), "Whole.")
    async with crash(server, webhook_post):
        await server.alice.say(thread, "Hello")
    await caught_up(server, thread)
    assert said(thread) == ["Whole."] and len(await posts(server, thread)) == 1


async def test_a_reply_in_parts_is_shown_once_and_not_written_again(server):
    thread = await server.play()
    server.model.say(Reply([LONG]))
    async with crash(server, lambda request: "Undo" in str(request.body)):
        await server.alice.say(thread, "Hello")
    await caught_up(server, thread)
    assert len(said(thread)) == 2 and " ".join(said(thread)).split() == LONG.split()
    assert len(server.model.replies) == 1


@pytest.mark.parametrize("kind", ["title", "author"])
async def test_a_title_card_and_an_opening_in_a_dm_are_shown_once(server, kind):
    dm = server.alice.dm
    async with crash(server, lambda r: bots_post(r) and kind in r.body["embeds"][0]):
        await server.alice.command(dm, "play", character="Maud")
    await caught_up(server, dm)
    assert ["title" in m.embeds[0] for m in dm.messages if m.embeds] == [True, False]


async def test_an_undo_is_finished_and_blanks_nothing(server):
    thread = await server.play()
    await server.exchange(thread, "One", "First.")
    await server.exchange(thread, "Two", Reply([LONG]))
    async with crash(server, lambda request: request.method == "DELETE"):
        await server.alice.command(thread, "undo")
    await caught_up(server, thread)
    assert said(thread) == with_buttons(thread) == ["First."]
    await server.do(thread, "redo")
    assert " ".join(said(thread)[1:]).split() == LONG.split()


async def test_another_take_leaves_only_itself(server):
    thread = await server.play()
    await server.exchange(thread, "One", "First.")
    server.model.say("Second.")
    await server.do(thread, "retry")
    async with crash(server, lambda request: request.method == "PATCH"):
        await server.alice.click(thread.messages[-1], "Previous")
    await caught_up(server, thread)
    assert said(thread) == with_buttons(thread) == ["First."]


async def test_an_old_reply_loses_its_buttons(server):
    thread = await server.play()
    first = await server.exchange(thread, "One", "First.")
    server.model.say("Second.")
    server.discord.fail_next("PATCH", f"/{first.id}$", 400)  # as if it had not been sent yet
    async with crash(server, lambda request: request.path.endswith(str(first.id))):
        await server.alice.say(thread, "Two")
    await caught_up(server, thread)
    assert with_buttons(thread) == ["Second."]


async def test_a_failure_that_was_never_told_is_tried_again(server):
    thread = await server.play()
    server.model.say(Reply(status=400), "At last.")
    server.discord.fail_next("POST", "/messages$", 400)
    async with crash(server, bots_post):
        await server.alice.say(thread, "Hello")
    await caught_up(server, thread)
    assert said(thread) == ["At last."]


async def test_a_post_that_could_not_be_looked_for_is_not_left_double(server):
    thread = await server.play()
    server.discord.fail_next("POST", "^/webhooks/", 502, after_effect=True)
    server.discord.fail_next("GET", "/messages$", 400)
    _, go_on = await stalled_reply(server, thread, "Hello", words_shown=3)
    await server.discord.until(lambda: any(r.status == 400 for r in server.discord.requests))
    go_on.set()
    await quiet(server, thread)
    assert said(thread) == ["She looks up from the ledger. Then she nods at last."]


async def test_a_reply_that_met_an_outage_comes_when_that_ends(server):
    thread = await server.play()
    server.model.say("Here I am.")
    # The 5xx itself would have discord.py sleep between its own five tries.
    with patch("cogs.outbound.sender.find_place", side_effect=Outage("Not answering.")):
        await server.alice.say(thread, "Hello")
        await quiet(server, thread)
        assert not said(thread)
    await server.discord.until(lambda: with_buttons(thread) == ["Here I am."])
    assert said(thread) == with_buttons(thread) == ["Here I am."]


async def test_a_full_disk_costs_no_reply_and_no_message(server):
    thread = await server.play()
    _, go_on = await stalled_reply(server, thread, "One", words_shown=3)
    await server.discord.until(lambda: said(thread))
    with full_disk(server):
        go_on.set()
        await server.discord.until(lambda: "comes by itself" in thread.transcript())
        await server.alice.say(thread, "Two")
        await server.alice.say(thread, "Three")
        await server.discord.until(lambda: "do not send it again" in thread.transcript())
    await caught_up(server, thread)
    assert [text for _, text, _ in await posts(server, thread)] == ["One", "Two", "Three"]
    assert thread.messages[-1].buttons and "She looks up" not in thread.transcript()
    assert thread.transcript().count("The disk is full") == 2


def test_a_crash_loop_never_spends_the_days_sessions():
    for shards in (1, 16):
        remaining, left = 1000, 86_400.0
        while (left := left - 1 - seconds_to_wait(1000, remaining, left, shards)) > 0:
            remaining -= shards
        assert 100 <= remaining < 500
    assert seconds_to_wait(1000, 900, 86_400, 1) == 0
