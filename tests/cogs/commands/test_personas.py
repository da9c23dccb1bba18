"""Whose relationship, memories and background a post has: first personas, and proxies."""

import json
import re

from tests.cogs.inbound.support import posts, quiet, stalled_reply
from tests.cogs.server import refused
from tests.sim.discord import ProxyBot

KIND = {"happened": "Talk.", "feelings": [{"reason": "She was kind.", "trust": "more"}]}


async def trust(server, thread):
    await server.engine.state.worker.settled()
    return int(re.search(r"Trust (\d+)", (await server.do(thread, "story status")).text)[1])


async def agree(server, answer, label, outcome):
    await server.alice.click(answer.message, label)
    await server.discord.until(lambda: outcome in answer.message.text)


async def test_a_first_persona_keeps_what_they_had_and_any_other_switch_asks(server):
    alice, channel, thread = server.alice, server.channel, await server.play(private=True)
    await server.exchange(thread, "Evening.")
    await server.do(thread, "story set", field="trust", value="77")
    await server.do(thread, "memory add", text="Alice fears moths.")
    await alice.command(channel, "persona create", name="Wren", description="A mapmaker.")
    assert "You are **Wren**" in (await server.do(thread, "persona use", name="Wren")).text
    prompt = await server.heard(thread)
    assert "Wren fears moths" in prompt and "Also called Alice." in prompt
    following = await server.play(private=True)
    prompt = await server.heard(following)
    assert "Wren fears moths" in prompt and "Alice" not in prompt
    assert await trust(server, thread) == await trust(server, following) == 77

    deleting = await alice.command(channel, "persona delete", name="Wren")
    await agree(server, deleting, "Delete", "Deleted")
    await alice.command(channel, "persona create", name="Ash", description="A smith.")
    switching = await alice.command(thread, "persona use", name="Ash")
    assert await trust(server, thread) == 77
    await agree(server, switching, "Switch", "You are **Ash**")
    assert await trust(server, thread) != 77 and "moths" not in await server.heard(thread)
    for _ in ("the post", "the switch"):
        await server.do(thread, "undo")
    assert await trust(server, thread) == 77


async def test_posts_under_a_proxy_are_its_personas(server, monkeypatch):
    alice, channel, proxy = server.alice, server.channel, ProxyBot(server.discord)
    await alice.command(channel, "persona create", name="Wren", description="A mapmaker.")
    await alice.command(
        channel, "persona create", name="Vexahlia", boundaries="No bees.", proxy="Vex"
    )
    refused(await alice.command(channel, "persona edit", name="Wren", proxy="vex"), "Vexahlia")
    earlier, thread = await server.play(), await server.play(persona="Wren")
    for place, fact, value in ((earlier, "a BEAR", "40"), (thread, "MOTHS", "77")):
        await server.do(place, "memory add", text=f"She keeps {fact}.")
        await server.do(place, "story set", field="trust", value=value)
    server.model.answerer = lambda request: json.dumps(KIND)

    original, go_on = await stalled_reply(server, thread, "v: Nice lamp.")
    repost = await proxy.repost(original, "Nice lamp.", "Vex | Crew")
    await proxy.delete(original)
    await quiet(server, thread)
    go_on.set()
    assert all(each in server.prompt for each in ("Also called Vex | Crew", "No bees.", "BEAR"))
    assert "MOTHS" not in server.prompt and await trust(server, thread) == 40
    await proxy.edit(repost, "Fine lamp.")
    assert await posts(server, thread) == [("Vex | Crew", "Fine lamp.", alice.id)]

    await proxy.say(alice, thread, "Boo.", "Imp")
    await quiet(server, thread)
    assert "The user who plays Wren also writes as Imp." in server.prompt
    assert all(each in server.prompt for each in ("MOTHS", "No bees.", "or Imp"))
    assert "BEAR" not in server.prompt and await trust(server, thread) == 77
    await server.do(thread, "undo")
    assert await trust(server, thread) == 40

    monkeypatch.setattr("bot.engine.reply.proxies.REPOST_SECONDS", 0)
    monkeypatch.setattr("bot.engine.reply.intake.REPOST_SECONDS", 0)
    await server.exchange(thread, "Only me.")
    assert "Wren: Only me." in server.prompt and await trust(server, thread) == 77
    await server.do(thread, "story set", field="time", value="dusk")  # so that all is read
    assert await trust(server, thread) > 77
    await proxy.say(alice, thread, "Me again.", "Vexahlia")
    await quiet(server, thread)
    assert 40 < await trust(server, thread) < 50


async def test_personas_that_take_turns_keep_the_prompts_prefix(server, monkeypatch):
    monkeypatch.setattr("bot.engine.memories.select.BATCH", 1)  # so that any memory could last
    monkeypatch.setattr("bot.prompt.token_budget.MOST_NOTES", 50)
    alice, proxy = server.alice, ProxyBot(server.discord)
    await alice.command(server.channel, "persona create", name="Wren", description="A mapmaker.")
    await alice.command(server.channel, "persona create", name="Vex", description="A thief.")
    thread = await server.play(persona="Wren")
    await server.do(thread, "memory add", text="Wren keeps MOTHS.")
    before = []
    for post, name in enumerate(("Vex", "Wren") * 2):
        await proxy.say(alice, thread, "Hello.", f"{name} | Crew")
        await quiet(server, thread)
        *settled, last = server.model.replies[-1].body["messages"]
        assert settled[: len(before)] == before
        assert ("MOTHS" in last["content"]) is (name == "Wren")
        before = settled if post else []  # the second post brings a new name
