"""/voice say and reading aloud, with Piper speaking and Whisper listening."""

import pytest

from bot.domain.realms import Actor, server_realm
from bot.engine.voice import read_aloud
from bot.providers.speech import codecs
from cogs.outbound.channels import DiscordPlace
from tests.cogs.cards import card
from tests.cogs.commands.test_reports import press, report, staffed
from tests.cogs.inbound.support import quiet
from tests.cogs.server import refused, said
from tests.cogs.voice.conftest import all_read, notices, recordings, sounds_like

PRICED = pytest.mark.parametrize("configured", [{"voice": True, "voice_message_price": 2}])


async def played(server, message):
    audio = await codecs.decode(message.attachments[0].data, 60)
    return await server.engine.speech.transcribe(audio)


async def balance(server, person):
    actor = Actor(server_realm(server.guild.id), person.id, "")
    return (await server.engine.budgets.credits.ledger(actor)).balance


async def agree(server, person, offer):
    """Accepts a price, and returns what the command then says."""
    shown = len(offer.messages)
    await person.click(offer.message, "Spend 2 credits")
    await server.discord.until(lambda: len(offer.messages) > shown)
    return offer.messages[-1].text


async def mute_character(server):
    voice = {"engine": "remote", "name": "alloy"}
    file = card("Pell", extensions={"greenroom": {"voice": voice}})
    await server.admin.command(server.channel, "character install", file=file)


async def test_a_recording_plays_the_words_of_the_reply_as_its_character(server, speaking):
    thread = await server.play()
    reply = await server.exchange(
        thread, "Hello", '*She opens the window.* "Good **morning** to you." ||A secret.||'
    )
    await server.do(thread, "voice say")
    [first] = recordings(thread)
    assert (first.author_name, first.webhook_id) == (reply.author_name, reply.webhook_id)
    assert speaking.calls[0][0] == "Good morning to you."
    assert sounds_like(await played(server, first), "good morning to you")

    await server.do(thread, "story settings", actions="narrate")
    server.discord.fail_next("POST", r"/webhooks/\d+/[^/]+$", 502)
    await server.do(thread, "voice say")
    [second] = recordings(thread)
    assert sounds_like(await played(server, second), "she opens the window good morning to you")

    await server.alice.say(thread, "And this?", reply_to=second)
    await quiet(server, thread)
    await server.guild.add_member("mo", manage_messages=True).delete(second)
    await quiet(server, thread)
    assert not reply.deleted and "She opens the window." in await server.heard(thread)
    assert not server.discord.refusals


async def test_recordings_where_the_bot_has_less_to_work_with(server, speaking, monkeypatch):
    dm = server.alice.dm
    await server.alice.command(dm, "play", character="Maud")
    await server.exchange(dm, "Hello", "Sit down.")
    await server.do(dm, "voice say")
    assert "Maud" in recordings(dm)[0].embeds[0]["author"]["name"]

    await server.channel.deny_bot("manage_webhooks")
    thread = await server.play()
    await server.exchange(thread, "Hello", "Sit down.")
    await server.do(thread, "voice say")
    [recording] = recordings(thread)
    assert recording.webhook_id is None and "Maud" in recording.text

    monkeypatch.setattr(DiscordPlace, "upload_limit", 100)
    refused(await server.do(thread, "voice say"), "larger than Discord allows")
    made = len(speaking.calls)
    await server.channel.deny_bot("attach_files")
    refused(await server.do(thread, "voice say"), "Attach Files")
    refused(await server.do(thread, "story settings", read_aloud="on"), "Attach Files")
    await server.channel.allow_bot("attach_files")

    await server.exchange(thread, "Well?", "*She nods.*")
    refused(await server.do(thread, "voice say"), "nothing to say aloud", "narrate")
    await server.exchange(thread, "Well?", "Mind the turnips.")
    await server.admin.command(server.channel, "admin settings", block_terms="turnips")
    refused(await server.do(thread, "voice say"), "not read aloud")
    assert len(speaking.calls) == made and recordings(thread) == [recording]
    assert not server.discord.refusals


async def test_a_recording_goes_with_its_reply(server):
    desk, mo = await staffed(server)
    thread, alice = await server.play(), server.alice

    async def recorded():
        await server.do(thread, "voice say")
        [recording] = recordings(thread)
        return recording

    await server.exchange(thread, "Hello", "One.")
    await recorded()
    server.model.say("Two.")
    await server.do(thread, "retry")
    assert not recordings(thread)

    reply = thread.messages[-1]
    await recorded()
    await server.press(reply, "Previous", lambda: reply.content == "One.")
    assert not recordings(thread)

    await recorded()
    await alice.submit((await alice.menu(reply, "Edit reply")).modal, {"Reply": "Three."})
    await server.discord.until(lambda: reply.content == "Three.")
    assert not recordings(thread)

    await recorded()
    await server.restart()
    await server.do(thread, "undo")
    assert not recordings(thread)

    reply = await server.exchange(thread, "Again", "Four.")
    await recorded()
    await mo.delete(reply)
    await quiet(server, thread)
    assert not recordings(thread)

    await server.exchange(thread, "Again", "Five.")
    await report(server.bob, await recorded())
    assert "Removed." in await press(mo, desk.messages[0], "Remove")
    assert not recordings(thread) and not said(thread)


