"""Live calls, with real encryption, Opus, recognition and synthesis."""

import asyncio
import random
import time

import pytest

from bot.domain.speech import Audio
from bot.engine.calls import service
from tests.cogs.calls.story_call import StoryCall, joined, mostly, silence, words
from tests.cogs.images.support import balance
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
async def story_call(server):
    room = server.guild.add_channel("Booth", kind="voice")
    return StoryCall(server, await server.play(), room)


async def test_a_sentence_reaches_the_prompt_and_the_reply_comes_back_aloud(server, story_call):
    alice = await story_call.call()
    assert "I am listening" in story_call.room.transcript()
    question, reply = "What time does the morning train leave?", "It leaves after breakfast."
    heard = await story_call.exchange(alice, question, f'*She checks the clock.* "{reply}"')
    assert mostly(heard, reply) and "clock" not in heard
    assert mostly(server.prompt.rpartition("Alice:")[2], question)
    assert "spoken conversation" in server.prompt
    post, answer = story_call.thread.messages[-2:]
    assert post.content.startswith("🎤 **Alice:**") and mostly(post.content, question)
    assert answer.content == f'*She checks the clock.* "{reply}"'

    await story_call.room.voice.rekey()
    await story_call.room.voice.secured()
    reply = "The kitchen is down the stairs."
    heard = await story_call.exchange(
        alice, "Where can I find some food?", reply, lose=0.03, reorder=0.1
    )
    assert mostly(heard, reply)

    await story_call.room.voice.move_server()
    await story_call.room.voice.secured()
    assert mostly(await story_call.exchange(alice, "Is the weather good today?", reply), reply)
    assert story_call.room.voice.unencrypted_frames == 0

    refused(await server.bob.command(story_call.thread, "voice hangup"), "other players' call")
    await server.do(story_call.thread, "voice hangup")
    await story_call.until(lambda: not story_call.room.voice.bot_present)
    assert "no longer listening" in story_call.room.transcript()
    assert "spoken conversation" not in await server.heard(story_call.thread)

    # The transcript stands for the post, as a typed message would.
    revision = (await server.timeline(story_call.thread)).revision
    await server.guild.add_member("mod", manage_messages=True).delete(post)
    await server.revised(story_call.thread, revision + 1)
    assert "morning train" not in await server.heard(story_call.thread)


async def test_talking_over_it_keeps_only_what_was_said(server, story_call):
    alice = await story_call.call()
    interruption = await story_call.voice("Wait, stop there please.")
    still_writing = asyncio.Event()
    server.model.say(Reply(LONG, hold=still_writing, hold_after=28))
    server.model.reply_with = "Very well."
    await server.alice.say(story_call.thread, "Tell me the plan.")
    await story_call.told("Listen to me now.")
    await alice.speak(interruption)
    await story_call.told("Very well.")
    await server.settled(story_call.thread)

    broken, _ = said(story_call.thread)
    assert LONG.startswith(broken.rstrip('—"')) and "warm coat" not in broken
    assert broken in server.prompt and "warm coat" not in server.prompt
    assert "stop" in words(server.prompt.rpartition(broken)[2])
    assert server.model.replies[0].aborted


async def test_a_cough_makes_no_turn_and_the_reply_goes_on(server, story_call):
    alice = await story_call.call()
    noise = random.Random(1)
    burst = (int(noise.gauss(0, 6000) * 0.9995**at) for at in range(6400))
    cough = Audio(b"".join(each.to_bytes(2, "little", signed=True) for each in burst))
    server.model.say(reply := "Come in and sit down. The kettle is on, and the bread is warm.")
    since = time.monotonic()
    await server.alice.say(story_call.thread, "Hello.")
    await alice.hears(since)
    await alice.speak(joined(cough, silence(0.3), cough, silence(0.5)))
    await server.settled(story_call.thread)
    assert said(story_call.thread) == [reply] and not story_call.transcripts
    assert len(server.model.replies) == 1


async def test_only_players_who_agreed_are_heard(server, story_call):
    alice = await story_call.call()
    await server.seat(story_call.thread, server.bob)
    bob, admin = [await each.join_voice(story_call.room) for each in (server.bob, server.admin)]
    await story_call.told("Bob, I will not hear you until you agree")
    offer = story_call.thread.messages[-1]
    await server.admin.click(offer, "Hear me")  # who has no seat
    await story_call.room.voice.secured()
    private = await story_call.voice("My password is purple elephant.")
    await asyncio.gather(bob.speak(private), admin.speak(private))
    await story_call.exchange(alice, "Good evening to you all.", "Good evening.")

    await server.bob.click(offer, "Hear me")
    await server.alice.click(offer, "Stop hearing me")
    await admin.leave()
    await story_call.room.voice.secured()
    await alice.speak(private)
    assert mostly(
        await story_call.exchange(bob, "May I have a room?", "Of course you may."), "you may"
    )
    assert [each.content.split("**")[1] for each in story_call.transcripts] == ["Alice:", "Bob:"]
    assert "elephant" not in server.prompt.lower()
    quotes = await server.engine.privacy.erasing.quotes(server.bob.id)
    assert quotes.transcripts == [(story_call.thread.id, story_call.transcripts[-1].id)]


