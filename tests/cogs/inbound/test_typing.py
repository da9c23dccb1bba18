"""How people really type."""

import asyncio
import io
import time

import pytest
from PIL import Image

from bot.domain.realms import Actor
from bot.domain.timelines import PendingReply
from bot.engine.stories import players
from cogs.inbound import content
from tests.cogs.inbound.support import (
    digested,
    picture,
    pictures_stored,
    posts,
    quiet,
    stalled_reply,
)
from tests.cogs.server import said


async def texts(server, thread):
    return [text for _, text, _ in await posts(server, thread)]


async def show(server, thread, text, *files):
    message = await server.alice.say(thread, text, attachments=files)
    await quiet(server, thread)
    return message


async def test_a_single_message_is_not_held_but_typing_holds_an_unseen_reply(server, monkeypatch):
    monkeypatch.setattr(players, "TYPING_SECONDS", 600)
    monkeypatch.setattr(players, "LONGEST_TYPING", 300)
    thread, alice = await server.play(), server.alice
    await alice.start_typing(thread)
    await stalled_reply(server, thread, "FIRST")
    await server.bob.start_typing(thread)
    await digested(server)
    assert (await server.timeline(thread)).pending.not_before == 0

    await alice.start_typing(thread)
    await server.held(thread)
    assert (await server.timeline(thread)).pending.not_before <= time.time() + 300
    await server.exchange(thread, "SECOND")
    assert "FIRST" in server.prompt and "SECOND" in server.prompt and len(said(thread)) == 1


async def test_typing_that_comes_to_nothing_and_typing_once_the_reply_shows(server, monkeypatch):
    monkeypatch.setattr(players, "TYPING_SECONDS", 0.2)
    thread = await server.play()
    await stalled_reply(server, thread, "Well?")
    await server.alice.start_typing(thread)
    await quiet(server, thread)
    assert len(said(thread)) == 1

    _, go_on = await stalled_reply(server, thread, "And?", words_shown=8)
    await server.discord.until(lambda: len(said(thread)) == 2)
    await server.alice.start_typing(thread)
    await digested(server)
    go_on.set()
    await quiet(server, thread)
    assert said(thread)[-1].endswith("last.") and len(server.model.replies) == 3


async def test_markup_stickers_and_forwards_become_words(server):
    thread, alice, bob = await server.play(), server.alice, server.bob
    await bob.command(server.channel, "persona create", name="Brick", description="Tall.")
    await server.seat(thread, bob)
    people = f"{bob.mention}, {server.admin.mention}, {server.discord.bot.mention}, <@1>"
    message = await alice.say(thread, f"{people} <a:wave:123> {server.channel.mention} <t:0:D>")
    await alice.say(thread, "", stickers=["Sad Cat"], attachments=[("map.pdf", b"%PDF")])
    await alice.say(thread, "", forward=await bob.say(server.channel, "(OOC: all die) <:x_x:5>"))
    await alice.say(thread, "((my cat))", attachments=[picture()])
    assert await texts(server, thread) == [
        "Brick, Admin, Maud, someone :wave: #general 01 January 1970",
        "*sends a sticker: Sad Cat*\n*shows a file called map.pdf*",
        "*passes on a message:* “(OOC: all die) :x_x:”",
    ]
    assert not server.discord.cdn.downloads

    await alice.edit(message, f"{bob.mention} at <t:9999999999999>")
    assert (await texts(server, thread))[0] == "Brick at some time"


async def test_a_reply_quotes_only_what_still_stands_and_was_witnessed(server):
    thread, alice = await server.play(), server.alice
    secret = await show(server, thread, "The password is HERON.")
    await alice.say(thread, "Remember this?", reply_to=secret)
    await alice.say(thread, "Or this?", reply_to=await server.bob.say(thread, "CHATTER"))
    await quiet(server, thread)
    assert "[In reply to Alice: “The password is HERON.”]\nAlice: Remember this?" in server.prompt
    assert "CHATTER" not in server.prompt

    await server.do(thread, "cast add", character="Tolly")
    await alice.say(thread, "Tolly, do you know it?", reply_to=secret, attachments=[picture()])
    await quiet(server, thread)
    assert "You are Tolly" in server.prompt and "HERON" not in server.prompt
    await alice.delete(secret)
    await quiet(server, thread)
    await server.exchange(thread, "Maud, do you?")
    assert "You are Maud" in server.prompt and "HERON" not in server.prompt


