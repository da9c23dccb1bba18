"""Failures at awkward moments, after which the thread and the story must still agree."""

import asyncio
import json

from bot.domain.realms import Actor, server_realm
from tests.cogs.server import refused, said
from tests.sim.model import Reply

EDITING = r"/webhooks/.*/messages/\d+$"
AUTOMOD = 200000


async def two_takes(server):
    thread = await server.play()
    await server.exchange(thread, "Hi", "One.")
    server.model.say("Two.")
    await server.do(thread, "retry")
    return thread


async def test_a_reply_that_automod_blocks_gives_way_to_another_take(server):
    thread = await server.play()
    posting = f"/webhooks/{thread.messages[-1].webhook_id}/"
    server.discord.fail_next("POST", posting, 400, AUTOMOD, times=99)
    assert "/retry" in (await server.exchange(thread, "Hi", "Rude.")).text
    server.model.say("Polite.")
    await server.do(thread, "retry")
    assert len(server.model.replies) == 2


async def test_a_take_delivered_late_replaces_the_one_before(server):
    thread = await server.play()
    await server.exchange(thread, "Hi", "One.")
    await thread.parent.deny_bot("send_messages_in_threads")
    me = server.client.get_guild(server.guild.id).me
    seen = server.client.get_channel(thread.id)
    await server.discord.until(lambda: not seen.permissions_for(me).send_messages_in_threads)
    server.model.say("Two.")
    # Past the command's own check, as when the permission goes while the take is being written.
    alice = Actor(server_realm(server.guild.id), server.alice.id, "Alice")
    await server.engine.stories.steering.retry(alice, thread.id)
    await server.settled(thread)
    await server.stop()
    await thread.parent.allow_bot("send_messages_in_threads")
    await server.start()
    await server.discord.until(lambda: said(thread) == ["Two."])

    server.discord.fail_next("POST", r"/channels/\d+/messages$", 403, 50013)
    refused(await server.do(thread, "undo"), "That is done")


async def test_a_take_that_cannot_be_edited_in_is_posted_instead(server):
    thread = await two_takes(server)
    server.discord.fail_next("PATCH", EDITING, 400)
    await server.press(thread.messages[-1], "Previous", lambda: said(thread) == ["One."])


async def test_a_take_that_outlives_its_webhook_is_marked(server):
    thread = await two_takes(server)
    server.channel.delete_webhooks()
    mark = "could not remove Maud’s “Two.”"
    await server.press(thread.messages[-1], "Previous", lambda: mark in thread.messages[-1].text)
    assert said(thread)[-1] == "One."


async def test_a_guest_finds_the_story_in_their_list(server):
    thread = await server.play()
    await server.alice.command(thread, "story invite", user=server.bob)
    assert "no stories" in (await server.bob.command(server.channel, "story list")).text
    await server.bob.command(thread, "story join")
    listing = (await server.bob.command(server.channel, "story list")).text
    assert "as a guest" in listing and f"<#{thread.id}>" in listing


async def test_a_post_whose_thread_was_deleted_is_answered_on_reopening(server):
    thread = await server.play()
    server.model.say(Reply("Never.", hold=asyncio.Event()))
    await server.alice.say(thread, "Hi")
    await server.model.until(lambda: server.model.replies)
    await thread.delete()
    async with asyncio.timeout(60):
        while await server.timeline(thread):
            await asyncio.sleep(0.01)
    listing = (await server.alice.command(server.channel, "story list")).message
    server.model.say("At last.")
    await server.alice.choose(listing, "1. Maud Ferrow & Alice (turn 1)")
    await server.discord.until(lambda: said(server.channel.threads[-1]) == ["At last."])


async def test_autocomplete_follows_each_change_to_the_catalogue(server):
    async def offered(typed):
        found = await server.alice.autocomplete(server.channel, "play", "character", typed)
        return [name for name, _ in found]

    async def admin(command, **options):
        return await server.admin.command(server.channel, f"character {command}", **options)

    assert await offered("Ferrow") == ["Maud Ferrow"]
    card = {"name": "Pip Ferrow", "description": "A mouse.", "first_mes": "Squeak."}
    await admin("install", file=("pip.json", json.dumps(card).encode()))
    assert await offered("Ferrow") == ["Maud Ferrow", "Pip Ferrow"]
    await admin("retire", name="Maud")
    assert await offered("Ferrow") == ["Pip Ferrow"]
    refused(await server.alice.command(server.channel, "play", character="Lrona"), "Lorna Dietz")
    story = json.dumps({"format": "greenroom-story"}).encode()
    refused(await admin("install", file=("story.json", story)), "/story import")


async def test_an_undo_names_the_correction_that_goes_with_it(server):
    thread = await server.play()
    await server.exchange(thread, "Hi")
    await server.do(thread, "story set", field="location", value="The moon")
    await server.do(thread, "retry")
    await server.do(thread, "undo")
    assert "Alice’s “Hi” and setting location to “The moon”" in thread.messages[-1].text


async def test_a_guest_cannot_rewrite_the_original_from_their_branch(server):
    thread = await server.play()
    await server.seat(thread, server.bob)
    reply = await server.exchange(thread, "Maud, hello", "For Alice.")
    await server.bob.menu(reply, "Branch from here")
    branch = server.channel.threads[-1]
    await server.settled(branch)
    copy = branch.messages[-1]
    await server.exchange(branch, "Maud, it is me", by=server.bob)
    form = (await server.bob.menu(copy, "Edit reply")).modal
    refused(await server.bob.submit(form, {"Reply": "Forged."}), "another player")
    await server.exchange(thread, "Maud, again")
    assert "For Alice." in server.prompt