async def test_several_characters_answer_in_turn(server, story_call):
    await server.do(story_call.thread, "cast add", character="Ulgrim")
    alice = await story_call.call()
    server.model.say("The door is open.", "The window is closed.")
    since = time.monotonic()
    await server.alice.say(story_call.thread, "Maud, Ulgrim, what do you both see?")
    await story_call.told("The window is closed.")
    await server.settled(story_call.thread)
    await alice.quiet(0.2)
    heard = await server.engine.speech.transcribe(alice.audio(since))
    assert mostly(heard, "The door is open. The window is closed.")


async def test_a_private_story_is_not_spoken_before_outsiders(server):
    room = server.guild.add_channel("Booth", kind="voice")
    story_call = StoryCall(server, await server.play(private=True), room)
    refused(await server.alice.command(story_call.thread, "voice call"), "Join a voice channel")
    alice = await story_call.call()
    refused(await server.alice.command(story_call.thread, "voice call"), "already in a call")
    bob = await server.bob.join_voice(room)
    await story_call.told("on hold while somebody in the voice channel cannot read this story")
    await server.exchange(story_call.thread, "What is my secret?", "You fear the sea.")
    assert said(story_call.thread) == ["You fear the sea."]
    assert not [frame for frame in (*bob.heard, *alice.heard) if frame.loud]

    await bob.leave()
    await story_call.told("The call goes on.")
    await room.voice.kick_bot()
    await story_call.told("The call has ended. I was disconnected")


@pytest.mark.parametrize("extra", [{"call_idle_seconds": 2}])
async def test_it_hangs_up_when_idle_or_alone(server, story_call):
    alice = await server.alice.join_voice(story_call.room)
    await story_call.sees(server.alice)
    await server.alice.command(story_call.thread, "voice call")
    await story_call.told("The call has ended. Nobody has spoken")
    await server.alice.command(story_call.thread, "voice call")
    await alice.leave()
    await story_call.told("The call has ended. No player is left")
    await story_call.until(lambda: not story_call.room.voice.bot_present)


@pytest.mark.parametrize("extra", [{"call_price": 2, "daily_credits": 5}])
async def test_minutes_are_paid_for_until_the_credits_run_out(server, story_call, monkeypatch):
    monkeypatch.setattr(service, "MINUTE", 0.5)
    await server.alice.join_voice(story_call.room)
    await story_call.sees(server.alice)
    offer = await server.alice.command(story_call.thread, "voice call")
    assert "for each minute, costs 2 credits" in offer.text
    await server.alice.click(offer.message, "Spend 2 credits")
    await story_call.told("The caller's credits have run out")
    refused(await server.alice.command(story_call.thread, "voice call"), "you have 1")


@pytest.mark.parametrize("extra", [{"call_price": 2, "daily_credits": 5}])
async def test_a_call_that_no_voice_can_speak_in_costs_nothing(server, story_call):
    alice, thread = server.alice, story_call.thread
    caller = await alice.join_voice(story_call.room)
    await story_call.sees(alice)
    await server.do(thread, "story settings", language="Tagalog")
    offer = await alice.command(thread, "voice call")
    await alice.click(offer.message, "Spend 2 credits")
    await story_call.until(lambda: "does not speak Tagalog" in offer.messages[-1].text)
    assert not story_call.room.voice.bot_present and await balance(server) == 5

    await server.do(thread, "story settings", language="auto")
    offer = await alice.command(thread, "voice call")
    await alice.click(offer.message, "Spend 2 credits")
    await story_call.told("I am listening")
    await server.exchange(thread, "Hello.", '"ሰላም ነው።"')
    await story_call.told("The call costs nothing until a reply can be said aloud again.")
    assert "could not be said aloud. The character’s voice does not speak" in thread.transcript()
    assert said(thread) == ['"ሰላም ነው።"'] and await balance(server) == 5
    assert not [frame for frame in caller.heard if frame.loud]


async def test_filters_apply_to_both_sides(server, story_call):
    await server.admin.command(server.channel, "admin settings", block_terms="elephant")
    alice = await story_call.call()
    await alice.speak(await story_call.voice("Look at that big elephant."))
    await story_call.told("blocked")
    assert not story_call.transcripts and not server.model.replies

    server.model.say("Elephant trouble is not for me, my dear friend.")
    await server.exchange(story_call.thread, "Hello.")
    assert "lephant" not in story_call.thread.transcript()
    assert not [frame for frame in alice.heard if frame.loud]


@pytest.mark.parametrize("extra", [{"voice": False}])
async def test_without_voice_a_call_says_how_to_get_it(server, story_call):
    refused(await server.alice.command(story_call.thread, "voice call"), "VOICE=true")
