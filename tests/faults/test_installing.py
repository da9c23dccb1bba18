"""Namesakes, what comes with a card, installing again, adult cards and other programs' chats."""

import json
import logging
from pathlib import Path

import pytest

from bot.domain.namesakes import likeness, sketch_of
from bot.formats.read import read_card
from tests.cogs.cards import card, lorebook, picture, press, prompt_of_new_story, runner, zipped
from tests.cogs.server import refused
from tests.safety.test_in_discord import EXPLICIT

INPUTS = Path(__file__).parent / "inputs"
BAKER = card("Mara", "{{char}} bakes in a hill town.", first_mes="Fresh rolls!")
PILOT = card("Mara", "{{char}} flies a starship.", first_mes="Strap in.")
LINKED = card("Pell", extensions={"world": "The Fen"})
FEN = lorebook("The_Fen")


def given(name):
    return name, (INPUTS / name).read_bytes()


def book(*keys):
    return {"entries": [{"keys": [key], "content": f"All about {key}."} for key in keys]}


async def install(server, file, command="character install", **options):
    answer = await runner(server)(command, file=file, **options)
    if file[0].endswith(".zip"):
        await server.discord.until(lambda: "Each file" in answer.text)
    return answer


async def offered(server, typed):
    return list(dict(await server.alice.autocomplete(server.channel, "play", "character", typed)))


async def exported(server, name):
    [file] = (await runner(server)("character export", name=name)).message.attachments
    return read_card(file.data, file.filename)


async def test_two_namesakes_in_a_zip_both_survive_and_come_only_once(server):
    answer = await install(server, given("two-namesakes.zip"))
    assert "**Mara (by two)**, a new character" in answer.text and "both are kept" in answer.text
    assert (await install(server, given("two-namesakes.zip"))).text.count("already installed") == 2
    assert (await offered(server, "Mara"))[:3] == ["Mara", "Mara (by two)"]
    assert "A baker" in await prompt_of_new_story(server, "Mara")
    prompt = await prompt_of_new_story(server, "Mara (by two)")
    assert "starship pilot" in prompt and "(by two)" not in prompt and "Mara" in prompt
    assert not server.discord.refusals


async def test_separate_installs_keep_namesakes_and_update_the_right_one(server):
    await install(server, BAKER)
    assert "Installed **Mara (2)**" in (await install(server, PILOT)).text
    later = card("Mara", "{{char}} flies a starship, badly.", first_mes="Hold on.")
    text = (await install(server, later)).text
    assert "**Mara (2)** is now on version 2" in text and "replaces version 1" in text
    assert "Kept" not in text
    assert "Mara flies a starship, badly." in await prompt_of_new_story(server, "Mara (2)")

    rewritten = card("Mara", "Sells cakes by the sea.", first_mes="Cake?")
    assert "**Mara** is now on version 2" in (await install(server, rewritten, name="mara")).text
    await runner(server)("character versions", name="Mara", restore=1)
    assert "Installed **Cook**" in (await install(server, rewritten, name="Cook")).text
    assert "Nothing changed: **Cook**" in (await install(server, rewritten)).text
    tolly = card("Tolly", "A retired boxer who mends clocks above a noodle shop in Lisbon.")
    assert "Installed **Tolly (2)**" in (await install(server, tolly)).text

    await install(server, lorebook(), "world install")
    other = lorebook(key="comet", content="Comets bring luck.")
    assert "the world **Fen (2)**" in (await install(server, other, "world install")).text
    assert "**Sky**" in (await install(server, other, "world install", name="Sky")).text
    edited = lorebook(content="Nobody trusts them.")
    assert "**Fen** is now on" in (await install(server, edited, "world install")).text


async def test_a_zip_skips_copies_and_earlier_versions(server):
    def version(number, description):
        return card("Pell", description, creator="Ode", character_version=number)

    files = {"a.json": version("1.10", "Lights lamps slowly."), "c.json": BAKER, "d.json": BAKER}
    answer = await install(server, zipped(files | {"b.json": version("1.9", "Lights lamps.")}))
    assert "Installed 2 of 4 files. Skipped as copies: 2." in answer.text
    assert "b.json: a.json is the same, or a later version." in answer.text


