import asyncio

from tests.cogs.cards import card
from tests.cogs.inbound.support import digested, quiet
from tests.cogs.server import said
from tests.sim.discord import ProxyBot
from tests.sim.model import Reply

WISH = "Un orage pourrait-il éclater ?"
LONG = "Pell was born on a barge in the year of the long frost, and learnt to read from the labels "
LONG += "of the tea chests that his aunt smuggled up the estuary by night."


async def narrated(server, thread, post, answer, until, verdict=None):
    """Posts, and returns what the narrator was asked."""
    await server.engine.state.worker.settled()
    server.model.answer(*filter(None, [verdict, answer]))
    await server.alice.say(thread, post)
    await server.discord.until(lambda: until in thread.transcript())
    await quiet(server, thread)
    return next(r.text for r in server.model.requests[::-1] if "out of character" in r.text)


async def test_nothing_meant_for_the_story_is_lost_and_chatter_costs_nothing(server):
    thread = await server.play()
    for chatter in ("brb", "(OOC: afk 5 min)", "OOC: back!"):
        await server.alice.say(thread, chatter)
    assert "table talk" in (await server.do(thread, "ooc", text="lol")).text
    await server.exchange(thread, "*I wave.*\n**OOC:** Could a storm roll in?")
    assert "Alice: *I wave.*\n[Direction, not spoken: Could a storm roll in?]" in server.prompt
    assert len(server.model.requests) == 1 and "brb" not in server.prompt

    await narrated(server, thread, f"OOC: {WISH}", "DIRECTION", "directs")
    assert f"[Direction, not spoken: {WISH}]" in server.prompt and len(said(thread)) == 2
    assert "Narrator" not in thread.transcript()

    await narrated(server, thread, "(OOC: Can she SWIM?)", "Like an eel.", "an eel.", "Question.")
    assert thread.messages[-1].content.endswith("Like an eel.")
    assert "SWIM" not in await server.heard(thread)

    await server.engine.state.worker.settled()
    server.model.answer("A small model rambles.")
    done = await server.do(thread, "ooc", text="Shouldn't she be ANGRY?")
    assert "Directed" in done.text and "ANGRY?]" in server.prompt
    assert "rambles" not in thread.transcript() + server.prompt

    await narrated(
        server, thread, "OOC: her AGE, and a FOG maybe?", "54.", "54.", "**QUESTION**, DIRECTION"
    )
    assert "FOG maybe?]" in server.prompt

    await server.engine.state.worker.settled()
    server.model.answer("")
    await server.do(thread, "ooc", text="Might he RETURN?")
    assert "RETURN?]" in server.prompt


async def deciding(server, thread, post, verdict):
    """Posts, and returns the message and what lets the narrator give its verdict."""
    await server.engine.state.worker.settled()
    go_on, before = asyncio.Event(), len(server.model.requests)
    server.model.answer(Reply(verdict, hold=go_on))
    message = await server.alice.say(thread, post)
    await server.model.until(lambda: any(r.held for r in server.model.requests[before:]))

    async def decide():
        go_on.set()
        await quiet(server, thread)

    return message, decide


async def stored(server, condition):
    """Waits for the words that the inbox holds."""
    async with asyncio.timeout(60):
        while True:
            async with server.engine.db.read() as tx:
                if condition([row[0] for row in await tx.all("SELECT direction FROM inbox")]):
                    return
            await asyncio.sleep(0.01)


async def test_what_the_narrator_hands_on_follows_its_message(server):
    thread, alice, proxy = await server.play(), server.alice, ProxyBot(server.discord)
    message, decide = await deciding(server, thread, "OOC: a STORM breaks", "DIRECTION")
    await decide()
    assert "STORM breaks]" in server.prompt
    await alice.edit(message, "OOC: a GALE breaks")
    await quiet(server, thread)
    assert "GALE" in await server.heard(thread) and "STORM" not in server.prompt
    await alice.delete(message)
    await quiet(server, thread)

    message, decide = await deciding(server, thread, f"OOC: {WISH}", "DIRECTION")
    await alice.delete(message)
    await stored(server, lambda words: WISH not in words)
    await decide()
    assert len(said(thread)) == 2

    message, decide = await deciding(server, thread, "OOC: the BELL rings", "DIRECTION")
    repost = await proxy.repost(message, "OOC: the BELL rings", "Vex")
    await proxy.delete(message)
    await decide()
    assert "BELL" in server.prompt and len(server.model.replies) == 3
    await proxy.delete(repost)
    await quiet(server, thread)
    await server.do(thread, "continue")
    for words in ("GALE", WISH, "BELL"):
        assert words not in server.prompt + thread.transcript()


async def test_table_talk_in_any_words_leaves_the_story_as_it_was(server):
    thread, bob = await server.play(), server.bob
    await server.seat(thread, bob)
    await server.exchange(thread, "Evening.", by=bob)
    _, decide = await deciding(server, thread, "OOC: my TRAIN is here", "CHATTER")
    await decide()
    asked, mine = len(server.model.requests), thread.messages[-1]
    await bob.say(thread, "OOC: Alice, I have to LEAVE in ten minutes")
    await bob.say(thread, "OOC: which TRAIN?", reply_to=mine)
    await digested(server)
    await stored(server, lambda words: not any(words))
    assert len(server.model.requests) == asked and len(said(thread)) == 1
    assert "Narrator" not in thread.transcript()

    await narrated(server, thread, "OOC: the guard turns to Bob", "It rambles.", "directs")
    await quiet(server, thread)
    assert "turns to Bob]" in server.prompt and "rambles" not in thread.transcript()
    assert "TRAIN" not in server.prompt and "LEAVE" not in server.prompt


async def test_the_narrator_has_the_cards_but_not_what_they_hide(server):
    hides = "<!-- HID --> {{// HID}} {{charPrompt}} He is secretly HID. ||HID||\n\nSecret: HID."
    entry = {"keys": ["barge"], "content": "HID", "enabled": True, "constant": True}
    pell = card(
        "Pell",
        f"{LONG} {hides}",
        personality="{{char}} is GRUFF.",
        scenario="{{user}} comes ABOARD.",
        character_book={"entries": [entry]},
        **dict.fromkeys(("system_prompt", "post_history_instructions", "mes_example"), "HID"),
    )
    await server.admin.command(server.channel, "character install", file=pell)
    thread = await server.play("Pell")
    await server.do(thread, "cast add", character="Maud")

    answer = f"On a barge. {LONG}"
    asked = await narrated(server, thread, "OOC: where was he born?", answer, "On a barge.")
    for known in (LONG, "Pell is GRUFF.", "Alice comes ABOARD.", "grey braid"):
        assert known in asked
    assert asked.count("where was he born") == 1
    assert "HID" not in asked and "has come to cross" not in asked
    assert "tea chests" not in thread.transcript()
    await narrated(server, thread, "OOC: tell me his description", LONG, "can't read out")
