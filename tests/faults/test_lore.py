import io
import zipfile

import pytest

from tests.cogs.cards import card, lorebook, runner
from tests.cogs.server import refused
from tests.faults.playing import played, report, sample, with_book


async def test_keys_match_whole_words_in_any_script(server):
    _, thread = await played(server, sample("lore-word-edges.json"), "Hasta mañana. Мне надо идти.")
    assert "harbour master" not in server.prompt and "шахту" not in server.prompt
    await server.exchange(thread, "Ana, это ад.")
    assert "harbour master" in server.prompt and "шахту" in server.prompt


async def test_an_entry_can_match_the_description(server):
    _, thread = await played(server, sample("lore-match-description.json"))
    assert "Selkies cannot lie" in server.prompt
    assert "in the description" in await report(server, thread)


@pytest.mark.parametrize("asked", [True, False])
async def test_an_entry_can_match_any_players_persona(server, asked):
    entry = {"keys": ["smith"], "content": "Smiths pay no toll."}
    _, thread = await played(server, with_book(entry | {"matchPersonaDescription": asked}))
    await runner(server, server.bob)("persona create", name="Bo", description="A smith.")
    await server.seat(thread, server.bob)
    await server.exchange(thread, "Hello", by=server.bob)
    assert ("Smiths pay no toll." in server.prompt) == asked


async def test_editing_keys_splits_no_regex(server):
    run = runner(server)
    await run("world install", file=lorebook("Fen", "eels, smoked"))
    form = (await run("world lore", name="Fen", entry="1")).modal
    await server.admin.submit(form, {"Keys": form.fields["Keys"] + ", /ca{2,3}w, caw/i, crow"})
    thread = await server.play(world="Fen")
    for post, fires in (("caw. eels.", False), ("Caaaw, caw!", True), ("A crow.", True)):
        await server.exchange(thread, post, "Hm.")
        assert ("Herons carry" in server.prompt) == fires


async def test_a_story_uses_the_servers_the_worlds_the_cards_and_a_players_book(server):
    run = runner(server)
    for name in ("Realm", "Fen"):
        await run("world install", file=lorebook(name, "heron", f"{name} lore."))
    earlier = await server.play()
    await run("world everywhere", name="Realm")
    assert "in every story" in (await run("world list")).text
    await run("character install", file=with_book({"keys": ["heron"], "content": "Card lore."}))
    thread = await server.play("Pell", world="Fen")
    own = lorebook("Diary", "heron", "Diary lore.")
    listed = (await server.do(thread, "story lorebook", file=own)).text
    await server.exchange(thread, "A heron!")
    assert all(f"{name} lore." in server.prompt for name in ("Realm", "Fen", "Card", "Diary"))
    assert all(name in listed for name in ("Realm", "Fen", "Pell", "Diary"))
    assert "Diary" not in (await run("world list")).text

    await server.do(thread, "story lorebook", remove=True)
    await server.exchange(thread, "A heron!")
    assert "Diary lore." not in server.prompt

    await server.exchange(earlier, "A heron!")
    assert "Realm lore." not in server.prompt
    await server.do(earlier, "story lorebook", name="Diary")
    offer = await server.do(earlier, "story upgrade")
    assert "Realm added" in offer.text
    await server.alice.click(offer.message, "Upgrade")
    await server.discord.until(lambda: "Upgraded" in offer.message.text)
    await server.exchange(earlier, "A heron!")
    assert "Realm lore." in server.prompt and "Diary lore." in server.prompt

    file = (await server.do(earlier, "story export", format="json")).message.attachments[0]
    for person, has_it in ((server.alice, True), (server.bob, False)):
        answer = await runner(server, person)("story import", file=(file.filename, file.data))
        await server.settled(imported := server.channel.threads[-1])
        await server.exchange(imported, "A heron!", by=person)
        assert "Realm lore." in server.prompt
        assert ("Diary lore." in server.prompt) == has_it != ("/story lorebook" in answer.text)


async def test_a_players_book_is_theirs_to_export_and_goes_when_they_are_erased(server):
    thread = await server.play()
    await server.seat(thread, server.bob)
    book = lorebook("Diary", "heron", "Zebras hum.{{setvar::a::Zebras dream.}}")
    await server.do(thread, "story lorebook", file=book, by=server.bob)
    await server.exchange(thread, "A heron!")
    assert "Zebras hum." in server.prompt
    refused(await server.do(thread, "story lorebook", name="Diary"), "no lorebook")

    copy = await server.engine.privacy.data_export.export(server.bob.id)
    with zipfile.ZipFile(io.BytesIO(copy.files[0].data)) as archive:
        assert b"Zebras hum." in archive.read("versions.jsonl")
    await server.engine.privacy.erasing.erase(server.bob.id)
    await server.exchange(thread, "Another heron!")
    async with server.engine.db.read() as tx:
        rows = [tuple(r) for t in ("turns", "versions") for r in await tx.all(f"SELECT * FROM {t}")]
    assert "Zebras" not in server.prompt + str(rows)


async def test_a_card_keeps_its_linked_book_in_another_world(server):
    run = runner(server)
    for name in ("Own", "Fen"):
        await run("world install", file=lorebook(name, "heron", f"{name} lore."))
    await run("character install", file=card(extensions={"world": "Own"}))
    await server.exchange(await server.play("Pell", world="Fen"), "A heron!")
    assert "Own lore." in server.prompt and "Fen lore." in server.prompt


async def test_an_entry_that_nothing_can_fire_is_warned_of(server):
    answer = await runner(server)("character install", file=with_book({"content": "Lost."}))
    assert "are never sent (1 of 1)" in answer.text
