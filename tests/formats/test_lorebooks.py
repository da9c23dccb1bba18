import pytest

from bot.domain.lore import Logic, LoreEntry, Position
from bot.formats.read import read_card, read_world
from tests.formats.builders import as_json, tavern

KEYS, TEXT = ["lamp", "lens"], "It turns."
V3_ENTRY = {"keys": KEYS, "content": TEXT}
BOOKS = {
    "st-world-info": {"entries": {"0": {"key": KEYS, "content": TEXT}}},
    "character-book": {"entries": [V3_ENTRY]},
    "v3-lorebook": {"spec": "lorebook_v3", "data": {"entries": [V3_ENTRY]}},
    "agnai-lorebook": {"kind": "memory", "entries": [{"keywords": KEYS, "entry": TEXT}]},
    "novelai-lorebook": {"lorebookVersion": 5, "entries": [{"keys": KEYS, "text": TEXT}]},
    "risu-lorebook": {"type": "risu", "data": [{"key": "lamp, lens", "content": TEXT}]},
}
# Our field and its value, then its name in World Info and in a card's extensions.
SETTINGS = [
    ("logic", Logic.NONE, "selectiveLogic", "selectiveLogic"),
    ("position", Position.IN_CHAT, "position", "position"),
    ("probability", 30, "probability", "probability"),
    ("depth", 0, "depth", "depth"),
    ("outlet", "sky", "outletName", "outlet_name"),
    ("group", "weather", "group", "group"),
    ("group_override", True, "groupOverride", "group_override"),
    ("group_weight", 5, "groupWeight", "group_weight"),
    ("group_scoring", False, "useGroupScoring", "use_group_scoring"),
    ("sticky", 2, "sticky", "sticky"),
    ("cooldown", 3, "cooldown", "cooldown"),
    ("delay", 4, "delay", "delay"),
    ("by_meaning", True, "vectorized", "vectorized"),
    ("scan_depth", 6, "scanDepth", "scan_depth"),
    ("case_sensitive", True, "caseSensitive", "case_sensitive"),
    ("whole_words", False, "matchWholeWords", "match_whole_words"),
    ("exclude_recursion", True, "excludeRecursion", "exclude_recursion"),
    ("prevent_recursion", True, "preventRecursion", "prevent_recursion"),
    ("delay_until_recursion", 2, "delayUntilRecursion", "delay_until_recursion"),
    ("ignore_budget", True, "ignoreBudget", "ignore_budget"),
]


def entry(**fields):
    return read_world(as_json({"entries": [{"content": ""} | fields]}), "a").world.lore.entries[0]


@pytest.mark.parametrize("format", BOOKS)
def test_every_format_gives_the_same_entry(format):
    file = read_world(as_json(BOOKS[format]), "The Coast.lorebook")
    assert (file.format, file.world.name, file.warnings) == (format, "The Coast", ())
    assert file.world.lore.entries == (LoreEntry(keys=KEYS, content=TEXT),)


def test_world_info_and_card_spellings_give_the_same_settings():
    expected = LoreEntry(**{field: value for field, value, _, _ in SETTINGS})
    assert entry(**{name: value for _, value, name, _ in SETTINGS}) == expected
    assert entry(extensions={name: value for _, value, _, name in SETTINGS}) == expected


@pytest.mark.parametrize(
    ("fields", "field", "value"),
    [
        ({}, "position", None),
        ({"position": ""}, "position", None),
        ({"position": "before_char"}, "position", Position.BEFORE_CHARACTER),
        ({"position": "after_char_defs"}, "position", Position.AFTER_CHARACTER),
        ({"position": "after_char", "extensions": {"position": 0}}, "position", 0),
        ({"uid": 1, "key": [], "depth": 2, "extensions": {"depth": 9}}, "depth", 2),
        ({"disable": True}, "enabled", False),
        ({"enabled": "false"}, "enabled", False),
        ({"enabled": None}, "enabled", True),
        ({"order": ""}, "order", 100),
        ({"insertionOrder": "-7"}, "order", -7),
        ({"weight": 0}, "order", 0),
        ({"probability": 10, "useProbability": False}, "probability", 100),
        ({"probability": 0}, "probability", 0),
        ({"delayUntilRecursion": True}, "delay_until_recursion", 1),
        ({"role": 2}, "role", "assistant"),
        ({"alwaysActive": True}, "constant", True),
        ({"secondkey": "a, /b{1,2}/i ,, c d"}, "secondary_keys", ("a", "/b{1,2}/i", "c d")),
        ({"keys": ["a, b", 7, None]}, "keys", ("a, b", "7")),
    ],
)
def test_loose_values(fields, field, value):
    assert getattr(entry(**fields), field) == value


def test_a_world_of_ours_has_its_rules_and_setting():
    ours = {"tagline": "Wet.", "rules": "No magic.", "setting": "A pier."}
    book = {"name": "Coast", "scan_depth": 3, "entries": [], "extensions": {"greenroom": ours}}
    world = read_world(as_json({"spec": "lorebook_v3", "data": book}), "a").world
    assert world.model_dump(exclude={"lore"}) == ours | {"name": "Coast"}
    assert (world.lore.scan_depth, world.lore.unread) == (3, {})


@pytest.mark.parametrize("book", [{"entries": {"7": V3_ENTRY}}, {"entries": V3_ENTRY}, [V3_ENTRY]])
def test_a_card_may_hold_its_entries_in_any_shape(book):
    lore = read_card(as_json(tavern(character_book=book)), "a").card.lore
    assert [each.content for each in lore.entries] == [TEXT]


def test_world_info_is_in_the_order_of_its_numbers():
    book = {"entries": {uid: {"content": uid} for uid in ("10", "x", "9")}}
    lore = read_world(as_json(book), "a").world.lore
    assert [each.content for each in lore.entries] == ["9", "10", "x"]


def test_settings_that_do_nothing_are_reported():
    book = {"entries": [{"content": "", "automationId": "x"}, V3_ENTRY | {"triggers": []}]}
    assert read_world(as_json(book), "a").warnings == (
        "Lore entries with no text do nothing (1 of 2).",
        "Automations that lore entries would start are never run.",
    )
