"""A character's anchor: the builder's Looks section, and the gallery from version to version."""

import base64
import io
import json
import zipfile

import pytest

from bot.domain.cards import REFERENCE, Card
from bot.engine.turns import setup_of
from bot.formats.read import read_card
from bot.store import catalogue
from tests.cogs.cards import card, picture, press, runner
from tests.cogs.server import refused
from tests.cogs.ui.test_builder import fill
from tests.sim.images import ImageSim, png

LOOKS = {"Appearance": "A thin man in a *green* coat.", "Art style": "Woodcut"}


@pytest.fixture
async def images():
    async with ImageSim() as sim:
        yield sim


@pytest.fixture
def changed():
    return {}


@pytest.fixture
def configured(images, changed):
    return images.settings | changed


async def looks_panel(server, command="character create", by=None, name="Pell", **options):
    run = runner(server, by)
    panel = (await run(command, name=name, description="Lights lamps.", **options)).message
    await press(server, by or server.admin, panel, "Looks", until="Looks: ")
    return panel


async def described(server, by=None, looks=LOOKS, **options):
    panel = await looks_panel(server, by=by, **options)
    await fill(server, panel, "Describe", looks, looks["Art style"], by)
    return panel


async def generate(server, panel, by=None, pay=None, until="Choose the reference"):
    person = by or server.admin
    message = (await person.click(panel, "Generate candidates")).message
    if pay:
        await person.click(message, pay)
    await server.discord.until(lambda: until in message.text)
    return message


async def publish(server, panel, by=None):
    await press(server, by or server.admin, panel, "Back", until="Voice")
    await press(server, by or server.admin, panel, "Publish", until="**Pell**")


async def anchor_in(server, thread):
    async with server.engine.db.read() as tx:
        [character] = (await setup_of(tx, await server.timeline(thread))).cast
    return await server.engine.catalogue.versions.anchor(character.version)


async def exported(server, name="Pell", **options):
    [file] = (await runner(server)("character export", name=name, **options)).message.attachments
    return read_card(file.data, file.filename)


def shown(message):
    return [file.data for file in message.attachments]


def with_expression(**fields):
    uri = "data:image/png;base64," + base64.b64encode(png("yellow")).decode()
    return card(assets=[{"type": "emotion", "name": "Joy", "uri": uri}], **fields)


async def test_an_uploaded_reference_waits_for_publishing_and_for_each_storys_upgrade(server):
    admin, running = server.admin, await server.play("Maud")
    before = await anchor_in(server, running)
    panel = await looks_panel(server, "character edit", name="Maud")
    assert shown(panel) == [before.png] and "braid" in panel.text

    await server.restart()
    await fill(server, panel, "Upload a reference", {"Picture": card()}, "not a PNG")
    await fill(server, panel, "Upload a reference", {"Picture": picture()}, "The one below")
    await press(server, admin, panel, "Go back to the portrait", until="The portrait.")
    assert shown(panel) == [before.png]
    await fill(server, panel, "Upload a reference", {"Picture": picture("blue")}, "The one below")
    [reference] = shown(panel)
    await fill(server, panel, "Describe", LOOKS, r"\*green\*")
    await press(server, admin, panel, "Back", until="Greeting")
    await press(server, admin, panel, "Publish", until="version 2")
    assert await anchor_in(server, running) == before

    changes = "appearance, art style, reference picture"
    assert changes in (await runner(server)("character versions", name="Maud")).text
    offer = await server.alice.command(running, "story upgrade")
    assert changes in offer.text
    await press(server, server.alice, offer.message, "Upgrade", until="Upgraded.")
    after = await anchor_in(server, running)
    assert (after.png, after.appearance, after.art_style) == (reference, *LOOKS.values())
    assert (await exported(server, "Maud", format="charx")).picture == before.png
    assert not server.discord.refusals


async def test_a_chosen_candidate_is_the_anchor_and_a_faceless_cards_portrait(server, images):
    admin, panel = server.admin, await looks_panel(server)
    refused(await admin.click(panel, "Generate candidates"), "Press Describe")
    await fill(server, panel, "Describe", LOOKS, "Woodcut")
    images.hold.clear()
    offer = await generate(server, panel, until="Drawing candidate 1 of 3")
    refused(await admin.click(panel, "Generate candidates"), "still being drawn")
    images.hold.set()
    await server.discord.until(lambda: "Choose the reference" in offer.text)
    first = shown(offer)
    assert len(set(first)) == 3 and not any(each.references for each in images.requests)
    assert "green* coat" in images.requests[0].prompt and "Woodcut" in images.requests[0].prompt

    await server.restart()
    await press(server, admin, offer, "Use 2", until="The portrait.")
    await press(server, admin, offer, "See candidates", until="Candidate 3")
    await generate(server, panel)
    latest = await generate(server, panel)
    assert len(shown(latest)) == 6 and not set(first) & set(shown(latest))
    await press(server, admin, offer, "Use 1", until="Newer candidates")
    chosen = shown(latest)[5]
    await press(server, admin, latest, "Use 6", until="The one below")
    await publish(server, latest)
    file = await exported(server, format="charx")
    assert (file.picture, file.gallery) == (first[1], {REFERENCE: chosen})

    panel = await looks_panel(server, "character edit")
    await press(server, admin, panel, "Make it the portrait too", until="The portrait.")
    await publish(server, panel)
    assert (await exported(server, format="charx")).picture == chosen
    assert not server.discord.refusals


