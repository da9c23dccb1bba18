import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.domain.message_splitting import message_length
from bot.formats.read import read_card
from cogs.ui.forms import BOX, pieces
from tests.cogs.cards import card, picture, press, prompt_of_new_story, runner
from tests.sim.model import Reply


async def fill(server, panel, button, values, until, by=None):
    person = by or server.admin
    answer = await person.submit((await person.click(panel, button)).modal, values)
    await server.discord.until(lambda: until in panel.text + answer.text)


async def exported(server, name):
    [file] = (await runner(server)("character export", name=name)).message.attachments
    return read_card(file.data, file.filename).card


async def test_a_character_is_built_tested_and_published_across_a_restart(server):
    run, admin = runner(server), server.admin
    modal = (await run("character create", name="Pell")).modal
    typed = {"Description": "Lights lamps.", "Greeting": "Evening, {{user}}."}
    panel = (await admin.submit(modal, typed)).message
    assert panel.ephemeral and "Evening, Admin." in panel.text
    await server.restart()

    await fill(server, panel, "Character", {"Speaking style": "Whispers."}, "Whispers.")
    await fill(server, panel, "Greetings", {"New greeting": "Morning."}, "2 greetings")
    await fill(server, panel, "Profile", {"Tags": "cosy, night"}, "cosy, night")
    await admin.submit((await admin.click(panel, "Picture")).modal, {"Picture": picture()})
    await server.discord.until(lambda: panel.embeds[0].get("thumbnail"))
    server.model.say("*He nods.*")
    await fill(server, panel, "Test reply", {"Your message": "Got a light?"}, "*He nods.*")
    assert "Whispers." in server.prompt and "Got a light?" in server.prompt
    assert "no character called" in (await run("play", character="Pell")).text

    await press(server, admin, panel, "Publish", until="Published **Pell**")
    assert (await server.play("Pell", greeting="2")).messages[-1].content == "Morning."
    assert not server.discord.refusals


async def test_an_edit_waits_in_a_draft_until_published_or_discarded(server):
    run = runner(server)
    answer = await run("character edit", name="Maud", personality="GRUFF", picture=card())
    assert "picture was not used" in answer.text and "GRUFF" in answer.text
    assert "GRUFF" not in await prompt_of_new_story(server, "Maud")
    assert "version 2" in (await run("character publish")).text
    assert "GRUFF" in await prompt_of_new_story(server, "Maud")

    panel = (await run("character edit", name="Maud", personality="MEEK")).message
    await fill(server, panel, "Profile", {"Name": "tolly"}, "tolly")
    await press(server, server.admin, panel, "Publish", until="already a character called “Tolly”")
    await server.admin.click(panel, "Discard")
    await server.admin.click(panel, "Discard")
    await server.discord.until(lambda: "Discarded" in panel.content)
    assert "no drafts" in (await run("character publish")).text
    assert (await run("character edit", name="Maud")).modal.fields["Personality"] == "GRUFF"


async def test_text_longer_than_a_form_is_edited_in_parts_and_never_cut(server):
    run, admin = runner(server), server.admin
    long = "\n\n".join(f"Paragraph {n}. " + "word " * 80 + "end." for n in range(40))
    await run("character install", file=card(description=long))
    panel = (await run("character edit", name="Pell")).message
    chooser = (await admin.click(panel, "Character")).message
    for page, label, old in [
        (0, "Description (1/6)", "Paragraph 1."),
        (1, "Description (6/6)", "39."),
    ]:
        modal = (await admin.choose(chooser, list(chooser.selects[0].options)[page])).modal
        await admin.submit(modal, {label: modal.fields[label].replace(old, "NEW")})
        long = long.replace(old, "NEW")
    await run("character publish", name="Pell")
    assert (await exported(server, "Pell")).description == long


@settings(deadline=None, derandomize=True, max_examples=50)
@given(st.lists(st.tuples(st.sampled_from(["a", "a b", "\n", "😀", "語"]), st.integers(0, 5000))))
def test_pieces_fit_their_boxes_and_join_up(runs):
    text = "".join(unit * times for unit, times in runs)
    assert "".join(pieces(text)) == text
    assert all(message_length(piece) <= BOX for piece in pieces(text))


@pytest.mark.parametrize("configured", [{"allowed_models": ("tuned",)}])
async def test_a_character_names_only_an_allowed_model_and_sane_sampling(server):
    server.model.models.append("tuned")
    panel = (await runner(server)("character create", name="Pell", greeting="Hi.")).message
    await fill(server, panel, "Model", {"Model": "huge"}, "Choose from: tuned")
    await fill(server, panel, "Model", {"Temperature": "nan"}, "from 0 to 2")
    await fill(server, panel, "Model", {"Model": "tuned", "Temperature": "0,4"}, "temperature 0.4")
    await press(server, server.admin, panel, "Publish", until="Published")
    await prompt_of_new_story(server, "Pell")
    request = server.model.replies[-1]
    assert (request.model, request.body["temperature"]) == ("tuned", 0.4)


async def test_generate_keeps_whatever_a_small_model_manages(server):
    first = {"name": "Ember", "description": 7, "tags": ["comedy", None, "fantasy"]}
    server.model.answer(json.dumps(first), '{"personality": "Ho', '{"scenario": "A pawn shop."}')
    text = (await runner(server)("character generate", idea="a retired dragon")).text
    assert all(part in text for part in ("Ember", "comedy, fantasy", "A pawn shop.", "dragon"))
    assert "for you to write: tagline, description, personality, speaking style" in text

    server.model.answer(Reply(status=401))
    assert "key" in (await runner(server)("character generate", idea="a ghost")).text
    assert (await runner(server)("character list")).text.count("your draft") == 1


async def test_members_change_only_their_own_and_only_while_allowed(server):
    run, alice, bob = runner(server), runner(server, server.alice), runner(server, server.bob)
    assert "Installed" in (await alice("mycharacter install", file=card(description="HERS"))).text
    assert "already have" in (await alice("mycharacter create", name="pell")).text
    for name in ("pell", "Maud Ferrow"):
        for command in ("edit", "export", "retire", "versions"):
            assert "no character of yours" in (await bob(f"mycharacter {command}", name=name)).text
    assert not await server.bob.autocomplete(server.channel, "mycharacter edit", "name", "")
    assert "HERS" in await prompt_of_new_story(server, "Pell")

    panel = (await alice("mycharacter edit", name="Pell", scenario="Dusk.")).message
    modal = (await server.alice.click(panel, "Scene")).modal
    await run("admin settings", member_characters=False)
    refused = await server.alice.submit(modal, {"Scenario": "Dawn."})
    await server.discord.until(lambda: "switched off" in refused.text)
    await press(server, server.alice, panel, "Publish", until="switched off")


async def test_a_member_has_only_so_many_characters(server):
    alice = runner(server, server.alice)
    await runner(server)("admin settings", member_characters=True)
    for number in range(10):
        await alice("mycharacter install", file=card(f"Pell {number}"))
    assert "can have 10" in (await alice("mycharacter install", file=card("One more"))).text
    await alice("mycharacter retire", name="Pell 3")
    assert "Installed" in (await alice("mycharacter install", file=card("One more"))).text
    assert "can have 10" in (await alice("mycharacter versions", name="Pell 3", restore=1)).text
