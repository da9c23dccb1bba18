"""Live calls, with real encryption, Opus, recognition and synthesis."""

import asyncio
import random
import time

import pytest

from bot.domain.speech import Audio
from bot.engine.calls import service
from tests.cogs.calls.talk import Talk, joined, mostly, silence, words
from tests.cogs.server import refused, said
from tests.sim.model import Reply

LONG = (
    '"Listen to me now. The morning boat leaves the harbour long before the sun is up, and it '
    'waits for nobody at all. Bring a warm coat. The secret word is marmalade."'
)


@pytest.fixture
def extra():
    return {}


@pytest.fixture
def configured(extra):
    return {"voice": True, **extra}


@pytest.fixture
async def talk(server):
    room = server.guild.add_channel("Booth", kind="voice")
    return Talk(server, await server.play(), room)


async def test_a_sentence_reaches_the_prompt_and_the_reply_comes_back_aloud(server, talk):
    alice = await talk.call()
    assert "I am listening" in talk.room.transcript()
    question, reply = "What time does the morning train leave?", "It leaves after breakfast."
    heard = await talk.exchange(alice, question, f'*She checks the clock.* "{reply}"')
    assert mostly(heard, reply) and "clock" not in heard
    assert mostly(server.prompt.rpartition("Alice:")[2], question)
    assert "spoken conversation" in server.prompt
    post, answer = talk.thread.messages[-2:]
    assert post.content.startswith("🎤 **Alice:**") and mostly(post.content, question)
    assert answer.content == f'*She checks the clock.* "{reply}"'

    await talk.room.voice.rekey()
    await talk.room.voice.secured()
    reply = "The kitchen is down the stairs."
    heard = await talk.exchange(alice, "Where can I find some food?", reply, lose=0.03, reorder=0.1)
    assert mostly(heard, reply)

    await talk.room.voice.move_server()
    await talk.room.voice.secured()
    assert mostly(await talk.exchange(alice, "Is the weather good today?", reply), reply)
    assert talk.room.voice.unencrypted_frames == 0

    refused(await server.bob.command(talk.thread, "voice hangup"), "other players' call")
    await server.do(talk.thread, "voice hangup")
    await talk.until(lambda: not talk.room.voice.bot_present)
    assert "no longer listening" in talk.room.transcript()
    assert "spoken conversation" not in await server.heard(talk.thread)

    # The transcript stands for the post, as a typed message would.
    revision = (await server.timeline(talk.thread)).revision
    await server.guild.add_member("mod", manage_messages=True).delete(post)
    await server.revised(talk.thread, revision + 1)
    assert "morning train" not in await server.heard(talk.thread)


async def test_talking_over_it_keeps_only_what_was_said(server, talk):
    alice = await talk.call()
    interruption = await talk.voice("Wait, stop there please.")
    still_writing = asyncio.Event()
    server.model.say(Reply(LONG, hold=still_writing, hold_after=28))
    server.model.reply_with = "Very well."
    await server.alice.say(talk.thread, "Tell me the plan.")
    await talk.told("Listen to me now.")
    await alice.speak(interruption)
    await talk.told("Very well.")
    await server.settled(talk.thread)

    broken, _ = said(talk.thread)
    assert LONG.startswith(broken.rstrip('—"')) and "warm coat" not in broken
    assert broken in server.prompt and "warm coat" not in server.prompt
    assert "stop" in words(server.prompt.rpartition(broken)[2])
    assert server.model.replies[0].aborted


async def test_a_cough_makes_no_turn_and_the_reply_goes_on(server, talk):
    alice = await talk.call()
    noise = random.Random(1)
    burst = (int(noise.gauss(0, 6000) * 0.9995**at) for at in range(6400))
    cough = Audio(b"".join(each.to_bytes(2, "little", signed=True) for each in burst))
    server.model.say(reply := "Come in and sit down. The kettle is on, and the bread is warm.")
    since = time.monotonic()
    await server.alice.say(talk.thread, "Hello.")
    await alice.hears(since)
    await alice.speak(joined(cough, silence(0.3), cough, silence(0.5)))
    await server.settled(talk.thread)
    assert said(talk.thread) == [reply] and not talk.transcripts
    assert len(server.model.replies) == 1