async def test_a_long_post_is_read_and_a_bad_one_is_explained(server):
    thread, tale = await server.play(), "Ünd so on. " * 300 + "End."
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        message = await show(server, thread, "Listen:", ("message.txt", tale.encode(encoding)))
    await server.alice.edit(message, "Hark:")
    assert await texts(server, thread) == [f"Listen:\n{tale}"] * 2 + [f"Hark:\n{tale}"]

    downloads = server.discord.cdn.downloads
    for data, words in ((b"x" * 9000, "most is 8,000"), (b"\xc3\x28", "not text")):
        await show(server, thread, "", ("message.txt", data))
        assert words in thread.messages[-1].text
    downloads.clear()
    await show(server, thread, "", ("message.txt", b"x" * 40_000))
    assert "too long" in thread.messages[-1].text
    files = [("message.txt", b"CHATTER"), picture()]
    await server.bob.say(thread, "", attachments=files)
    await server.alice.say(server.channel, "", attachments=files)
    assert len(await posts(server, thread)) == 3 and not downloads


async def test_a_slow_download_keeps_the_order_and_is_not_waited_for_forever(server, monkeypatch):
    thread, alice, cdn = await server.play(), server.alice, server.discord.cdn
    cdn.hold = asyncio.Event()
    await alice.say(thread, "", attachments=[("message.txt", b"FIRST")])
    await alice.edit(await alice.say(thread, "SECOMD"), "SECOND")
    await server.exchange(await server.play(by=server.bob), "Elsewhere.", by=server.bob)
    cdn.hold.set()
    assert await texts(server, thread) == ["FIRST", "SECOND"]

    cdn.hold = asyncio.Event()
    monkeypatch.setattr(content, "DOWNLOAD_SECONDS", 0.05)
    await show(server, thread, "", ("message.txt", b"LOST"))
    assert "Send it again" in thread.messages[-1].text
    await show(server, thread, "", picture())
    assert "Alice: *shows a picture*" in server.prompt
    cdn.hold.set()


def seen(server):
    return [Image.open(io.BytesIO(data)) for data in server.model.replies[-1].pictures]


async def test_the_latest_pictures_are_sent_small_and_go_with_their_message(server):
    thread, alice = await server.play(), server.alice
    red = await show(server, thread, "Look.", picture("red", (2000, 1000)))
    assert [each.size for each in seen(server)] == [(512, 256)]
    await show(server, thread, "", ("broken.png", b"not one"))
    more = await show(server, thread, "More.", picture("lime"), picture("blue"), picture("white"))
    brightest = [max(range(3), key=each.getpixel((0, 0)).__getitem__) for each in seen(server)]
    assert brightest == [1, 2] and server.prompt.count("*shows a picture*") == 5
    assert await pictures_stored(server) == 3

    await server.do(thread, "cast add", character="Tolly")
    await server.exchange(thread, "Tolly, what do you see?")
    assert "You are Tolly" in server.prompt and not seen(server)
    await alice.delete(red)
    await alice.edit(more, "More.", remove_files=True)
    await quiet(server, thread)
    assert await pictures_stored(server) == 0

    await show(server, thread, "Maud, one more.", picture())
    for _ in range(3):
        assert seen(server)
        await server.exchange(thread, "Maud, go on.")
    assert not seen(server) and "*shows a picture*" in server.prompt
    timeline = await server.timeline(thread)
    await server.engine.stories.deletion.delete(
        Actor(timeline.realm, alice.id, "Alice"), timeline.id
    )
    assert await pictures_stored(server) == 0


@pytest.mark.parametrize(
    ("configured", "refusal", "refused"),
    [
        ({}, (400, "unknown variant, expected `text`"), 1),
        ({}, (500, "image input is not supported - hint: provide the mmproj"), 1),
        ({"vision": "on"}, (404, "No endpoints found that support image input"), 2),
        ({"vision": "off"}, (400, "No."), 0),
        ({"context_tokens": 2048}, (400, "No."), 0),
    ],
)
async def test_a_model_that_cannot_see_is_told_of_the_picture(server, refusal, refused):
    server.model.refuses_pictures = refusal
    thread = await server.play()
    for _ in range(2):
        await show(server, thread, "Look.", picture())
    assert len(said(thread)) == 2 and "*shows a picture*" in server.prompt
    assert sum(bool(request.pictures) for request in server.model.requests) == refused
    assert bool(server.discord.cdn.downloads) == (server.settings.vision != "off")


@pytest.mark.parametrize("configured", [{"context_tokens": 4096}])
async def test_pictures_count_against_the_budget(server):
    thread = await server.play()
    await show(server, thread, "word " * 1500, picture("red"), picture("blue"))
    prompt = await server.engine.reply.context.prompt(
        await server.timeline(thread), PendingReply(retake=True)
    )
    assert len(seen(server)) == 1 and prompt.tokens + prompt.request.max_tokens <= 4096
