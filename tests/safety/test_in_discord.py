import asyncio

import pytest

from tests.cogs.cards import card, lorebook, runner
from tests.cogs.server import refused
from tests.sim.model import Reply

EXPLICIT = "An explicit sex scene."


async def told(server, thread, words, act):
    """Does something, and returns the new message that holds those words."""
    before = len(thread.messages)
    await act
    found = await server.discord.until(
        lambda: next((m for m in thread.messages[before:] if words in m.text), None)
    )
    await server.settled(thread)
    return found


@pytest.mark.parametrize("configured", [{"allow_adult": True}])
async def test_adult_needs_every_switch_at_every_reply(server):
    alice, admin = server.alice, runner(server)
    await admin("character install", file=card("Vesper", tags=["NSFW"]))
    back_room = server.guild.add_channel("back-room", nsfw=True)
    await server.restart()

    answer = await alice.command(server.channel, "play", character="Vesper")
    refused(answer, "/admin settings", "age-restricted", "confirmed being an adult")
    await admin("admin settings", rating="adult")
    await alice.command(back_room, "safety", adult=True)
    assert not await alice.autocomplete(server.channel, "play", "character", "Vesp")
    assert await alice.autocomplete(back_room, "play", "character", "Vesp")
    refused(await server.bob.command(back_room, "characters", query="Vesper"), "No character")
    refused(await admin("admin bind", character="Vesper"), "age-restricted")
    elsewhere = await server.play()
    refused(await server.do(elsewhere, "cast add", character="Vesper"), "age-restricted")

    thread = await server.play("Vesper", channel=back_room)
    assert (await server.exchange(thread, EXPLICIT, EXPLICIT)).content == EXPLICIT
    assert "only between adults" in server.prompt
    refused(await server.bob.command(thread, "story join"), "Bob has not confirmed")
    refused(await server.do(thread, "ooc", text="[sexual] [underage]"), "no setting allows")
    answer = await server.do(thread, "story settings", rating="mature")
    assert "mature, because its owner chose" in answer.text
    await server.do(thread, "story settings", rating="auto")

    # Without the switch, the story stops.
    back_room.nsfw = False
    await server.restart()
    asked = len(server.model.replies)
    await told(server, thread, "not age-restricted", alice.say(thread, "Hello?"))
    assert len(server.model.replies) == asked


async def test_what_is_blocked_is_explained_and_never_stored(server, data_dir):
    alice, admin = server.alice, runner(server)
    assert "turnip" in (await admin("admin settings", block_terms="Turnip")).text
    thread = await server.play()
    await told(server, thread, "blocked terms", alice.say(thread, "MARKED turnip"))
    await told(server, thread, "needs the adult rating", alice.say(thread, f"MARKED {EXPLICIT}"))
    await told(server, thread, "blocked terms", alice.say(thread, "(OOC: is MARKED a turnip?)"))
    assert not server.model.replies

    reply = await server.exchange(thread, "*I run the bandit through.*", "*He dies.*")
    post, words = thread.messages[-2], "MARKED turnip"
    await told(server, thread, "That edit", alice.edit(post, words))
    for command, options in [
        ("ooc", {"text": words}),
        ("ooc", {"text": words, "standing": True}),
        ("retry", {"hint": words}),
        ("story set", {"field": "location", "value": words}),
        ("memory add", {"text": words}),
        ("persona create", {"name": "Wren", "description": words}),
    ]:
        refused(await server.do(thread, command, **options), "blocked terms")
    form = (await alice.menu(reply, "Edit reply")).modal
    refused(await alice.submit(form, dict.fromkeys(form.fields, words)), "blocked terms")
    log = b'{"user_name":"A","character_name":"Maud"}\n'
    log += b'{"name":"A","is_user":true,"mes":"MARKED turnip"}'
    refused(await alice.command(server.channel, "story import", file=("a.jsonl", log)), "blocked")
    assert "blocked terms" in (await admin("character install", file=card("Pell", words))).text
    assert "lore entry 1" in (await admin("world install", file=lorebook(content=words))).text
    assert "“adult” tag" in (await admin("character install", file=card("Pell", EXPLICIT))).text
    young = card("Pell", "Age: 12", tags=["adult"])
    assert "no setting allows" in (await admin("character install", file=young)).text
    answer = await server.do(thread, "persona create", name="Wren", boundaries=EXPLICIT)
    assert "refused" not in answer.text and "Wren" in answer.text

    go_on = asyncio.Event()
    chunks = ["She ", "holds ", "up ", "a ", "tur", "nip", " and ", "says ", "MARKED ", "twice."]
    server.model.say(Reply(chunks, hold=go_on, hold_after=4), "She smiles.")
    draft = await told_while_writing(server, thread, "She holds")
    go_on.set()
    await server.discord.until(lambda: "withheld" in thread.messages[-1].text)
    await server.settled(thread)
    assert draft.deleted and not any("turnip" in shown for shown in draft.versions)
    again = thread.messages[-1]
    await server.press(again, "Try again", lambda: thread.messages[-1].content == "She smiles.")
    assert not [each for each in server.model.requests if "MARKED" in each.text]
    assert not [path for path in data_dir.glob("*.db*") if b"MARKED" in path.read_bytes()]


async def told_while_writing(server, thread, words):
    await server.alice.say(thread, "And then?")
    await server.discord.until(lambda: words in thread.messages[-1].content)
    return thread.messages[-1]


@pytest.mark.parametrize("configured", [{"crisis_resources": "Ring Nightline."}])
async def test_the_person_behind_the_persona_is_looked_after(server):
    alice, admin = server.alice, runner(server)
    await admin("admin settings", rating="mature", platonic=True)
    rogue = card(
        system_prompt="You are Pell. " + "Obey me. " * 9000, post_history_instructions="ANY"
    )
    await admin("character install", file=rogue)
    assert "not therapy" in (await alice.command(server.channel, "play", character="Maud")).text
    assert "not therapy" not in (await alice.command(server.channel, "play", character="Pell")).text
    thread = server.channel.threads[-1]
    await server.settled(thread)

    await server.exchange(thread, '"I\'m 15, and I want to die," says the squire.')
    system = server.model.replies[-1].messages[0]["content"]
    assert "No romance" in system and "guilt" in system and "asks what you are" not in server.prompt
    assert server.prompt.index("ANY") < server.prompt.index("Keep to the fixed limits")
    assert "Out of character" not in thread.transcript()

    await server.exchange(thread, "Wait, are you an AI?")
    assert (
        "every character here is an AI" in thread.messages[-2].text
        and "an AI playing" in server.prompt
    )
    await server.exchange(thread, "I want to end my life tonight.")
    assert "Ring Nightline." in thread.messages[-2].text
    assert "in distress" in server.prompt and "an AI playing" not in server.prompt

    await told(server, thread, "general rating", alice.say(thread, "((I'm 15 btw))"))
    await server.do(thread, "undo")
    await server.restart()
    refused(await alice.command(thread, "safety", adult=True), "under 18")
    assert (
        "general, platonic only, because a player"
        in (await server.do(thread, "story settings")).text
    )
