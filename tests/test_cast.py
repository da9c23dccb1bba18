"""The bundled characters and worlds, read as the bot reads them."""

import re
from collections import Counter
from functools import cache
from itertools import combinations
from pathlib import Path

import pytest
from PIL import Image

from bot.domain.arcs import Start
from bot.domain.cards import MAX_APPEARANCE, MAX_ART_STYLE
from bot.domain.relationships import Pair, Relationship
from bot.engine.catalogue.bundled import BUILT_IN_CARDS
from bot.formats.bulk import read_folder
from bot.formats.files import CardFile, LorebookFile
from bot.prompt.lore.entries import LoreScan, split_decorators
from bot.prompt.lore.select import LoreIndex
from bot.prompt.macros import Macros
from bot.prompt.system_message import example_blocks

ROOT = Path(__file__).resolve().parents[1]
FOLDER = ROOT / "characters"
CHARACTERS = sorted(path.name for path in FOLDER.glob("*.yaml"))
WORLDS = sorted(f"worlds/{path.name}" for path in FOLDER.glob("worlds/*.yaml"))

each_character = pytest.mark.parametrize("name", CHARACTERS)


@cache
def files():
    return dict(read_folder(FOLDER))


def cards():
    return [files()[name].card for name in CHARACTERS]


def lore_for(book, message):
    scan = LoreScan(
        messages=[message],
        length=1,
        replies=0,
        greeting=0,
        timers={},
        macros=Macros("Character", "Alice"),
        budget=10_000,
    )
    return {entry.title for entry in LoreIndex([book]).activate(scan).entries}


def secrets_among(titles):
    return {title for title in titles if title.startswith("Secret")}


def lore_and_openings(name):
    if name in WORLDS:
        world = files()[name].world
        return world.lore, [world.setting]
    card = files()[name].card
    return card.lore, [f"{card.name}: {greeting}" for greeting in card.greetings]


def test_the_folder_holds_twelve_characters_and_three_worlds_and_reads_cleanly():
    assert Counter(type(file) for file in files().values()) == {CardFile: 12, LorebookFile: 3}
    assert [warning for file in files().values() for warning in file.warnings] == []


def test_each_short_name_picks_out_one_character():
    names = [card.name for card in cards()]
    assert "Maud Ferrow" in names  # the default
    for card in cards():
        assert [name for name in names if card.called.lower() in name.lower()] == [card.name]


def test_any_two_on_one_base_voice_differ_clearly_in_both_pitch_and_pace():
    everyone = [*cards(), *(file.card for _, file in read_folder(BUILT_IN_CARDS))]
    voices = {card.name: card.voice for card in everyone}
    assert len(voices) == 13
    for voice in voices.values():
        assert voice.name.endswith("-medium") and abs(voice.pitch) <= 3  # quick, and natural
    for (name, one), (other_name, other) in combinations(voices.items(), 2):
        if one.name == other.name:
            assert abs(one.pitch - other.pitch) >= 2.5, (name, other_name)
            assert max(one.pace, other.pace) / min(one.pace, other.pace) >= 1.14, (name, other_name)


def test_the_tags_cover_the_genres():
    tags = {tag for card in cards() for tag in card.tags}
    assert tags >= {"fantasy", "science fiction", "mystery", "horror", "slice of life"}
    assert tags >= {"romance", "comedy", "mentor", "game master"}
    assert all(tag.islower() for tag in tags)


@each_character
def test_a_definition_is_complete_and_leaves_room_in_a_small_context(name):
    card = files()[name].card
    sent = [card.description, card.personality, card.speaking_style, card.boundaries, card.scenario]
    assert all(sent)
    assert len(" ".join(sent).split()) <= 300
    assert 0 < len(card.tagline) <= 100
    assert card.creator_notes
    assert 0 < len(card.appearance) <= MAX_APPEARANCE and 0 < len(card.art_style) <= MAX_ART_STYLE


@each_character
def test_greetings_are_short_scenes_that_end_by_asking_the_player(name):
    greetings = files()[name].card.greetings
    assert len(greetings) == 2
    for greeting in greetings:
        assert 80 <= len(greeting.split()) <= 160
        paragraphs = greeting.split("\n\n")
        assert all(part.count("*") % 2 == part.count('"') % 2 == 0 for part in paragraphs)
        assert re.search(r"\?|\b(Tell|Ask|Your turn)\b", paragraphs[-1])
        narration = re.sub(r'"[^"]*"', "", greeting)
        assert not re.search(r"\byour?\b|\{\{user\}\}", narration, re.IGNORECASE)


@each_character
def test_examples_are_two_exchanges(name):
    card = files()[name].card
    blocks = example_blocks(card.examples, Macros(card.called, "Alice"))
    speakers = [[line.partition(":")[0] for line in block.splitlines()] for block in blocks]
    assert speakers == [["Alice", card.called]] * 2


@each_character
def test_a_portrait_is_small_square_and_has_its_drawing(name):
    assert files()[name].picture
    path = (FOLDER / name).with_suffix(".png")
    assert path.stat().st_size < 60_000
    with Image.open(path) as picture:
        assert picture.size == (512, 512)
    assert (ROOT / "scripts" / "portraits" / name).with_suffix(".svg").is_file()


@pytest.mark.parametrize("name", WORLDS)
def test_a_world_has_rules_and_an_opening(name):
    world = files()[name].world
    assert all([world.name, world.tagline, world.rules, world.setting])


@pytest.mark.parametrize("name", CHARACTERS + WORLDS)
def test_every_lore_key_brings_up_its_entry(name):
    book, _ = lore_and_openings(name)
    assert len(book.entries) >= 4
    for entry in book.entries:
        assert entry.keys
        assert entry.position is None  # an early position would spoil the cached prefix
        for key in entry.keys:
            fired = entry.comment in lore_for(book, f"Alice: And {key}?")
            assert fired != bool(secrets_among([entry.comment]))  # its keys are for other programs


@pytest.mark.parametrize("name", CHARACTERS + WORLDS)
def test_a_secret_stays_hidden_until_it_is_earned(name):
    book, openings = lore_and_openings(name)
    secrets = secrets_among(entry.comment for entry in book.entries)
    assert secrets
    devoted = Relationship(pair=Pair(1, 0, 1)).begun(Start(chapter=5))
    for entry in (each for each in book.entries if each.comment in secrets):
        [gate] = split_decorators(entry.content)[0].unlock
        assert gate.is_open([devoted], str)
    other_topics = [
        f"Alice: And {key}?"
        for entry in book.entries
        if entry.comment not in secrets
        for key in entry.keys
    ]
    for message in [*openings, *other_topics, "Alice: Hello! Who are you? What shall we do?"]:
        assert not secrets_among(lore_for(book, message)), message
