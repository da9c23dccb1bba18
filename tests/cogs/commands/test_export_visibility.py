"""An export or a map holds only what its reader could read in Discord."""

import pytest

from bot.domain.realms import Actor, server_realm
from tests.cogs.commands.test_players_privacy import branch_off

FORMATS = ("json", "jsonl", "html", "markdown")


async def exported(server, thread, by):
    """Every format and the map, as one text."""
    answers = [await by.command(thread, "story export", format=each) for each in FORMATS]
    for answer in answers[:2]:
        assert "/story import takes it back" in answer.text
    files = [answer.message.attachments[0].data.decode() for answer in answers]
    return "\n".join([*files, answers[0].text, (await by.command(thread, "story map")).text])


async def begun_in_secret(server, **options):
    thread = await server.play(**options)
    await server.exchange(thread, "My SECRET post.", "A SECRET reply.")
    await server.do(thread, "checkpoint save", name="SECRET moment")
    await server.exchange(thread, "More SECRET words.", "The last reply.")
    return thread


async def joined(server, thread):
    await server.exchange(thread, "Before Bob came.", "Still quiet.")
    await server.seat(thread, server.bob)
    await server.exchange(thread, "Bob is here.", "Welcome.", by=server.bob)
    return thread


async def test_a_guest_of_a_branch_gets_nothing_of_the_private_story_before_it(server):
    server.model.answerer = lambda request: '{"happened": "A SECRET summary."}'
    thread = await begun_in_secret(server, private=True)
    branch = await joined(server, await branch_off(server, thread, server.alice))
    await server.exchange(branch, "And on.", "And on it goes.")
    await server.engine.state.worker.settled()
    # Nor by way of a branch of his own, once the first story is gone.
    for place in (branch, own := await branch_off_again(server, branch)):
        text = await exported(server, place, server.bob)
        assert "SECRET" not in text and "you were not in are left out" in text
        for seen in ("The last reply.", "Before Bob came.", "Welcome."):
            assert seen in text
    text = await exported(server, branch, server.alice)
    assert "SECRET post" in text and "SECRET summary" in text and "left out" not in text

    await server.engine.stories.deletion.delete(owner(server), (await server.timeline(thread)).id)
    assert "SECRET" not in await exported(server, own, server.bob)
    (file,) = (await server.bob.command(own, "story export", format="json")).message.attachments
    await server.bob.command(server.channel, "story import", file=(file.filename, file.data))
    await server.settled(copy := server.channel.threads[-1])
    await server.exchange(copy, "Where were we?", by=server.bob)
    assert "Welcome." in server.prompt and "SECRET" not in server.prompt


async def branch_off_again(server, thread):
    await server.do(thread, "checkpoint save", by=server.bob, name="mine")
    await server.do(thread, "checkpoint branch", by=server.bob, name="mine")
    await server.settled(server.channel.threads[-1])
    return server.channel.threads[-1]


def owner(server):
    return Actor(server_realm(server.guild.id), server.alice.id, "Alice")


@pytest.mark.parametrize("how", ["imported", "reopened"])
async def test_nor_of_what_came_before_the_thread(server, how):
    thread, alice = await begun_in_secret(server, private=True), server.alice
    if how == "imported":
        (file,) = (await alice.command(thread, "story export", format="json")).message.attachments
        await alice.command(server.channel, "story import", file=(file.filename, file.data))
    else:
        await thread.delete()
        await server.restart()
        listing = await alice.command(server.channel, "story list")
        await alice.choose(listing.message, "1. Maud Ferrow & Alice (turn 4)")
    await server.settled(again := server.channel.threads[-1])
    text = await exported(server, await joined(server, again), server.bob)
    assert "SECRET" not in text and "Before Bob came." in text
    assert "SECRET post" in await exported(server, again, alice)


@pytest.mark.parametrize("private", [True, False])
async def test_whoever_could_scroll_back_gets_it_all(server, private):
    thread = await begun_in_secret(server, private=private)
    if private:  # he was let in late, and has since been removed
        branch = await branch_off(server, await joined(server, thread), server.bob)
        await server.do(thread, "story leave", user=server.bob)
    else:  # he only ever joins the branch, in the same channel
        branch = await joined(server, await branch_off(server, thread, server.alice))
    text = await exported(server, branch, server.bob)
    assert "SECRET post" in text and thread.messages[1].content[-30:-5] in text
    assert "left out" not in text
