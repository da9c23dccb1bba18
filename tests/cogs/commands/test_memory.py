"""Memories as players meet them, in simulated Discord."""

import pytest

from tests.cogs.memory import FACT, SAID, keep_first, listed, next_story, press, tell

WARMER = [{"reason": "Alice was kind.", "warmth": "much more", "trust": "much more"}]


async def test_a_kept_memory_reaches_the_next_story_and_no_other(server):
    alice, discord, thread = server.alice, server.discord, await server.play()
    await tell(server, thread, SAID, {"text": FACT, "feeling": "proud"})
    marker = thread.messages[-1]
    assert marker.content.startswith("-# ") and "/memory review" in marker.content
    assert "ferret" not in marker.text and not marker.pings
    assert FACT not in await next_story(server, private=True)

    await keep_first(server)
    assert f"{FACT} (the feeling: proud)" in await next_story(server)
    assert FACT in await next_story(server, private=True)

    other = discord.add_guild("Elsewhere")
    other.add_member(alice, nick="Alice")
    lobby = other.add_channel("lobby")
    await server.restart()
    cast = await alice.autocomplete(server.channel, "play", "character", "")
    stranger = next(name for name, _ in cast if "Maud" not in name)
    for character, options in (
        ("Maud", {"by": server.bob}),
        (stranger, {"private": True}),
        ("Maud", {"channel": lobby, "private": True}),
    ):
        assert "Quillon" not in await next_story(server, character, post="A ferret?", **options)
    for name in ("First", "Wren"):  # a first persona would go on with it
        await alice.command(server.channel, "persona create", name=name, description="A clerk.")
    assert "Quillon" not in await next_story(server, post="A ferret?", private=True)
    assert "Quillon" not in await listed(server, by=server.bob) + await listed(server, lobby)
    assert not discord.refusals


async def test_a_private_memory_meets_an_audience_only_by_consent(server):
    alice = server.alice
    await tell(server, await server.play(private=True))
    await keep_first(server)
    assert "Pinned" in (await alice.command(server.channel, "memory pin", memory="1")).text
    thread = await server.play()
    assert FACT not in await server.heard(thread)
    await server.do(thread, "memory mode", server.bob, share_here=True)
    assert FACT not in await server.heard(thread)

    assert "whoever reads" in (await server.do(thread, "memory mode", share_here=True)).text
    await server.do(thread, "undo")
    assert FACT in await server.heard(thread)
    assert FACT not in await next_story(server)
    await server.do(thread, "memory mode", share_here=False)
    assert FACT not in await server.heard(thread)


async def test_a_story_says_which_memories_it_can_use_and_one_press_lets_in_the_rest(server):
    alice, channel, pinned = server.alice, server.channel, "Alice fears @everyone."
    await tell(server, await server.play())
    await keep_first(server)
    await alice.command(channel, "memory add", text=pinned, character="Maud")
    await alice.command(channel, "memory pin", memory="fears")

    begun = await alice.command(channel, "play", character="Maud")
    await server.settled(thread := channel.threads[-1])
    assert "can use 1 memory of you" in begun.text and "Alice fears" in begun.text
    assert begun.ephemeral and not begun.message.pings and FACT not in begun.text
    assert pinned not in await server.heard(thread)
    assert (await listed(server, thread)).count("not in this story") == 1

    pressed = await alice.click(begun.message, "Use them here")
    assert pressed.ephemeral and "share_here:False" in pressed.text
    assert pinned in await server.heard(thread) and FACT in server.prompt
    assert "not in this story" not in await listed(server, thread)
    assert "nothing was done" in (await alice.click(begun.message, "Use them here")).text
    assert pinned not in await next_story(server)
    assert not server.discord.refusals


async def test_a_press_lets_in_no_memory_that_its_offer_did_not_cover(server):
    alice, secret = server.alice, "Alice has been ill."
    await tell(server, await server.play())
    begun = await alice.command(server.channel, "play", character="Maud")
    await server.settled(thread := server.channel.threads[-1])
    assert "Others can read" not in begun.text
    await tell(server, await server.play(private=True), "I have been ill.", secret)

    again = await alice.click(begun.message, "Use them here")
    assert "nothing was done" in again.text and secret in again.text
    assert "Others can read" in again.text
    assert secret not in await server.heard(thread) and FACT not in server.prompt


@pytest.mark.parametrize("configured", [{"context_tokens": 2048}])
async def test_a_player_with_many_memories_shuts_out_nobody(server):
    thread = await server.play()
    await server.do(thread, "memory add", text=FACT)
    await server.do(thread, "story invite", user=server.bob)
    await server.exchange(thread, "Hello.", by=server.bob)
    for number in range(40):
        await server.bob.command(thread, "memory add", text=f"Bob once visited town {number}.")
    assert FACT in await server.heard(thread) and "town 39." in server.prompt
    assert 8 < server.prompt.count("visited town") < 40


