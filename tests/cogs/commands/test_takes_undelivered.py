"""Discord fails as a take is shown, and the thread and the story must still agree."""

from bot.domain.realms import Actor, server_realm
from tests.cogs.server import refused, said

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