async def test_sprites_and_a_linked_lorebook_come_with_a_card(server):
    await install(server, lorebook("Fen", "comet", "Comets bring luck."), "world install")
    files = {
        "characters/default_Pell.json": card(extensions={"world": "Fen"}),
        "worlds/Fen.json": FEN,
    }
    files |= {f"characters/Pell/{name}.png": picture() for name in ("joy", "anger", "hat/joy")}
    text = (await install(server, zipped(files))).text
    assert "Installed 2 of 2" in text and "links to the lorebook “Fen (2)”" in text
    assert list((await exported(server, "Pell")).gallery) == ["emotion:anger", "emotion:joy"]
    assert "Herons carry" in await prompt_of_new_story(server, "Pell", "A heron!")


async def test_a_missing_lorebook_is_named_and_joined_later(server):
    assert "“The Fen”, which is not installed" in (await install(server, LINKED)).text
    assert "stories with Pell will use it" in (await install(server, FEN, "world install")).text
    assert "Herons carry" in await prompt_of_new_story(server, "Pell", "A heron!")
    wren = card("Wren", extensions={"world": "The Fen"})
    assert "its new stories will use" in (await install(server, wren)).text

    await runner(server)("world attach", character="Pell")
    assert "overruled" in (await install(server, LINKED)).text
    assert "Herons carry" not in await prompt_of_new_story(server, "Pell", "A heron!")


async def test_installing_again_keeps_what_the_file_omits_and_asks_before_a_loss(server):
    run, admin = runner(server), server.admin
    ours = {"greenroom": {"appearance": "Tall.", "voice": {"name": "en_GB-cori-high"}}}
    await install(server, card(character_book=book("eel", "owl"), extensions=ours))
    await run("character edit", name="Pell", scenario="EDITED", boundaries="No rain.")
    await run("character publish")

    text = (await install(server, card(description="An old lamplighter.", scenario=""))).text
    assert "its boundaries, scenario, lore, voice and appearance." in text
    kept = (await exported(server, "Pell")).card
    assert (kept.scenario, kept.appearance, len(kept.lore.entries)) == ("EDITED", "Tall.", 2)

    lossy = card(scenario="THE FILE'S", character_book=book("eel"))
    question = await install(server, lossy)
    assert "edits made here to its scenario. “Pell” would lose 1 lore entry." in question.text
    await press(server, admin, question.message, "Cancel", until="Nothing was changed")
    assert (await exported(server, "Pell")).card.scenario == "EDITED"

    answer = await install(server, zipped({"p.json": lossy, "m.json": BAKER}))
    await server.discord.until(lambda: answer.message.buttons)
    assert "Installed 1 of 2 files. Held back" in answer.text
    assert (await exported(server, "Pell")).card.scenario == "EDITED"
    await press(server, admin, answer.message, "Replace", until="Installed 1 of 1")
    assert (await exported(server, "Pell")).card.scenario == "THE FILE'S"

    question = await install(server, card(character_book=book()))
    await press(server, admin, question.message, "Replace", until="now on version 5")
    assert not server.discord.refusals


