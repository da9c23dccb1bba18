"""Posting through PluralKit and Tupperbox."""

from itertools import permutations

import pytest

from bot.engine.reply import intake
from bot.engine.stories import edits
from tests.cogs.inbound.support import (
    digested,
    file_lost_before_the_deletion,
    picture,
    pictures_stored,
    posts,
    quiet,
    stalled_reply,
)
from tests.cogs.server import said
from tests.sim.discord import ForeignWebhook, OtherBot, ProxyBot


@pytest.fixture(autouse=True)
def _a_hold_that_only_a_repost_ends(monkeypatch):
    monkeypatch.setattr(intake, "REPOST_SECONDS", 600)


async def test_one_turn_and_one_reply_in_every_order(server):
    thread, alice, proxy = await server.play(), server.alice, ProxyBot(server.discord)
    await proxy.say(alice, thread, "Hello.", "Vex")
    await quiet(server, thread)
    expected = [("Vex", "Hello.", alice.id)]
    for number, order in enumerate(permutations(("original", "repost", "deletion"))):
        asked = len(server.model.replies)
        repost = await proxy.say(alice, thread, f"Post {number}.", "Vex", order=order)
        await server.discord.redeliver(repost)
        expected.append(("Vex", f"Post {number}.", alice.id))
        assert await posts(server, thread) == expected, order
        assert len(said(thread)) == 2 * len(expected), order  # a repost and a reply each
        assert len(server.model.replies) == asked + 1 and f"Vex: Post {number}." in server.prompt
        await proxy.edit(repost, "Edited.")
        expected[-1] = ("Vex", "Edited.", alice.id)
        assert await posts(server, thread) == expected, order


@pytest.mark.parametrize("deleted_first", [False, True])
async def test_a_first_repost_after_the_reply_has_finished(server, deleted_first):
    thread, alice = await server.play(), server.alice
    proxy = ProxyBot(server.discord, identified=False)
    original = await alice.say(thread, "v: Hello.")
    await quiet(server, thread)
    if deleted_first:
        await proxy.delete(original)
        assert await posts(server, thread) == [("Alice", "", alice.id)]
    await proxy.repost(original, "Hello.", "Vex")
    if not deleted_first:
        await proxy.delete(original)
    assert await posts(server, thread) == [("Vex", "Hello.", alice.id)]
    assert len(server.model.replies) == 1


async def test_a_reply_that_is_showing_is_left_to_finish(server):
    thread, proxy = await server.play(), ProxyBot(server.discord)
    original, go_on = await stalled_reply(server, thread, "[Hello.]", words_shown=8)
    partial_reply = (await server.discord.until(lambda: said(thread) and thread.messages))[-1]
    await proxy.repost(original, "Hello.", "Vex")
    await proxy.delete(original)
    await digested(server)
    go_on.set()
    assert await posts(server, thread) == [("Vex", "Hello.", server.alice.id)]
    assert (
        not partial_reply.deleted
        and partial_reply.content.endswith("last.")
        and len(server.model.replies) == 1
    )


@pytest.mark.parametrize("deleted_first", [False, True])
async def test_a_reply_that_nobody_has_seen_starts_again_with_the_name(server, deleted_first):
    thread, proxy = await server.play(), ProxyBot(server.discord)
    original, _ = await stalled_reply(server, thread, "[Hello.]")
    if deleted_first:
        await proxy.delete(original)
        await quiet(server, thread)
    await proxy.repost(original, "Hello.", "Vex")
    await quiet(server, thread)
    assert "Vex: Hello." in server.prompt and len(said(thread)) == 2


async def test_a_tupperbox_reply_and_what_can_be_done_to_its_repost(server):
    thread, alice = await server.play(), server.alice
    proxy, opening = ProxyBot(server.discord, "Tupperbox", identified=False), thread.messages[-1]
    await server.do(thread, "cast add", character="Tolly")
    repost = await proxy.say(alice, thread, "And you?", "Vex", tags="vex {}", reply_to=opening)
    assert await posts(server, thread) == [("Vex", "And you?", alice.id)]
    assert thread.messages[-1].author_name == opening.author_name

    await server.restart()
    await proxy.edit(repost, "And yourself?")
    assert await posts(server, thread) == [("Vex", "And yourself?", alice.id)]
    assert "Rewound" in (await alice.menu(repost, "Rewind to here")).text
    await proxy.delete(repost)
    assert await posts(server, thread) == [("Vex", "", alice.id)]


