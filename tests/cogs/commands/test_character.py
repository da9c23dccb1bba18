import json

import pytest

from bot.formats.read import read_card
from cogs.ui import files
from tests.cogs.cards import card, lorebook, picture, press, prompt_of_new_story, runner, zipped
from tests.sim.discord import ClientRefusal


async def test_seraphina_is_installed_and_played_across_a_restart(server, samples):
    data = (samples / "st_seraphina_v2.png").read_bytes()
    answer = await runner(server)("character install", file=("s.png", data))
    assert "Installed **Seraphina**" in answer.text and "4 lore entries" in answer.text
    assert answer.ephemeral and answer.message.embeds[0]["thumbnail"]
    await server.restart()
    await server.admin.click(answer.message, "Play")
    [thread] = server.channel.threads
    await server.settled(thread)
    await server.exchange(thread, "I am Quill.", by=server.admin)
    await server.restart()
    reply = await server.exchange(thread, "Where am I?", "Safe.", by=server.admin)
    assert (reply.author_name, reply.content) == ("Seraphina", "Safe.")
    assert "I am Quill." in server.prompt and not server.discord.refusals


async def test_every_sample_card_installs_and_plays(server, samples):
    manifest = json.loads((samples.parent / "manifest.json").read_text())
    cards = [each for each in manifest if each["kind"] == "card"]
    assert cards
    for each in cards:
        file = (each["file"], (samples / each["file"]).read_bytes())
        answer = await runner(server)("character install", file=file)
        assert "Size" in answer.text, answer.text
        thread = await server.play(read_card(file[1], file[0]).card.name)
        assert (await server.exchange(thread, "Hello", "Well met.")).content == "Well met."
    assert not server.discord.refusals


async def test_publishing_changes_no_running_story_and_can_be_taken_back(server):
    run = runner(server)
    await run("character install", file=card(description="FIRST"))
    thread = await server.play("Pell")
    await server.exchange(thread, "One")
    before = server.model.replies[-1].messages[0]

    assert "version 2" in (await run("character install", file=card("PELL", "SECOND"))).text
    assert "Nothing changed" in (await run("character install", file=card("PELL", "SECOND"))).text
    await server.exchange(thread, "Two")
    assert server.model.replies[-1].messages[0] == before and "SECOND" not in server.prompt
    assert "SECOND" in await prompt_of_new_story(server, "Pel")

    history = (await run("character versions", name="Pell")).text
    assert "**Version 2** (current)" in history and "Changed: name, description" in history
    assert "no version 3" in (await run("character versions", name="Pell", restore=3)).text

    await run("character retire", name="Pell")
    assert "no character called" in (await run("play", character="Pell")).text
    assert (await server.exchange(thread, "Three", "Still lit.")).content == "Still lit."
    await run("character versions", name="Pell", restore=1)
    assert "FIRST" in await prompt_of_new_story(server, "Pell")


async def test_other_servers_are_unaffected(server):
    guild = server.discord.add_guild("Elsewhere")
    channel = guild.add_channel("general")
    guild.add_member(server.alice)
    await server.restart()
    run = runner(server)
    await run("character install", file=card())
    await run("character install", file=card("Maud Ferrow", "REWRITTEN"))
    await run("character retire", name="Tolly")
    await run("world create", name="Fen", rules="FEN RULES")
    await run("world attach", character="Maud", world="Fen")

    here = await prompt_of_new_story(server, "Maud")
    assert "REWRITTEN" in here and "FEN RULES" in here
    there = await prompt_of_new_story(server, "Maud", channel=channel)
    assert "REWRITTEN" not in there and "FEN RULES" not in there
    offered = dict(await server.alice.autocomplete(channel, "play", "character", ""))
    assert "Tolly" in offered and "Pell" not in offered


async def test_a_zip_gives_a_result_for_each_file(server):
    many = {"a.json": card(), "a.jpg": picture(), "Fen.json": lorebook(), "b.png": picture()}
    answer = await runner(server)("character install", file=zipped(many))
    await server.discord.until(lambda: "Each file" in answer.text)
    assert answer.messages[0].versions[0].startswith("Installing 3 files")
    assert "Installed 2 of 3 files" in answer.text and "❌ b.png" in answer.text
    assert "**Pell**, a new character" in answer.text and "**Fen**, a new world" in answer.text
    assert all(message.ephemeral for message in answer.messages)


