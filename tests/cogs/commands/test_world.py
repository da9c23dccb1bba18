from bot.formats.read import read_world
from tests.cogs.cards import lorebook, prompt_of_new_story, runner


async def test_a_world_is_written_attached_changed_and_removed(server):
    run, admin = runner(server), server.admin
    modal = (await run("world create", name="Fen")).modal
    assert "the world **Fen**" in (await admin.submit(modal, {"Rules": "IRON SINKS"})).text
    assert "already a world" in (await run("world create", name="fen", rules="x")).text
    await run("world attach", character="Maud", world="Fen")
    thread = await server.play("Maud")

    await run("world edit", name="Fen", rules="IRON FLOATS")
    await server.exchange(thread, "Hello")
    assert "IRON SINKS" in server.prompt and "IRON FLOATS" not in server.prompt
    assert "IRON FLOATS" in await prompt_of_new_story(server, "Maud")
    assert "Changed: rules" in (await run("world versions", name="Fen")).text

    await run("world remove", name="Fen")
    assert "IRON" not in await prompt_of_new_story(server, "Maud")
    await server.exchange(thread, "Again")
    assert "IRON SINKS" in server.prompt and not server.discord.refusals


async def test_lore_is_installed_added_changed_removed_and_exported(server):
    run, admin = runner(server), server.admin
    assert "1 lore entry" in (await run("world install", file=lorebook())).text
    await run("world lore", name="Fen", keys="eel, eels", text="EELS VOTE")
    await run("world lore", name="Fen", text="ALWAYS DAMP")
    offered = await admin.autocomplete(server.channel, "world lore", "entry", "eel", name="Fen")
    modal = (await run("world lore", name="Fen", entry=offered[0][1])).modal
    assert modal.fields["Text"] == "EELS VOTE"
    await admin.submit(modal, {"Text": "EELS RULE"})

    prompt = await prompt_of_new_story(server, "Tolly", "An eel!", world="Fen")
    assert "EELS RULE" in prompt and "ALWAYS DAMP" in prompt and "Herons" not in prompt
    assert "Name the entry" in (await run("world lore", name="Fen", remove=True)).text
    await run("world lore", name="Fen", entry="heron", remove=True)
    history = (await run("world versions", name="Fen")).text
    assert all(f"1 lore entry {verb}" in history for verb in ("added", "changed", "removed"))

    [file] = (await run("world export", name="Fen")).message.attachments
    entries = read_world(file.data, file.filename).world.lore.entries
    assert [entry.content for entry in entries] == ["EELS RULE", "ALWAYS DAMP"]