async def test_every_reply_is_read_in_order_and_the_text_never_waits(server, speaking, monkeypatch):
    monkeypatch.setattr(read_aloud, "MAX_WAITING", 3)
    thread = await server.play()
    await server.exchange(thread, "Hello", "Unread.")
    answer = await server.do(thread, "story settings", read_aloud="on")
    assert "Read replies aloud:** Always" in answer.text
    await server.do(thread, "cast add", character="Tolly")
    await all_read(server, thread)
    speaking.calls.clear()
    before = len(recordings(thread))

    speaking.go_on.clear()
    await server.exchange(thread, "Maud?", "Taken back.")
    await speaking.asked(1)
    await server.do(thread, "undo")
    for post, reply in [("Maud?", "Lost."), ("Maud?", "One."), ("Maud?", "*Nods.*")]:
        await server.exchange(thread, post, reply)
    await server.exchange(thread, "Tolly?", "Two.")
    assert said(thread)[-1] == "Two." and len(recordings(thread)) == before
    speaking.go_on.set()
    await all_read(server, thread)
    [_, (one, mauds), (two, tollys)] = speaking.calls
    assert (one, two) == ("One.", "Two.") and mauds != tollys
    assert [each.author_name.split()[0] for each in recordings(thread)[before:]] == [
        "Maud",
        "Tolly",
    ]
    assert len(notices(thread, "faster than I can read")) == 1

    monkeypatch.setattr(server.engine.voice.read_aloud, "_on_call", lambda _: True)
    await server.exchange(thread, "Maud?", "Said in a call.")
    await all_read(server, thread)
    assert len(speaking.calls) == 3


async def test_a_reply_taken_back_during_the_upload_loses_its_recording(server, monkeypatch):
    thread, sender = await server.play(), server.client.sender
    await server.exchange(thread, "Hello", "One.")
    upload = sender.upload

    async def overtaken(*given):
        await server.do(thread, "undo")
        return await upload(*given)

    monkeypatch.setattr(sender, "upload", overtaken)
    refused(await server.do(thread, "voice say"), "taken back")
    assert not recordings(thread)


@PRICED
async def test_only_one_who_saw_the_price_pays_it(server, speaking):
    thread, alice, bob = await server.play(), server.alice, server.bob
    await server.seat(thread, bob)
    await server.exchange(thread, "Hello", "One.")
    refused(await bob.command(thread, "voice say"), "costs 2 credits", "you have 0")
    for person, amount in ((alice, 4), (bob, 10)):
        await server.admin.command(server.channel, "admin credits", user=person, amount=amount)
    assert "posted" in await agree(server, bob, await bob.command(thread, "voice say"))

    offer = await alice.command(thread, "story settings", read_aloud="on")
    assert "for each reply read aloud, costs 2 credits" in offer.text
    await alice.click(offer.message, "Cancel")
    assert (await server.timeline(thread)).settings.read_aloud == "off"
    await agree(server, alice, await alice.command(thread, "story settings", read_aloud="on"))
    for _ in range(4):
        reply = await server.exchange(thread, "More", "Two.", by=bob)
        await all_read(server, thread)
    assert speaking.payers == [bob.id, alice.id, alice.id] and len(recordings(thread)) == 3
    assert len(notices(thread, "you have 0")) == 1

    await bob.menu(reply, "Branch from here")
    branch = server.channel.threads[-1]
    await server.settled(branch)
    await server.exchange(branch, "Mine", "Three.", by=bob)
    await all_read(server, branch)
    assert notices(branch, "nobody here has agreed") and not recordings(branch)

    await server.admin.command(server.channel, "admin credits", user=alice, amount=9)
    server.engine.voice.recordings.price = 3
    await server.exchange(thread, "More", "Four.")
    await all_read(server, thread)
    assert (await balance(server, alice), await balance(server, bob)) == (9, 8)
    assert notices(thread, "nobody here has agreed")


@PRICED
async def test_an_unavailable_voice_is_told_once_and_costs_nothing(server):
    alice = server.alice
    await mute_character(server)
    await server.admin.command(server.channel, "admin credits", user=alice, amount=2)
    thread = await server.play("Pell")
    offer = await alice.command(thread, "voice say")
    assert "alloy is unavailable" in await agree(server, alice, offer)
    await agree(server, alice, await alice.command(thread, "story settings", read_aloud="on"))
    for _ in range(3):
        await server.exchange(thread, "Hello", "Evening.")
        await all_read(server, thread)
    assert len(notices(thread, "alloy is unavailable")) == 1 and not recordings(thread)
    assert await balance(server, alice) == 2