async def test_review_keeps_edits_and_discards(server):
    alice, thread = server.alice, await server.play()
    facts = [FACT, "Alice fears *deep* water @everyone.", "Alice owes the miller money."]
    await tell(server, thread, SAID, *facts)
    review = (await alice.command(thread, "memory review")).message
    assert review.ephemeral and not review.pings and "\\*deep\\*" in review.text
    assert f"/{thread.id}/" in review.text
    await press(server, review, "Later")
    await press(server, review, "Discard")
    form = (await alice.click(review, "Edit")).modal
    assert form.fields == {"Memory": facts[2]}
    await alice.submit(form, {"Memory": "Alice has paid the miller."})
    await server.discord.until(lambda: "Done" in review.text)
    assert review.text == "Done: 1 kept, 1 discarded, 1 left for later."

    markers = [m for m in thread.messages if "💭" in m.content]
    await tell(server, thread, "As I said.", "Alice fears deep water, @everyone!", FACT)
    shown = await listed(server)
    assert shown.count("Quillon") == 1 and "water" not in shown and "has paid" in shown
    assert [m for m in thread.messages if "💭" in m.content] == markers

    await tell(server, thread, "More.", "Alice collects stamps.")
    review = (await alice.command(thread, "memory review")).message
    question = (await alice.click(review, "Discard all")).message
    await press(server, question, "Discard")
    assert question.text == "Discarded 2 memories." and "waiting" not in await listed(server)
    assert not server.discord.refusals


async def test_waiting_memories_are_offered_at_a_new_chapter_and_on_play(server):
    alice, thread = server.alice, await server.play()
    await server.do(thread, "story settings", pace="fast")
    await tell(server, thread, feelings=WARMER)
    await tell(server, thread, "Kind words.", feelings=WARMER)
    line, offer = thread.messages[-2:]
    assert "Chapter 2" in line.content and "ferret" not in offer.text and not offer.pings
    for label in ("Keep all", "Review"):
        answer = await server.bob.click(offer, label)
        assert answer.ephemeral and "No memories of yours" in answer.text
    assert FACT in (await alice.click(offer, "Review")).text

    begun = await alice.command(server.channel, "play", character="Maud")
    assert begun.ephemeral and "no memories" in begun.text and FACT in begun.text
    kept = await alice.click(begun.message, "Use them here")
    assert kept.ephemeral and "can use 1 memory" in kept.text
    await server.settled(server.channel.threads[-1])
    assert FACT in await server.heard(server.channel.threads[-1])
    again = await alice.command(server.channel, "play", character="Maud")
    assert [each.label for each in again.message.buttons] == ["Play the sequel instead"]


async def test_memories_are_added_found_changed_and_forgotten_by_hand(server):
    alice, channel, thread = server.alice, server.channel, await server.play()
    assert "Maud will remember" in (await server.do(thread, "memory add", text=FACT)).text
    await server.do(thread, "undo")
    assert FACT not in await listed(server)
    assert not [m for m in thread.messages if "ferret" in m.text and not m.ephemeral]
    await server.do(thread, "redo")
    assert FACT in await server.heard(thread)

    reply = await server.exchange(thread, "Promise?", "I will light the lamp for you.")
    assert "Maud: I will light" in (await alice.menu(reply, "Remember this")).text
    chat = await server.bob.say(channel, "The fair is on Sunday.")
    form = (await alice.menu(chat, "Remember this")).modal
    assert "private" in (await alice.submit(form, {"Who should remember it": "Maud"})).text
    for options, why in (
        ({"text": "x"}, "which character"),
        ({"text": "x" * 301, "character": "Maud"}, "300 characters"),
    ):
        assert why in (await alice.command(channel, "memory add", **options)).text

    found = (await alice.command(channel, "memory search", query="ferrets")).text
    assert FACT in found and "Sunday" not in found
    [(_, value)] = await alice.autocomplete(channel, "memory edit", "memory", "ferret")
    for command in ("memory pin", "memory forget", "memory edit"):
        assert "no such memory" in (await server.bob.command(channel, command, memory=value)).text
    form = (await alice.command(channel, "memory edit", memory=value)).modal
    assert "Saved" in (await alice.submit(form, {"Memory": "Alice keeps a stoat."})).text

    for options, left in (({"memory": "stoat"}, "Sunday"), ({"character": "Maud"}, "No memories")):
        question = (await alice.command(channel, "memory forget", **options)).message
        await alice.click(question, "Forget")
        await server.discord.until(lambda asked=question: "Forgotten" in asked.text)
        shown = await listed(server)
        assert "stoat" not in shown and left in shown
    assert not server.discord.refusals


async def test_an_edited_or_deleted_post_takes_its_memories_with_it(server):
    thread = await server.play()
    await tell(server, thread)
    await keep_first(server)
    revision = (await server.timeline(thread)).revision
    await server.alice.delete(next(m for m in thread.messages if m.content == SAID))
    await server.revised(thread, revision + 1)
    assert "Quillon" not in await listed(server) + await next_story(server)
