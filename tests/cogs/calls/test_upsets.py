"""Calls in which something else happens: a hold, a slow or restarted Discord, a refusal."""

import asyncio
import time

import pytest

from tests.cogs.calls.talk import Talk
from tests.cogs.server import refused, said

REPLY = "Listen to me now and listen well. The morning boat leaves long before the sun is up."


@pytest.fixture
def extra():
    return {}


@pytest.fixture
def configured(extra):
    return {"voice": True, **extra}


@pytest.fixture
async def talk(server):
    room = server.guild.add_channel("Booth", kind="voice")
    return Talk(server, await server.play(private=True), room)


def supervisor_of(server):
    [(supervisor, _)] = server.engine.calls._up.values()
    return supervisor


async def test_a_reply_that_is_hung_up_on_goes_on_as_text_and_blames_nothing(server, talk):
    alice = await talk.call()
    server.model.say(REPLY)
    since = time.monotonic()
    await server.alice.say(talk.thread, "Tell me the plan.")
    await alice.hears(since)
    await server.do(talk.thread, "voice hangup")
    assert said(talk.thread) == [REPLY]
    assert "could not be said" not in talk.thread.transcript()


async def test_an_outsider_is_noticed_after_the_gateway_has_started_anew(server, talk):
    await talk.call()
    ready = server.client.wait_for("guild_available")
    server.discord.gateway.sessions.clear()
    await server.discord.disconnect()
    await ready
    await server.bob.join_voice(talk.room)
    await talk.told("The call is on hold")


async def test_a_slow_notice_does_not_keep_an_outsider_from_being_noticed(
    server, talk, monkeypatch
):
    await talk.call()
    await server.seat(talk.thread, server.bob)
    asking, answered = asyncio.Event(), asyncio.Event()

    async def ask_consent(player):
        asking.set()
        await answered.wait()

    call = supervisor_of(server).call
    monkeypatch.setattr(call.room, "ask_consent", ask_consent)
    try:
        await server.bob.join_voice(talk.room)
        await asking.wait()
        await server.admin.join_voice(talk.room)
        await talk.until(lambda: call.on_hold)
    finally:
        answered.set()
    await talk.told("The call is on hold")


@pytest.mark.parametrize("extra", [{"call_price": 2, "daily_credits": 3}])
async def test_no_minute_is_begun_on_hold(server, talk):
    await server.alice.join_voice(talk.room)
    await talk.sees(server.alice)
    offer = await server.alice.command(talk.thread, "voice call")
    await server.alice.click(offer.message, "Spend 2 credits")
    await talk.told("I am listening")
    bob = await server.bob.join_voice(talk.room)
    await talk.told("The call is on hold")
    supervisor = supervisor_of(server)
    supervisor._paid_until = 0
    await talk.until(lambda: supervisor._paid_until or not talk.room.voice.bot_present)
    assert talk.room.voice.bot_present
    await bob.leave()
    await talk.told("credits have run out")


@pytest.mark.parametrize(
    ("turns", "hint"),
    [("only when asked", "when you say its name"), ("wait for all", "waits for every player")],
)
async def test_a_caller_is_told_if_just_speaking_brings_no_answer(server, talk, turns, hint):
    await server.do(talk.thread, "story settings", turns=turns)
    await server.alice.join_voice(talk.room)
    await talk.sees(server.alice)
    assert hint in (await server.alice.command(talk.thread, "voice call")).text


async def test_a_voice_channel_that_cannot_be_used_is_explained(server, talk):
    await server.alice.join_voice(talk.room)
    await talk.sees(server.alice)
    for denied, named in (("connect", "Connect"), ("speak", "Speak"), ("send_messages", "chat")):
        await talk.room.deny_bot(denied)
        refused(await server.alice.command(talk.thread, "voice call"), named)
        await talk.room.allow_bot(denied)
    server.client.get_channel(talk.room.id).user_limit = 1
    refused(await server.alice.command(talk.thread, "voice call"), "is full")
    assert not talk.room.voice.bot_present
