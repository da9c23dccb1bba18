import asyncio

from bot.store import checkpoints, timelines, turns
from tests.cogs.server import said
from tests.sim.model import Reply


async def test_a_story_is_exported_and_another_player_imports_it(server):
    thread = await server.play()
    await server.exchange(thread, "The word is heron.", "Heron it is.")
    answer = await server.alice.command(thread, "story export", format="json")
    (file,) = answer.message.attachments
    assert answer.ephemeral and file.filename == "maud-ferrow-alice.json"
    assert not (await server.bob.command(thread, "story export")).message.attachments

    damaged = ("story.json", file.data.replace(b'"parent": 1,', b'"parent": 7,'))
    answer = await server.bob.command(server.channel, "story import", file=damaged)
    assert "damaged at line" in answer.text and server.channel.threads == [thread]

    upload = (file.filename, file.data)
    answer = await server.bob.command(server.channel, "story import", file=upload, private=True)
    copy = server.channel.threads[-1]
    await server.settled(copy)
    assert f"<#{copy.id}>" in answer.text and copy.private
    assert copy.messages[-1].content == "Heron it is."
    await server.exchange(copy, "What was the word?", by=server.bob)
    assert "The word is heron." in server.prompt and not server.discord.refusals


async def test_closed_stories_reopen_once_and_a_private_one_stays_private(server):
    locked, gone = await server.play("Tolly"), await server.play(private=True)
    await server.exchange(gone, "Hello", "Where we left off.")
    still_open = await server.play("Ulgrim")
    await locked.lock()
    await gone.delete()
    await server.restart()

    listing = await server.alice.command(server.channel, "story list")
    assert listing.ephemeral and f"<#{still_open.id}>" in listing.text
    assert listing.text.count("closed") == 2
    label = "2. Maud Ferrow & Alice (turn 2)"
    choices = [server.alice.choose(listing.message, label) for _ in range(2)]
    texts = [answer.text for answer in await asyncio.gather(*choices)]
    assert sum("already open" in text for text in texts) == 1
    reopened = server.channel.threads[-1]
    await server.settled(reopened)
    assert reopened.private and reopened.messages[-1].content == "Where we left off."
    assert "no stories" in (await server.bob.command(server.channel, "story list")).text


async def test_a_story_displaced_in_a_dm_is_reopened_or_deleted(server):
    alice, dm = server.alice, server.alice.dm
    for character in ("Maud", "Tolly"):
        await alice.command(dm, "play", character=character)
        await server.settled(dm)
    listing = await alice.command(dm, "story list")
    await alice.choose(listing.message, "2. Maud Ferrow & alice (turn 0)")
    assert (await server.timeline(dm)).title.startswith("Maud")

    ((_, tolly),) = await alice.autocomplete(dm, "story delete", "story", "tol")
    question = await alice.command(dm, "story delete", story=tolly)
    await alice.click(question.message, "Cancel")
    assert "Tolly" in (await alice.command(dm, "story list")).text
    question = await alice.command(dm, "story delete", story=tolly)
    await alice.click(question.message, "Delete")
    await server.discord.until(lambda: "Deleted" in question.message.text)
    assert "Tolly" not in (await alice.command(dm, "story list")).text


async def test_the_map_gives_every_name_as_text_too(server):
    thread = await server.play()
    timeline = await server.timeline(thread)
    async with server.engine.db.write() as tx:
        head = await turns.get(tx, timeline.head_id)
        for name in ["桜の下で", *(f"{n}" + "*🌙" * 39 for n in range(20))][::-1]:
            await checkpoints.add(tx, head, name, server.alice.id)
    answer = await server.alice.command(thread, "story map")
    assert answer.ephemeral and "桜の下で" in answer.text and "You are here" in answer.text
    (embed,) = answer.message.embeds
    assert "8 more" in embed["footer"]["text"]
    assert server.discord.cdn.file(embed["image"]["url"]).startswith(b"\x89PNG")
    assert "another player" in (await server.bob.command(thread, "story delete")).text
    assert not server.discord.refusals


async def test_a_long_list_turns_its_pages(server):
    timeline = await server.timeline(await server.play())
    async with server.engine.db.write() as tx:
        head = await turns.get(tx, timeline.head_id)
        for number in range(11):
            title = f"{number} " + "🌙*" * 80
            await timelines.add(tx, timeline.realm, server.alice.id, title, head, timeline.settings)
    listing = (await server.alice.command(server.channel, "story list")).message
    assert len(listing.selects[0].options) == 10
    await server.alice.click(listing, "Next")
    await server.discord.until(lambda: "12. Maud Ferrow" in listing.text)
    assert len(listing.selects[0].options) == 1 and not server.discord.refusals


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
