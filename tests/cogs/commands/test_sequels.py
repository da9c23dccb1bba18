"""/play sequel, as a player meets it."""

from bot.store import stops, turns
from tests.cogs.records import beat
from tests.cogs.server import refused

KISS = "Alice kissed Maud on the landing."
LEFT = {"gained": ["Alice's brass key", "Alice's oar"], "new_threads": ["Who rings the bell?"]}


async def first_story(server, **options):
    thread = await server.play(**options)
    felt = {"reason": "The kiss in the rain.", "warmth": "more", "turning_point": "milestone"}
    await beat(server, thread, happened=KISS, location="the landing", feelings=[felt], **LEFT)
    await server.exchange(thread, "I row off at dawn.", "*She waves the red shawl.*")
    return thread


async def sequel(server, **options):
    server.model.say("*A week on, the kettle is already on.*")
    return await server.play(sequel=True, **options)


def knows(server):
    found = [words in server.prompt for words in (KISS, "brass key", "in the rain", "red shawl.*")]
    assert len(set(found)) == 1, found
    return found[0]


async def test_a_sequel_opens_with_a_new_scene_that_knows_how_the_last_story_ended(server):
    refused(
        await server.alice.command(server.channel, "play", character="Maud", sequel=True),
        "no story",
    )
    await first_story(server)
    thread = await sequel(server)
    assert knows(server) and "Who rings the bell?" in server.prompt and not thread.private
    assert "no introductions" in server.prompt and "Location" not in server.prompt
    assert "the kettle" in thread.transcript() and "I'm Maud" not in thread.transcript()
    await server.do(thread, "suggest")
    asked = next(each.text for each in server.model.requests if "their next post" in each.text)
    assert all(words in asked for words in (KISS, "brass key", "red shawl"))

    await beat(server, thread, happened="Alice lost an oar.", lost=["oar"])
    await server.do(thread, "story set", field="open threads", value="- Who rings the bell?")
    status = (await server.do(thread, "story status")).text
    assert "brass key" in status and "in the rain" in status
    assert "oar" not in status.partition("Possessions")[2].partition("What has")[0]
    assert "Who rings" not in await server.heard(thread)
    for _ in range(2):
        await server.do(thread, "undo")
    assert "Who rings" in await server.heard(thread)

    await sequel(server)
    assert server.prompt.index(KISS) < server.prompt.index("Alice lost an oar.")
    assert "brass key" in server.prompt and "Alice's oar" not in server.prompt


async def test_a_private_story_is_told_only_in_private_or_with_consent(server):
    await first_story(server, private=True)
    private = await sequel(server)
    assert private.private and knows(server)
    await server.seat(private, server.bob)
    await server.heard(private)
    assert not knows(server)
    assert "brass key" not in (await server.do(private, "story status", by=server.bob)).text


async def test_a_public_sequel_to_a_private_story_keeps_only_how_they_stand(server):
    await first_story(server, private=True)
    server.model.say("*She nods.*")
    answer = await server.alice.command(
        server.channel, "play", character="Maud", sequel=True, private=False
    )
    await server.settled(thread := server.channel.threads[-1])
    assert not knows(server) and "invent nothing" in server.prompt
    assert "share_here" in answer.text
    assert "Warmth 22" in (await server.do(thread, "story status")).text
    await server.do(thread, "memory mode", share_here=True)
    await server.heard(thread)
    assert knows(server)


async def test_what_leaves_the_last_story_leaves_its_sequel(server):
    first = await first_story(server)
    thread = await sequel(server)
    await server.do(first, "undo")
    assert "red shawl.*" not in await server.heard(thread) and KISS in server.prompt
    question = await server.alice.command(first, "story delete")
    assert "sequel" in question.text
    await server.alice.click(question.message, question.message.buttons[0].label)
    await server.discord.until(lambda: "Deleted" in question.text)
    await server.heard(thread)
    assert not knows(server)


async def test_a_story_begun_afresh_can_become_the_sequel(server):
    alice = server.alice
    assert not (await alice.command(server.channel, "play", character="Maud")).message.buttons
    await first_story(server)
    offer = await alice.command(server.channel, "play", character="Maud")
    await server.settled(thread := server.channel.threads[-1])
    server.model.say("*A week on.*")
    await alice.click(offer.message, "Play the sequel instead")
    await server.discord.until(lambda: "A week on" in thread.transcript())
    assert thread is server.channel.threads[-1] and "I'm Maud" not in thread.transcript()
    assert knows(server) and not server.discord.refusals
    assert thread.transcript().count("Write here to play") == 1

    offer = await alice.command(server.channel, "play", character="Maud")
    await server.exchange(played := server.channel.threads[-1], "Hello again.", "Hm.")
    await alice.click(offer.message, "Play the sequel instead")
    await server.settled(server.channel.threads[-1])
    assert played is not server.channel.threads[-1] and await server.timeline(played)
    assert knows(server)


async def test_a_sequel_follows_the_story_that_was_played_and_its_narrator_knows_it(server):
    first = await first_story(server)
    await server.exchange(await server.play(fresh=True), "Oh. Wrong door.")
    answer = await server.alice.command(server.channel, "play", character="Maud", sequel=True)
    await server.settled(thread := server.channel.threads[-1])
    assert f"<#{first.id}>" in answer.text and knows(server)
    assert "Warmth 22" in (await server.do(thread, "story status")).text
    await server.do(thread, "ooc", text="What happened last time?")
    await server.model.until(lambda: "What happened last time?" in server.model.requests[-1].text)
    assert KISS in server.model.requests[-1].text


async def test_a_stopped_story_has_no_sequel(server):
    first = await first_story(server)
    thread = await sequel(server)
    timeline = await server.timeline(first)
    async with server.engine.db.write() as tx:
        await stops.add(tx, timeline, await turns.get(tx, timeline.head_id), server.alice.id, None)
    await server.heard(thread)
    assert not knows(server)
    await server.do(thread, "undo")
    answer = await server.alice.command(server.channel, "play", character="Maud", sequel=True)
    refused(answer, "stopped")


async def test_a_guest_who_is_erased_leaves_the_sequel_too(server):
    first = await first_story(server)
    await server.seat(first, server.bob)
    await beat(server, first, "I bury the zircon.", by=server.bob, happened="Bob buried a zircon.")
    server.model.say("*She wonders where Bob went.*")
    thread = await server.play(sequel=True)
    assert "Bob buried a zircon." in server.prompt and "I bury" not in server.prompt
    await beat(server, thread, happened="Maud dug for the zircon.", gained=["a spade"])
    await server.engine.privacy.erasing.erase(server.bob.id)
    prompt = await server.heard(thread) + (await server.do(thread, "story status")).text
    assert "zircon" not in prompt and "Bob" not in prompt
    assert "where someone went" in prompt and "a spade" in prompt and KISS in prompt
