"""Calls in which something else happens: a hold, a slow or restarted Discord, a refusal."""

import asyncio
import time

import pytest

from tests.cogs.calls.story_call import StoryCall
from tests.cogs.server import refused, said

REPLY = "Listen to me now and listen well. The morning boat leaves long before the sun is up."


@pytest.fixture
def extra():
    return {}


@pytest.fixture
def configured(extra):
    return {"voice": True, **extra}


@pytest.fixture
async def story_call(server):
    room = server.guild.add_channel("Booth", kind="voice")
    return StoryCall(server, await server.play(private=True), room)


def supervisor_of(server):
    [(supervisor, _)] = server.engine.calls._up.values()
    return supervisor


async def test_a_reply_that_is_hung_up_on_goes_on_as_text_and_blames_nothing(server, story_call):
    alice = await story_call.call()
    server.model.say(REPLY)
    since = time.monotonic()
    await server.alice.say(story_call.thread, "Tell me the plan.")
    await alice.hears(since)
    await server.do(story_call.thread, "voice hangup")
    assert said(story_call.thread) == [REPLY]
    assert "could not be said" not in story_call.thread.transcript()


async def test_an_outsider_is_noticed_after_the_gateway_has_started_anew(server, story_call):
    await story_call.call()
    ready = server.client.wait_for("guild_available")
    server.discord.gateway.sessions.clear()
    await server.discord.disconnect()
    await ready
    await server.bob.join_voice(story_call.room)
    await story_call.told("The call is on hold")


async def test_a_slow_notice_does_not_keep_an_outsider_from_being_noticed(
    server, story_call, monkeypatch
):
    await story_call.call()
    await server.seat(story_call.thread, server.bob)
    asking, answered = asyncio.Event(), asyncio.Event()

    async def ask_consent(player):
        asking.set()
        await answered.wait()

    call = supervisor_of(server).call
    monkeypatch.setattr(call.room, "ask_consent", ask_consent)
    try:
        await server.bob.join_voice(story_call.room)
        await asking.wait()
        await server.admin.join_voice(story_call.room)
        await story_call.until(lambda: call.on_hold)
    finally:
        answered.set()
    await story_call.told("The call is on hold")


@pytest.mark.parametrize("extra", [{"call_price": 2, "daily_credits": 3}])
async def test_no_minute_is_begun_on_hold(server, story_call):
    await server.alice.join_voice(story_call.room)
    await story_call.sees(server.alice)
    offer = await server.alice.command(story_call.thread, "voice call")
    await server.alice.click(offer.message, "Spend 2 credits")
    await story_call.told("I am listening")
    bob = await server.bob.join_voice(story_call.room)
    await story_call.told("The call is on hold")
    supervisor = supervisor_of(server)
    supervisor._paid_until = 0
    await story_call.until(lambda: supervisor._paid_until or not story_call.room.voice.bot_present)
    assert story_call.room.voice.bot_present
    await bob.leave()
    await story_call.told("credits have run out")


@pytest.mark.parametrize(
    ("turns", "hint"),
    [("only when asked", "when you say its name"), ("wait for all", "waits for every player")],
)
async def test_a_caller_is_told_if_just_speaking_brings_no_answer(server, story_call, turns, hint):
    await server.do(story_call.thread, "story settings", turns=turns)
    await server.alice.join_voice(story_call.room)
    await story_call.sees(server.alice)
    assert hint in (await server.alice.command(story_call.thread, "voice call")).text


async def test_a_voice_channel_that_cannot_be_used_is_explained(server, story_call):
    await server.alice.join_voice(story_call.room)
    await story_call.sees(server.alice)
    for denied, named in (("connect", "Connect"), ("speak", "Speak"), ("send_messages", "chat")):
        await story_call.room.deny_bot(denied)
        refused(await server.alice.command(story_call.thread, "voice call"), named)
        await story_call.room.allow_bot(denied)
    server.client.get_channel(story_call.room.id).user_limit = 1
    refused(await server.alice.command(story_call.thread, "voice call"), "is full")
    assert not story_call.room.voice.bot_present