async def test_the_operators_namesakes_keep_their_names_across_restarts(server, tmp_path, caplog):
    async def restart_with(files):
        for name, file in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(file[1])
        await server.restart()

    folder = tmp_path / "cards"
    server.settings = server.settings.model_copy(update={"characters_dir": folder})
    tolly = card("Tolly", "THE OPERATOR'S", creator="Ode", extensions={"world": "Gone"})
    files = {"m.json": BAKER, "n.json": PILOT, "t.json": tolly, "p.json": LINKED}
    with caplog.at_level(logging.WARNING):
        await restart_with(files | {"worlds/The Fen.json": FEN, "p/joy.png": picture()})
    assert "listed as Mara (2)" in caplog.text and "lorebook Gone, which is not" in caplog.text

    rewritten = card("Mara", "Sells cakes by the sea.", first_mes="Cake?")
    await restart_with({"m.json": PILOT, "n.json": rewritten})
    assert (await offered(server, "Mara"))[:3] == ["Mara", "Mara (2)"]
    assert "starship" in (await exported(server, "Mara (2)")).card.description
    assert "cakes" in (await exported(server, "Mara")).card.description
    assert await offered(server, "Tolly") == ["Tolly"]
    assert (await exported(server, "Tolly")).card.description == "THE OPERATOR'S"
    assert list((await exported(server, "Pell")).gallery) == ["emotion:joy"]
    assert "Herons carry" in await prompt_of_new_story(server, "Pell", "A heron!")


@pytest.mark.parametrize("configured", [{"allow_adult": True}])
async def test_an_untagged_card_is_installed_as_adult_where_that_is_allowed(server):
    file = card("Vesper", EXPLICIT, tags=["noir"])
    refused(await install(server, file), "adult option", "/admin settings")
    refused(await install(server, file, adult=True), "cannot be installed as adult")
    await runner(server)("admin settings", rating="adult")
    refused(await install(server, file), "/character install with adult:True")
    assert "Its tags make it adult" in (await install(server, file, adult=True)).text
    assert "its adult tag" in (await install(server, card("Vesper", EXPLICIT, tags=["new"]))).text
    assert (await exported(server, "Vesper")).card.tags == ("new", "adult")
    refused(await install(server, card("Pip", "Age: 12"), adult=True), "no setting allows")


async def test_agnais_and_textgens_chats_are_imported(server):
    await install(server, given("plain-card.json"))
    refused(await install(server, given("chat-agnai.json")), "a chat log", "/story import")
    rows = [
        ["<|BEGIN-VISIBLE-CHAT|>", "The lamp turns."],
        ["I climb the stairs.", "Mind the rail."],
    ]
    textgen = "log.json", json.dumps({"internal": rows, "visible": rows}).encode()
    run = runner(server, server.alice)
    for file in (given("chat-agnai.json"), textgen):
        refused(await run("story import", file=file), "does not say which character")
        await run("story import", file=file, character="Orla Venn")
        thread = server.channel.threads[-1]
        assert thread.name == "Orla Venn & Alice"
        await server.settled(thread)
        last = thread.messages[-1]
        assert (last.author_name, last.content) == ("Orla Venn", "Mind the rail.")
        prompt = await server.heard(thread)
        assert "Alice: I climb the stairs." in prompt and "BEGIN" not in prompt
    assert len(server.channel.threads) == 2


NOTE = (
    "[System note: {{char}} will never speak for {{user}}, nor describe their thoughts, feelings "
    "or actions, and will always drive the story forward slowly, with vivid sensory detail.]"
)
KEEPER = "A lighthouse keeper on the northern coast who hates storms and loves gulls."


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"description": KEEPER}, {"description": "A space pirate."}),
        (
            {"description": f"Bakes rye bread. {NOTE}", "first_mes": "Buns?", "creator": "ode"},
            {"description": f"Flies a freighter. {NOTE}", "first_mes": "Aboard!", "creator": "ode"},
        ),
        (
            {"description": KEEPER, "creator": "ode", "character_version": "2.0"},
            {"description": "Bakes.", "creator": "ode", "character_version": "1.0"},
        ),
    ],
)
def test_a_stock_greeting_a_stock_note_or_a_lower_number_makes_no_new_version(first, second):
    old, new = (sketch_of(read_card(card(**each)[1], "a.json").card) for each in (first, second))
    assert likeness(new, old) == 0


async def test_another_narrator_leaves_the_bots_own_alone(server):
    answer = await install(server, card("Narrator", "Runs a pirate adventure."))
    assert "both are kept" in answer.text
