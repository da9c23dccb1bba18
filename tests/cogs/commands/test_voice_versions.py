"""A character's voice through installs, edits, exports and an update of the bot."""

from dataclasses import replace

from bot.domain.cards import Card, Voice
from bot.domain.realms import SHARED, server_realm
from bot.formats.read import read_card
from bot.store import catalogue
from tests.cogs.cards import card, runner

PELL = card("Pell", "He lights lamps.")
# What the last release without voices stored for that file.
OLD_TEXT = '{"name":"Pell","description":"He lights lamps.","greetings":["Evening."]}'
OLD_HASH = "8c475557ac36967a29d54d43049cd583a4b871f64b365adaa65701767b6008a3"
DEFAULT = Voice(name="en_US-bryce-medium", pace=1.05, pitch=-2)
ALLOY = Voice(engine="remote", name="alloy", pace=1.2)


def with_voice(voice, description="He lights lamps."):
    return card("Pell", description, extensions={"greenroom": {"voice": voice.model_dump()}})


async def store_as_before_voices(server, realm):
    frozen = replace(catalogue.freeze(Card(name="Pell")), definition=OLD_TEXT, hash=OLD_HASH)
    async with server.engine.db.write() as tx:
        entry_id = await catalogue.add_entry(tx, realm, "character")
        version_id = await catalogue.add_version(tx, realm, entry_id, frozen)
        await catalogue.make_current(tx, realm, entry_id, version_id)


async def stored_voices(server, name="Pell"):
    """Of each version, oldest first."""
    realm = server_realm(server.guild.id)
    async with server.engine.db.read() as tx:
        [entry] = [e for e in await catalogue.entries(tx, realm, "character") if e.name == name]
        releases = await catalogue.releases(tx, realm, entry.id)
    versions = [
        await server.engine.catalogue.versions.load(Card, each.version_id) for each in releases
    ]
    return [each.definition.voice for each in versions]


async def exported(server, name="Pell", format="json"):
    answer = await runner(server)("character export", name=name, format=format)
    [file] = answer.message.attachments
    return file.filename, file.data


async def test_a_version_from_before_voices_keeps_its_hash_and_its_sound(server):
    run, admin = runner(server), server.admin
    await store_as_before_voices(server, server_realm(server.guild.id))
    name, data = await exported(server)
    assert read_card(data, name).card.voice == DEFAULT
    for file in (PELL, (name, data)):
        assert "Nothing changed" in (await run("character install", file=file)).text

    panel = (await run("character edit", name="Pell", description="She trims wicks.")).message
    await admin.submit((await admin.click(panel, "Profile")).modal, {"Name": "Nell"})
    await server.discord.until(lambda: "Nell" in panel.text)
    assert "en_US-bryce-medium (Piper), 5% faster, 2 semitones lower" in panel.text.replace(
        "\\", ""
    )
    await run("character publish")
    assert await stored_voices(server, "Nell") == [None, DEFAULT]
    assert "voice" not in (await run("character versions", name="Nell")).text


async def test_a_story_file_from_before_voices_finds_the_same_card_installed_afresh(server):
    await runner(server)("character install", file=PELL)
    assert await stored_voices(server) == [DEFAULT]
    old = f"""{{"format": "greenroom-story", "version": 1,
      "timelines": [{{"title": "Pell", "head": 1}}],
      "turns": [{{"id": 1, "kind": "opening", "speaker": "Pell", "character": "Pell",
        "text": "Evening.", "setup": {{"cast": [{{"name": "Pell", "version": "{OLD_HASH}"}}],
        "persona": {{"name": "Alice"}}}}}}]}}"""
    answer = await server.alice.command(
        server.channel, "story import", file=("story.json", old.encode())
    )
    [thread] = server.channel.threads
    await server.settled(thread)
    assert f"<#{thread.id}>" in answer.text and "another version" not in answer.text


async def test_a_files_voice_wins_and_outlasts_a_later_file_that_has_none(server):
    run = runner(server)
    await run("character create", name="Pell", description="He lights lamps.")
    await run("character publish")
    assert (
        "alloy (speech endpoint)" in (await run("character install", file=with_voice(ALLOY))).text
    )
    await run("character install", file=card("Pell", "She trims wicks."))
    assert await stored_voices(server) == [DEFAULT, ALLOY, ALLOY]
    for format in ("png", "json", "charx"):
        name, data = await exported(server, format=format)
        assert read_card(data, name).card.voice == ALLOY


async def test_the_operators_cards_keep_their_versions_and_voices_across_restarts(server, tmp_path):
    await store_as_before_voices(server, SHARED)
    folder = tmp_path / "cards"
    folder.mkdir()
    server.settings = server.settings.model_copy(update={"characters_dir": folder})
    for (_, data), voices in [(PELL, [None]), (card("Pell", "She trims wicks."), [None, DEFAULT])]:
        (folder / "pell.json").write_bytes(data)
        await server.restart()
        assert await stored_voices(server) == voices
