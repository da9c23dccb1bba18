import json

from tests.cogs.server import refused
from tests.privacy.test_erasing import erase

EERIE, RAIN = "Keep it *eerie*, @everyone", "It always rains. " + "And hard. " * 20 + "Always."


async def note(server, thread, text, by=None):
    return await server.do(thread, "ooc", by=by, text=text, standing=True)


async def test_notes_add_up_and_go_one_at_a_time(server):
    thread = await server.play()
    assert "no standing notes" in (await server.do(thread, "notes list")).text
    for text in (EERIE, RAIN, EERIE.upper(), "No\nromance"):
        await note(server, thread, text)
    listed = (await server.do(thread, "notes list")).text
    assert "1. Keep it \\*eerie\\*" in listed and "3. No romance" in listed
    assert f"{EERIE}\n{RAIN}\nNo romance" in await server.heard(thread)

    refused(await server.do(thread, "notes remove", note="4"), "No standing note fits")
    refused(await server.do(thread, "notes remove", note="it"), "More than one")
    [(_, chosen)] = await server.alice.autocomplete(thread, "notes remove", "note", "rains")
    await server.do(thread, "notes remove", note=chosen)
    await server.do(thread, "undo")
    assert (await server.do(thread, "notes list")).text == listed
    await server.do(thread, "redo")
    assert f"{EERIE}\nNo romance" in await server.heard(thread)
    assert not any(message.pings - {server.alice} for message in thread.messages)

    file = (await server.do(thread, "story export", format="json")).message.attachments[0]
    setups = [turn["setup"] for turn in json.loads(file.data)["turns"] if "setup" in turn]
    assert setups[-1]["standing_note"] == f"{EERIE}\nNo romance"
    await server.alice.command(server.channel, "story import", file=(file.filename, file.data))
    await server.discord.until(lambda: len(server.channel.threads) == 2)
    copy = server.channel.threads[-1]
    await server.settled(copy)
    assert "1. No romance" in (await server.do(copy, "notes remove", note="1")).text

    await note(server, thread, "clear")
    assert "eerie" not in await server.heard(thread)
    for number in range(10):
        await note(server, thread, f"Note {number}")
    refused(await note(server, thread, "One more"), "10 standing notes", "/notes remove")
    await note(server, copy, "a" * 1000)
    refused(await note(server, copy, "b" * 1000), "2,010 characters", "/notes remove")


async def test_a_note_is_erased_with_its_author_alone(server):
    thread, bob = await server.play(), server.bob
    await server.seat(thread, bob)
    await note(server, thread, "Fog everywhere")
    await note(server, thread, "BOBS first", by=bob)
    await note(server, thread, "Zqxstays")
    await note(server, thread, "Zqxgoes")
    await server.do(thread, "notes remove", note="Zqxgoes", by=bob)
    await server.do(thread, "notes remove", note="fog", by=bob)
    await note(server, thread, "Fog everywhere", by=bob)

    await erase(server)
    listed = (await server.do(thread, "notes list", by=bob)).text
    assert "1. BOBS first\n2. Fog everywhere\n" in listed and "Zqx" not in listed