@pytest.mark.parametrize("changed", [{"picture_price": 2, "daily_credits": 5}])
async def test_the_price_comes_first_and_only_what_was_drawn_is_paid_for(server, images):
    admin, panel = server.admin, await described(server)
    offer = await generate(server, panel, until="2 pictures costs 4 credits, and you have 5")
    await admin.click(offer, "Cancel")
    assert not images.requests

    images.fail_next("refusal")
    failed = await generate(server, panel, pay="Spend 4 credits", until="you paid nothing")
    assert "declined" in failed.text and len(images.requests) == 1
    images.fail_next(png())
    images.fail_next("not an image")
    partial = await generate(server, panel, pay="Spend 4 credits", until="Only 1 of 2")
    assert len(shown(partial)) == 1
    offer = await generate(server, panel, until="costs 2 credits, and you have 3")
    await press(server, admin, offer, "Spend 2 credits", until="Candidate 2")
    refused(await admin.click(panel, "Generate candidates"), "costs 2 credits, and you have 1")


@pytest.mark.parametrize("changed", [{"picture_price": 2, "daily_credits": 6}])
async def test_a_stop_ends_the_drawing_and_says_so(server, images):
    panel = await described(server)
    images.hold.clear()
    offer = await generate(server, panel, pay="Spend 6 credits", until="Drawing candidate 1")
    await images.until(lambda: images.requests)
    await server.restart()
    assert "you paid nothing. The bot is stopping" in offer.text
    await generate(server, panel, until="and you have 6")
    assert len(images.requests) == 1


async def test_filters_ratings_and_budgets_come_before_the_picture_server(server, images):
    run, admin = runner(server), server.admin
    await run("admin settings", block_terms="woodcut")
    panel = await described(server)
    refused(await admin.click(panel, "Generate candidates"), "Nothing was drawn")
    assert "over its art style" in (await run("character publish")).text

    await run("admin settings", unblock_terms="woodcut")
    await fill(server, panel, "Describe", {"Appearance": "A man in his underwear."}, "underwear")
    refused(await admin.click(panel, "Generate candidates"), "nudity", "Pell’s appearance")
    await run("character edit", name="Pell", tags="adult")
    refused(await admin.click(panel, "Generate candidates"), "needs the adult rating")
    await fill(server, panel, "Describe", {"Appearance": "A 12-year-old girl."}, "girl")
    assert "over its tags" in (await run("character publish")).text

    await run("character edit", name="Pell", tags="night")
    await run("admin budget", scope="each member", daily_tokens=10)
    await generate(server, panel, until="daily limit")
    assert not images.requests


async def test_a_generated_character_can_be_drawn_at_once(server, images):
    looks = {"appearance": "A stout dragon with " + "copper scales, " * 30, "art_style": "Gouache"}
    server.model.answer('{"name": "Ember"}', "{}", json.dumps(looks))
    panel = (await runner(server)("character generate", idea="a retired dragon")).message
    assert "- appearance: " in server.model.requests[2].text and "art style" not in panel.content
    await press(server, server.admin, panel, "Looks", until="Gouache")
    await generate(server, panel)
    assert "A stout dragon" in images.requests[0].prompt
    assert " copper\nArt style: Gouache" in images.requests[0].prompt  # cut between words


@pytest.mark.parametrize("changed", [{"image_base_url": None}])
async def test_without_a_picture_server_the_panel_says_how_to_set_one_up(server):
    answer = await server.admin.click(await described(server), "Generate candidates")
    refused(answer, "No picture server is set up")


async def test_the_gallery_lasts_through_edits_and_files_that_carry_no_pictures(server):
    run = runner(server)
    await run("character install", file=with_expression())
    gallery = (await exported(server)).gallery
    assert list(gallery) == ["emotion:joy"]
    assert "Nothing changed" in (await run("character install", file=with_expression())).text

    long = {"greenroom": {"appearance": "tall " * 200}}
    assert "cut to 300" in (await run("character install", file=card(extensions=long))).text
    panel = await looks_panel(server, "character edit")
    assert "joy" in panel.text
    await publish(server, panel)
    assert (await exported(server)).gallery == gallery


def test_a_gallery_is_part_of_a_versions_hash_whatever_its_order():
    def hashed(*gallery):
        return catalogue.freeze(Card(name="Pell"), b"portrait", dict(gallery)).hash

    joy, reference = ("emotion:joy", b"one"), (REFERENCE, b"two")
    assert hashed(joy, reference) == hashed(reference, joy)
    assert len({hashed(), hashed(joy), hashed((REFERENCE, b"one")), hashed(reference)}) == 4


async def test_a_members_gallery_and_candidates_are_exported_and_erased_with_them(server):
    alice, engine = server.alice, server.engine
    await runner(server)("admin settings", member_characters=True)
    panel = await described(server, alice, command="mycharacter create", picture=picture())
    await fill(server, panel, "Upload a reference", {"Picture": picture("blue")}, "below", alice)
    theirs = set(shown(panel))
    await publish(server, panel, alice)
    panel = await looks_panel(server, "mycharacter edit", alice)
    await press(server, alice, panel, "Go back to the portrait", until="The portrait.")
    theirs |= set(shown(await generate(server, panel, alice)))

    async def pictures_in_export(person):
        [file] = (await engine.privacy.data_export.export(person.id)).files
        with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
            return {archive.read(name) for name in archive.namelist()}

    assert len(theirs) == 4 and theirs <= await pictures_in_export(alice)
    assert not theirs & await pictures_in_export(server.admin)
    await engine.privacy.erasing.erase(alice.id)
    async with engine.db.read() as tx:
        left = await tx.all("SELECT png FROM pictures UNION SELECT png FROM draft_pictures")
    assert not theirs & {row[0] for row in left}