async def test_bad_files_are_refused_and_change_nothing(server, monkeypatch):
    run = runner(server)
    before = (await run("character list")).text
    for file, cause in [
        (picture(), "card"),
        (("cut.json", card()[1][:-9]), "cut off"),
        (lorebook(), "/world install"),
    ]:
        assert cause in (await run("character install", file=file)).text
    monkeypatch.setattr(files.downloaded.__wrapped__, "__defaults__", (10,))
    assert "too large" in (await run("character install", file=card())).text
    assert (await run("character list")).text == before


async def test_a_cards_text_stays_text_in_the_install_message(server):
    file = card("**Pell** @everyone", creator_notes="[free](https://a.test) " + "*" * 5000)
    answer = await runner(server)("character install", file=file)
    assert "\\*\\*Pell" in answer.text and "\\[free]" in answer.text
    assert not answer.message.pings and not server.discord.refusals


async def test_an_export_reads_back_with_its_unknown_extensions(server):
    run = runner(server)
    await run("character install", file=card(extensions={"other": {"x": 1}}))
    for format in ("png", "json", "charx"):
        [file] = (await run("character export", name="Pell", format=format)).message.attachments
        assert file.filename == f"Pell.{format}"
        assert read_card(file.data, file.filename).card.unread["extensions"]["other"] == {"x": 1}


async def test_only_admins_and_the_admin_role_may_install(server):
    role = server.guild.add_role("Keepers")
    keeper = server.guild.add_member("keeper", roles=[role])
    await server.restart()
    run, as_keeper = runner(server), runner(server, keeper)
    with pytest.raises(ClientRefusal):
        await as_keeper("character install", file=card())
    with pytest.raises(ClientRefusal):
        await server.admin.command(server.admin.dm, "character install", file=card())
    for command, options in [
        ("character install", {"file": card()}),
        ("character export", {"name": "Maud"}),
        ("world create", {"name": "Fen"}),
        ("admin settings", {"admin_role": role}),
    ]:
        assert "Manage Server" in (await as_keeper(command, force=True, **options)).text

    await run("admin settings", admin_role=role)
    assert "Installed" in (await as_keeper("character install", file=card(), force=True)).text
    assert "Only" in (await as_keeper("admin settings", clear_admin_role=True, force=True)).text
    await run("admin settings", clear_admin_role=True)
    assert "Manage Server" in (await as_keeper("character retire", name="Pell", force=True)).text


async def test_browsing_pages_filters_and_plays(server):
    alice = server.alice
    message = (await alice.command(server.channel, "characters")).message
    assert "12 characters · page 1 of 3" in message.text
    assert len(message.embeds) == 5 and all(embed["thumbnail"] for embed in message.embeds)
    await press(server, alice, message, "Next", until="page 2 of 3")
    await alice.choose(message, "fantasy")
    await server.discord.until(lambda: "tagged fantasy" in message.text)
    assert all("fantasy" in embed["footer"]["text"] for embed in message.embeds)
    assert "waiting for you" in (await alice.click(message, "Play Maud Ferrow")).text

    found = await alice.command(server.channel, "characters", query="tolly")
    assert "Tolly is waiting" in (await alice.click(found.message, "Play")).text
    assert "No character" in (await alice.command(server.channel, "characters", query="zzz")).text
    assert not server.discord.refusals


async def test_the_operators_folder_is_offered_and_a_servers_own_version_outlives_it(
    server, tmp_path
):
    folder = tmp_path / "cards"
    folder.mkdir()
    for name in ("Pell", "Wren"):
        (folder / f"{name}.json").write_bytes(card(name, "FROM THE FOLDER")[1])
    server.settings = server.settings.model_copy(update={"characters_dir": folder})
    await server.restart()
    assert "FROM THE FOLDER" in await prompt_of_new_story(server, "Wren")

    await runner(server)("character install", file=card("Pell", "OURS"))
    server.settings = server.settings.model_copy(update={"characters_dir": None})
    await server.restart()
    offered = dict(await server.alice.autocomplete(server.channel, "play", "character", ""))
    assert "Pell" in offered and "Wren" not in offered