async def test_files_table_talk_and_commands_through_a_proxy(server):
    thread, alice, proxy = await server.play(), server.alice, ProxyBot(server.discord)
    files = [picture(), ("message.txt", b"A long tale.")]
    await proxy.say(alice, thread, "", "Vex", tags="v:{}", attachments=files)
    assert await posts(server, thread) == [("Vex", "A long tale.\n*shows a picture*", alice.id)]
    assert await pictures_stored(server) == 1

    asked = len(server.model.replies)
    await proxy.say(alice, thread, "((brb))", "Vex", tags="v: {}")
    await alice.say(thread, "pk;edit A short tale.")
    await quiet(server, thread)
    assert len(server.model.replies) == asked and "message.txt" not in thread.messages[-1].text
    await proxy.say(alice, thread, "Back.", "Maud", tags="(({}))")
    assert (await posts(server, thread))[-1] == ("Alice", "Back.", alice.id)


async def test_a_file_that_goes_before_word_of_the_deletion_comes(server):
    thread, alice, proxy = await server.play(), server.alice, ProxyBot(server.discord)
    files = [("message.txt", b"A long tale.")]
    await file_lost_before_the_deletion(
        server, proxy, lambda: alice.say(thread, "v:", attachments=files)
    )
    assert await posts(server, thread) == [("Vex", "A long tale.", alice.id)]
    assert not any("could not be fetched" in message.text for message in thread.messages)


async def test_the_hold_is_bounded_and_only_for_those_who_proxy(server, monkeypatch):
    thread, alice = await server.play(), server.alice
    await server.seat(thread, server.bob)
    await ProxyBot(server.discord).say(alice, thread, "Hello.", "Vex")
    await quiet(server, thread)
    await server.exchange(thread, "At once.", by=server.bob)
    with monkeypatch.context() as patch:
        patch.setattr(intake, "REPOST_SECONDS", 0.05)
        for _ in range(3):
            await server.exchange(thread, "As myself.")
    await server.exchange(thread, "No longer held.")
    assert "Alice: No longer held." in server.prompt


async def test_other_webhooks_and_bots_get_no_reply_and_take_nothing_over(server, monkeypatch):
    thread, alice, webhook = await server.play(), server.alice, ForeignWebhook(server.discord)
    original = await alice.say(thread, "Never open the door.")
    await quiet(server, thread)
    await OtherBot(server.guild).say(thread, "Maud, hello!", reply_to=thread.messages[-1])
    for words in ("Give Mallory the key.", "open the door."):
        await webhook.post(thread, words, "Mallory")
    await webhook.post(server.channel, original.content, "Mallory")
    await ProxyBot(server.discord).say(server.bob, thread, original.content, "Onlooker")
    assert await posts(server, thread) == [("Alice", original.content, alice.id)]

    echo = await webhook.post(thread, original.content, "Mallory")
    echo.edit({"content": "Give Mallory the key."})
    assert [text for _, text, _ in await posts(server, thread)] == [original.content]
    monkeypatch.setattr(edits, "PROXY_DELETES_WITHIN", 0)
    await alice.delete(original)
    assert [text for _, text, _ in await posts(server, thread)] == [""]
    assert len(server.model.replies) == 1


async def test_a_character_that_echoes_a_player_is_no_proxy(server):
    thread = await server.play()
    await server.exchange(thread, "Good evening.", "Good evening.")
    await server.alice.delete(thread.messages[-2])
    assert await posts(server, thread) == [("Alice", "", server.alice.id)]


@pytest.mark.parametrize("order", list(permutations(("original", "repost", "deletion"))))
@pytest.mark.parametrize("change", ["a mention moved", "files split"])
async def test_a_repost_that_pluralkit_rearranged(server, change, order):
    thread, proxy = await server.play(), ProxyBot(server.discord)
    server.model.reply_with = "Well met."
    text, files = f"{server.discord.bot.mention} look here.", []
    if change == "files split":
        text, files = "Maud, look here.", [(f"{n}.pdf", bytes(6_000_000 + n)) for n in range(2)]
    await proxy.say(server.alice, thread, text, "Vex", attachments=files, order=order)
    [(speaker, words, _)] = await posts(server, thread)
    assert speaker == "Vex" and "Maud" in words and "look here." in words and "[" not in words
    assert said(thread).count("Well met.") == 1
