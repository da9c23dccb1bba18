"""What was written while the bot was not listening."""

import asyncio

from bot.store import bookmarks
from cogs.inbound import catch_up
from tests.cogs.inbound.support import posts, quiet
from tests.cogs.server import said
from tests.crashes.support import caught_up, down, histories_read
from tests.sim.discord import ProxyBot


async def heard(server, place):
    await caught_up(server, place)
    return [text for _, text, _ in await posts(server, place)]


async def test_missed_messages_get_one_reply_and_quiet_stories_cost_nothing(server):
    alice = server.alice
    thread, archived, _quiet = [await server.play() for _ in range(3)]
    await alice.command(alice.dm, "play", character="Maud")
    await quiet(server, alice.dm)
    texts = [f"Number {number}" for number in range(55)]  # more than may wait for a reply
    async with down(server):
        for text in texts:
            await alice.say(thread, text)
        await alice.say(alice.dm, "Psst")
        await alice.say(archived, "Anyone?")
        await archived.archive()
        before = len(server.discord.requests)
    assert await heard(server, thread) == texts and len(said(thread)) == 1
    assert await heard(server, alice.dm) == ["Psst"] and alice.dm.messages[-1].buttons
    assert await heard(server, archived) == ["Anyone?"] and len(server.model.replies) == 3
    places = sorted(str(each.id) for each in (thread, archived, alice.dm))
    assert sorted(histories_read(server, before)) == places

    before = len(server.discord.requests)
    await server.restart()
    assert await heard(server, thread) == texts and len(server.model.replies) == 3
    assert histories_read(server, before) == [str(alice.dm.id)]


async def test_a_live_message_waits_for_those_lost_with_a_session(server, monkeypatch):
    thread = await server.play()
    back = asyncio.Event()
    monkeypatch.setattr(server.client, "before_identify_hook", lambda *_, **__: back.wait())
    await server.discord.disconnect(resumable=False)
    await server.alice.say(thread, "Lost")
    back.set()
    await server.discord.until(lambda: server.discord.gateway.live)
    await server.alice.say(thread, "Live")
    assert await heard(server, thread) == ["Lost", "Live"]


async def test_what_was_passed_over_stays_so(server, monkeypatch):
    alice, bob, thread = server.alice, server.bob, await server.play()
    await server.seat(thread, bob)

    async def forgetful(*_):  # as a crash before each save would leave it
        pass

    monkeypatch.setattr(bookmarks, "advance", forgetful)
    for by, command, options, undoing in (
        (alice, "pause", {}, "pause"),
        (alice, "privacy optout", {}, "privacy optout"),
        (server.admin, "admin block", {"user": bob}, "admin unblock"),
    ):
        await by.command(thread, command, **options)
        await options.get("user", alice).say(thread, f"During {command}")
        await quiet(server, thread)
        await by.command(thread, undoing, **options)
        await server.restart()
        assert await heard(server, thread) == []


async def test_a_refusal_is_not_repeated_nor_an_erased_player_heard_again(server):
    alice, bob, thread = server.alice, server.bob, await server.play()
    await server.seat(thread, bob)
    await server.exchange(thread, "My secret", by=bob)
    await alice.say(thread, "", attachments=[("message.txt", b"\xff\xfe\xfa")])
    await quiet(server, thread)
    await server.restart()
    await server.engine.privacy.erasing.erase(bob.id)
    async with down(server):
        await alice.say(thread, "Hello")
    assert await heard(server, thread) == ["", "Hello"]
    assert thread.transcript().count("is not text") == 1


async def test_the_first_start_after_the_upgrade_digs_up_nothing(server):
    thread = await server.play()
    await server.exchange(thread, "One", "First.")
    async with server.engine.db.write() as tx:
        await tx.run("UPDATE timelines SET listening_since = NULL")
    async with down(server):
        await server.alice.say(thread, "Long ago")
    assert await heard(server, thread) == ["One"] and not histories_read(server)
    async with down(server):
        await server.alice.say(thread, "Two")
    assert await heard(server, thread) == ["One", "Two"]


async def test_past_the_bound_the_players_are_told(server, monkeypatch):
    thread = await server.play()
    monkeypatch.setattr(catch_up, "MOST_MESSAGES", 2)
    async with down(server):
        for text in ("One", "Two", "Three"):
            await server.alice.say(thread, text)
    assert await heard(server, thread) == ["Two", "Three"]
    monkeypatch.setattr(catch_up, "OLDEST", 0)
    async with down(server):
        await server.alice.say(thread, "Yesterday's")
    assert await heard(server, thread) == ["Two", "Three"]
    assert thread.transcript().count("I was away") == 2


async def test_edits_and_deletions_are_taken_up_with_a_missed_message(server):
    alice, thread = server.alice, await server.play()
    await server.exchange(thread, "One")
    await server.exchange(thread, "Two")
    one, two = [each for each in thread.messages if each.author is alice]
    async with down(server):
        await alice.edit(one, "Uno")
        await alice.delete(two)
        await alice.say(thread, "Three")
    assert await heard(server, thread) == ["Uno", "", "Three"]


async def test_a_newcomer_to_a_bound_channel_has_their_nickname(server):
    await server.admin.command(server.channel, "admin bind", character="Maud")
    await quiet(server, server.channel)
    async with down(server):
        await server.bob.say(server.channel, "Maud, a room please")
    await caught_up(server, server.channel)
    assert await posts(server, server.channel) == [("Bob", "Maud, a room please", server.bob.id)]


async def test_a_repost_keeps_its_original_and_one_without_is_asked_for_again(server):
    alice, thread, proxy = server.alice, await server.play(), ProxyBot(server.discord, "PluralKit")
    async with down(server):
        await proxy.say(alice, thread, "Unseen", "Vex")
    assert await heard(server, thread) == [] and "Send it again" in thread.transcript()
    await server.exchange(thread, "[Hello]")
    original = [each for each in thread.messages if each.author is alice][-1]
    async with down(server):
        await proxy.repost(original, "Hello", "Vex")
        await proxy.delete(original)
    assert await heard(server, thread) == ["[Hello]"]
    assert thread.transcript().count("Send it again") == 1
