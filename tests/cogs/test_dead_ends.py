"""Places where a player would otherwise be left with no answer."""

from tests.cogs.server import refused


async def test_a_dm_with_no_story_points_to_play_once(server):
    dm = server.alice.dm
    await server.alice.say(dm, "Hello?")
    await server.discord.until(lambda: "/play" in dm.transcript())
    await server.alice.say(dm, "Anyone?")
    await server.alice.command(dm, "play", character="Maud")
    assert dm.transcript().count("no story here") == 1


async def test_a_long_reply_is_edited_in_parts_and_a_lost_permission_is_named(server):
    thread = await server.play()
    reply = await server.exchange(thread, "Go on", "\n\n".join(["A long tale. " * 100] * 4))
    form = (await server.alice.menu(reply, "Edit reply")).modal
    await server.alice.submit(form, {"Reply": "Short.", "Part 2": "And sweet."})
    assert thread.messages[-1].content == "Short.\n\nAnd sweet."

    await server.channel.deny_bot("send_messages_in_threads")
    refused(await server.alice.command(thread, "retry"), "Send Messages in Threads")


async def test_a_name_that_cannot_be_seen_is_no_name(server):
    create = server.alice.command(server.channel, "persona create", name="\u200b", description="x")
    refused(await create, "needs a name")