async def test_only_players_who_agreed_are_heard(server, talk):
    alice = await talk.call()
    await server.seat(talk.thread, server.bob)
    bob, admin = [await each.join_voice(talk.room) for each in (server.bob, server.admin)]
    await talk.told("Bob, I will not hear you until you agree")
    offer = talk.thread.messages[-1]
    await server.admin.click(offer, "Hear me")  # who has no seat
    await talk.room.voice.secured()
    private = await talk.voice("My password is purple elephant.")
    await asyncio.gather(bob.speak(private), admin.speak(private))
    await talk.exchange(alice, "Good evening to you all.", "Good evening.")

    await server.bob.click(offer, "Hear me")
    await server.alice.click(offer, "Stop hearing me")
    await admin.leave()
    await talk.room.voice.secured()
    await alice.speak(private)
    assert mostly(await talk.exchange(bob, "May I have a room?", "Of course you may."), "you may")
    assert [each.content.split("**")[1] for each in talk.transcripts] == ["Alice:", "Bob:"]
    assert "elephant" not in server.prompt.lower()
    quotes = await server.engine.privacy.erasing.quotes(server.bob.id)
    assert quotes.transcripts == [(talk.thread.id, talk.transcripts[-1].id)]


async def test_several_characters_answer_in_turn(server, talk):
    await server.do(talk.thread, "cast add", character="Ulgrim")
    alice = await talk.call()
    server.model.say("The door is open.", "The window is closed.")
    since = time.monotonic()
    await server.alice.say(talk.thread, "Maud, Ulgrim, what do you both see?")
    await talk.told("The window is closed.")
    await server.settled(talk.thread)
    await alice.quiet(0.2)
    heard = await server.engine.speech.transcribe(alice.audio(since))
    assert mostly(heard, "The door is open. The window is closed.")


async def test_a_private_story_is_not_spoken_before_outsiders(server):
    room = server.guild.add_channel("Booth", kind="voice")
    talk = Talk(server, await server.play(private=True), room)
    refused(await server.alice.command(talk.thread, "voice call"), "Join a voice channel")
    alice = await talk.call()
    refused(await server.alice.command(talk.thread, "voice call"), "already in a call")
    bob = await server.bob.join_voice(room)
    await talk.told("on hold while somebody in the voice channel cannot read this story")
    await server.exchange(talk.thread, "What is my secret?", "You fear the sea.")
    assert said(talk.thread) == ["You fear the sea."]
    assert not [frame for frame in (*bob.heard, *alice.heard) if frame.loud]

    await bob.leave()
    await talk.told("The call goes on.")
    await room.voice.kick_bot()
    await talk.told("The call has ended. I was disconnected")


@pytest.mark.parametrize("extra", [{"call_idle_seconds": 2}])
async def test_it_hangs_up_when_idle_or_alone(server, talk):
    alice = await server.alice.join_voice(talk.room)
    await talk.sees(server.alice)
    await server.alice.command(talk.thread, "voice call")
    await talk.told("The call has ended. Nobody has spoken")
    await server.alice.command(talk.thread, "voice call")
    await alice.leave()
    await talk.told("The call has ended. No player is left")
    await talk.until(lambda: not talk.room.voice.bot_present)


@pytest.mark.parametrize("extra", [{"call_price": 2, "daily_credits": 5}])
async def test_minutes_are_paid_for_until_the_credits_run_out(server, talk, monkeypatch):
    monkeypatch.setattr(service, "MINUTE", 0.5)
    await server.alice.join_voice(talk.room)
    await talk.sees(server.alice)
    offer = await server.alice.command(talk.thread, "voice call")
    assert "for each minute, costs 2 credits" in offer.text
    await server.alice.click(offer.message, "Spend 2 credits")
    await talk.told("The caller's credits have run out")
    refused(await server.alice.command(talk.thread, "voice call"), "you have 1")


async def test_filters_apply_to_both_sides(server, talk):
    await server.admin.command(server.channel, "admin settings", block_terms="elephant")
    alice = await talk.call()
    await alice.speak(await talk.voice("Look at that big elephant."))
    await talk.told("blocked")
    assert not talk.transcripts and not server.model.replies

    server.model.say("Elephant trouble is not for me, my dear friend.")
    await server.exchange(talk.thread, "Hello.")
    assert "lephant" not in talk.thread.transcript()
    assert not [frame for frame in alice.heard if frame.loud]


@pytest.mark.parametrize("extra", [{"voice": False}])
async def test_without_voice_a_call_says_how_to_get_it(server, talk):
    refused(await server.alice.command(talk.thread, "voice call"), "VOICE=true")
