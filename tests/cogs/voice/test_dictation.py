"""Players' voice messages."""

import asyncio

import pytest

from bot.domain.cards import Voice
from bot.domain.speech import Audio
from bot.engine.voice.dictation import MOST_BYTES, MOST_SECONDS
from bot.providers.speech import codecs
from tests.cogs.commands.test_reports import press, report, staffed
from tests.cogs.inbound.support import digested, file_lost_before_the_deletion, posts, quiet
from tests.cogs.server import refused
from tests.cogs.voice.conftest import notices, sounds_like
from tests.sim.discord import ProxyBot

SIGN = "🎤"


def silence(seconds):
    return codecs.to_wav(Audio(bytes(2 * 4000 * seconds), 4000))


async def speak(server, place, hearing, heard, by=None):
    """Sends a voice message, in which the recogniser finds those words."""
    hearing.answers.append(heard)
    message = await (by or server.alice).send_voice_message(place, silence(1), 1)
    await quiet(server, place)
    return message


async def deleted(server, by, message):
    """Returns once the bot has the event, which it cannot finish with while it is listening."""
    event = asyncio.create_task(server.client.wait_for("raw_message_delete", timeout=60))
    await asyncio.sleep(0)
    await by.delete(message)
    await event


async def test_a_voice_message_becomes_a_turn_until_it_is_deleted(server, hearing):
    alice = server.alice
    await alice.command(server.channel, "persona create", name="W*ren", description="A drover.")
    thread, elsewhere = await server.play(), await server.play(by=server.bob)
    audio = await server.engine.speech.say(
        "I would like a room for the night.", Voice(name="en_US-john-medium")
    )
    ogg = await codecs.to_ogg(audio)

    hearing.go_on.clear()
    message = await alice.send_voice_message(thread, ogg, audio.seconds)
    await hearing.asked(1)
    await alice.say(thread, "And supper.")
    await server.discord.redeliver(message)
    other = await server.exchange(elsewhere, "Hello", "No waiting here.", by=server.bob)
    assert other.content == "No waiting here."
    hearing.go_on.set()

    [(speaker, spoken, author), (_, written, _)] = await posts(server, thread)
    assert sounds_like(spoken, "i would like a room for the night") and written == "And supper."
    assert (speaker, author) == ("W*ren", alice.id) and hearing.payers == [alice.id]
    assert spoken in server.prompt
    [transcript] = [each for each in thread.messages if SIGN in each.content]
    assert transcript.content == rf"{SIGN} **W\*ren:** {spoken}"
    assert [each for each in thread.messages if each.webhook_id][1].id > transcript.id
    stored = [each for each in server.settings.data_dir.rglob("*") if each.is_file()]
    assert not [each for each in stored if ogg[-200:] in each.read_bytes()]

    await server.restart()
    await server.discord.redeliver(message)
    message.edit({})
    assert (await posts(server, thread))[0][1] == spoken
    assert len(notices(thread, SIGN)) == len(server.discord.cdn.downloads) == 1
    await alice.delete(message)
    assert (await posts(server, thread))[0][1] == "" and transcript.deleted
    assert not server.discord.refusals


async def test_spoken_words_are_words_and_answer_to_the_same_rules(server, hearing):
    thread = await server.play()
    await speak(server, thread, hearing, "// (OOC: skip ahead) *waves* {{char}} @everyone (cont)")
    assert (await posts(server, thread))[0][1] == "OOC: skip ahead waves char @everyone cont"
    assert len(server.model.replies) == 1 and not any(each.pings for each in thread.messages)

    long = await speak(server, thread, hearing, "and so on " * 250)
    assert "".join(notices(thread, SIGN)).count("so") == 250
    await server.alice.delete(long)
    await server.admin.command(server.channel, "admin settings", block_terms="turnips")
    await speak(server, thread, hearing, "Pass the turnips.")
    assert notices(thread, "kept out of the story") and "turnips" not in thread.transcript()
    assert len(notices(thread, SIGN)) == 1

    await speak(server, thread, hearing, "Am I talking to a real person?")
    assert notices(thread, "every character here is an AI")


async def test_a_bad_voice_message_gets_one_clear_answer(server, hearing):
    thread, cdn = await server.play(), server.discord.cdn
    for data, seconds, answer, fetched in [
        (silence(1), MOST_SECONDS + 1, "the most is 2 minutes", False),
        (bytes(MOST_BYTES + 1), 1, "the most is 2 minutes", False),
        (silence(MOST_SECONDS + 5), 1, "longer than 2 minutes", True),
        (b"OggS, and then nothing like it", 1, "damaged", True),
        (silence(2), 2, "heard no words", True),
    ]:
        downloads = len(cdn.downloads)
        message = await server.alice.send_voice_message(thread, data, seconds)
        await server.discord.redeliver(message)
        await quiet(server, thread)
        assert thread.messages[-2] is message and answer in thread.messages[-1].content
        assert len(cdn.downloads) == downloads + fetched
    assert len(hearing.calls) == 1 and not await posts(server, thread)

    hearing.go_on.clear()
    hearing.answers.append("Never mind.")
    message = await server.alice.send_voice_message(thread, silence(1), 1)
    await hearing.asked(2)
    await deleted(server, server.alice, message)
    hearing.go_on.set()
    assert not await posts(server, thread) and not notices(thread, SIGN)


async def test_nobody_else_is_downloaded(server, hearing):
    alice, bob, admin = server.alice, server.bob, server.admin
    thread, inn = await server.play(), server.guild.add_channel("inn")

    async def ignored(person, place=thread):
        await person.send_voice_message(place, silence(1), 1)
        await digested(server)
        assert not server.discord.cdn.downloads and not notices(place, SIGN)

    await ignored(bob)
    assert notices(thread, "Want a seat?")
    await ignored(alice, server.channel)
    await server.do(thread, "pause")
    await ignored(alice)
    await server.do(thread, "pause")
    await admin.command(inn, "admin bind", character="Maud")
    await ignored(alice, inn)
    await server.seat(thread, bob)
    await admin.command(server.channel, "admin block", user=bob)
    await ignored(bob)
    await alice.command(server.channel, "privacy optout")
    await ignored(alice)
    assert not hearing.calls and not await posts(server, thread)


async def test_a_proxied_voice_message_is_heard_once(server, hearing):
    thread, proxy = await server.play(), ProxyBot(server.discord)
    original = await speak(server, thread, hearing, "Good evening.")
    repost = await proxy.repost(original, "", "Vex")
    await proxy.delete(original)
    assert await posts(server, thread) == [("Vex", "Good evening.", server.alice.id)]
    assert len(hearing.calls) == len(notices(thread, SIGN)) == 1
    await proxy.delete(repost)
    assert (await posts(server, thread))[0][1] == "" and not notices(thread, SIGN)

    # This time the original is gone before it can be fetched.
    server.discord.cdn.hold = asyncio.Event()
    hearing.answers.append("Still here.")
    original = await server.alice.send_voice_message(thread, silence(1), 1)
    await proxy.repost(original, "", "Vex")
    await deleted(server, proxy, original)
    server.discord.cdn.hold.set()
    assert (await posts(server, thread))[1][:2] == ("Vex", "Still here.")
    assert len(notices(thread, SIGN)) == 1 and not notices(thread, "could not be fetched")

    hearing.answers.append("And again.")
    await file_lost_before_the_deletion(
        server, proxy, lambda: server.alice.send_voice_message(thread, silence(1), 1)
    )
    assert (await posts(server, thread))[2][:2] == ("Vex", "And again.")
    assert not notices(thread, "could not be fetched")


@pytest.mark.parametrize("configured", [{"voice": True, "rate_burst": 1, "rate_per_minute": 0.1}])
async def test_a_flood_meets_the_rate_limit_before_it_is_downloaded(server, hearing):
    thread = await server.play()
    for _ in range(2):
        await speak(server, thread, hearing, "")
    assert "You have reached the limit" in thread.messages[-1].content
    assert len(server.discord.cdn.downloads) == 1


@pytest.mark.parametrize("configured", [{}])
async def test_without_voice_each_way_in_says_how_to_get_it(server):
    thread = await server.play()
    refused(await server.do(thread, "voice say"), "switched off", "scripts/start")
    refused(await server.do(thread, "story settings", read_aloud="on"), "switched off")
    await server.alice.send_voice_message(thread, silence(1), 1)
    assert not await posts(server, thread) and not server.discord.cdn.downloads
    assert all(each in thread.messages[-1].content for each in ("cannot hear", "scripts/start"))


async def test_a_reported_transcript_stands_for_its_post(server, hearing):
    desk, moderator = await staffed(server)
    thread = await server.play()
    await speak(server, thread, hearing, "Something rude.")
    await report(server.bob, next(each for each in thread.messages if SIGN in each.content))
    assert server.alice.mention in desk.messages[0].text
    await press(moderator, desk.messages[0], "Remove")
    assert (await posts(server, thread))[0][1] == ""
    await server.discord.until(lambda: not notices(thread, SIGN))


async def test_erasing_takes_only_that_players_transcripts_out_of_discord(server, hearing):
    alice, shared, solo = server.alice, await server.play(), await server.play()
    await server.seat(shared, server.bob)
    for place, by in ((shared, alice), (solo, alice), (shared, server.bob)):
        await speak(server, place, hearing, f"I am {by.name}.", by)
    await alice.click((await alice.command(server.channel, "privacy erase")).message, "Erase")
    await server.discord.until(lambda: len(notices(shared, SIGN) + notices(solo, SIGN)) == 1)
    assert "I am bob." in notices(shared, SIGN)[0]
