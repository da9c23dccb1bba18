import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.domain.lore import Logic, Lorebook, LoreEntry, Position
from bot.prompt.lore import room
from bot.prompt.lore.entries import LoreScan
from bot.prompt.lore.select import LoreIndex
from bot.prompt.macros import Macros


def entry(content, *keys, **fields):
    return LoreEntry(content=content, keys=keys, **fields)


def index(*entries, **fields):
    return LoreIndex([Lorebook(entries=entries, **fields)])


def activate(lore, *messages, seed=0, **fields):
    macros = Macros("Mira", "A.(x)", turn_seed=seed)
    usual = {"length": len(messages), "replies": 0, "greeting": 0, "timers": {}, "budget": 1000}
    return lore.activate(LoreScan(messages, macros=macros, **usual | fields))


def texts(lore, *messages, **fields):
    return [fired.text for fired in activate(lore, *messages, **fields).entries]


def fitted(lore, tokens, *messages, **fields):
    return [each.text for each in room.fit(activate(lore, *messages, **fields).entries, tokens)]


def story(lore, said):
    """For each message in turn, "x" where lore fired and "." where none did."""
    timers, marks = {}, ""
    for count, message in enumerate(said):
        fired = activate(lore, message, length=count + 1, replies=count, timers=timers)
        timers, marks = fired.timers, marks + ("x" if fired.entries else ".")
    return marks, timers


@pytest.mark.parametrize(
    ("key", "message", "fields", "fires"),
    [
        (" Harbour ", "The HARBOUR.", {}, True),
        ("AI", "Maine", {}, False),
        ("AI", "Maine has AI", {}, True),
        ("AI", "Maine", {"whole_words": False}, True),
        ("AI", "ai", {"case_sensitive": True}, False),
        ("#hello", "say #hello", {}, True),
        ("港", "あの港へ行く", {}, True),
        ("灯台", "あの灯台へ行く", {}, True),
        ("😀", "a 😀", {}, True),
        ("the long road to the salt marsh", "the long road to the salt mine", {}, False),
        ("old mill", "bold millers", {}, False),
        ("old mill", "the old mills", {}, True),
        ("Ana", "mañana", {}, False),
        ("Ana", "man\u0303ana", {}, False),
        ("café", "le cafe\u0301", {}, True),
        ("bell", "_I ring the bell_", {}, True),
        ("caf", "café", {}, False),
        ("ад", "Мне надо адрес", {}, False),
        ("ад", "Это Ад!", {}, True),
        ("φως", "φωσφόρος", {}, False),
        ("राम", "रामायण", {}, False),
        ("राम", "राम आया", {}, True),
        ("نار", "دينار", {}, False),
        ("نار", "وبالنار", {}, True),
        ("בית", "בבית", {}, True),
        ("등대", "등대에 간다", {}, True),
        ("독", "독립을 했다", {}, False),
        ("대", "등대", {}, False),
        ("AI", "AI가 このAIは", {}, True),
        ("ทะเล", "ไปทะเลกัน", {}, True),
        ("fire", "❤️fire", {}, True),
        (" ", "a b", {}, False),
        ("{{char}}'s ship", "mira's ship", {}, True),
        ("{{// x}}", "a b", {}, False),
        ("harbour", "harbour", {"enabled": False}, False),
        ("/drag(on|oon)s?/i", "DRAGOONS", {}, True),
        ("/dragon/", "Dragon", {}, False),
        ("/дракон/iu", "ДРАКОН", {}, True),
        (r"/\bAI\b/", "このAIは", {}, True),
        (r"/(?<a>\u{6e2f})[^]\k<a>/u", "港\n港", {}, True),
        (r"/\x01{{user}}: hi/", "A.(x): hi", {}, True),
        (r"/{{user}}/", "Abx", {}, False),
        ("/(broken/", "a /(broken/ key", {}, True),
        ("/((a{999}){999}){999}/", "aaa", {}, False),
    ],
)
def test_keys(key, message, fields, fires):
    assert bool(texts(index(entry("lore", key, **fields)), message)) == fires


@settings(deadline=None, derandomize=True, max_examples=200)
@given(st.lists(st.text("abA港-", min_size=1, max_size=4), max_size=8), st.text("abA港- "))
def test_the_index_agrees_with_searching_for_each_key(keys, message):
    lore = index(*(entry(key, key) for key in keys), recursive=False)
    whole = r"(?:(?<!\w)|(?!\w)){}(?:(?<!\w)|(?!\w))"
    found = {k for k in keys if re.search(whole.format(re.escape(k)), message, re.I | re.A)}
    assert set(texts(lore, message)) == found


def test_a_pattern_anchored_at_the_start_reads_the_latest_message():
    lore = index(entry("lore", r"/^\x01go/"))
    assert texts(lore, "stay", "go") == ["lore"] and not texts(lore, "go", "stay")


def test_a_runaway_pattern_is_abandoned_and_plain_keys_still_work():
    slow = [entry(f"slow {n}", "/(a|aa)+$/") for n in range(200)]
    assert texts(index(*slow, entry("plain", "tide")), "a" * 80 + "! tide") == ["plain"]


@pytest.mark.parametrize(
    ("logic", "expected"),
    [(Logic.ANY, ".xx"), (Logic.NOT_ALL, "xx."), (Logic.NONE, "x.."), (Logic.ALL, "..x")],
)
def test_secondary_keys(logic, expected):
    fields = {"secondary_keys": ("a", "b"), "logic": logic}
    said = ["k", "k a", "k a b"]
    assert story(index(entry("lore", "k", selective=True, **fields)), said)[0] == expected
    assert story(index(entry("lore", "k", **fields)), said)[0] == "xxx"


def test_scan_depth_comes_from_the_decorator_then_the_entry_then_the_book():
    entries = (
        entry("book", "k"),
        entry("own", "k", scan_depth=0),
        entry("@@scan_depth 4\ndecorated", "k", scan_depth=1),
    )
    assert texts(index(*entries), "k", "-") == ["book", "decorated"]
    assert texts(index(*entries), "k", "-", "-") == ["decorated"]
    assert texts(index(*entries, scan_depth=3), "k", "-", "-") == ["book", "decorated"]
    assert index(*entries).scan_depth == 4


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ({}, {}, ["a guild", "a vault", "gold k"]),
        ({"prevent_recursion": True}, {}, ["a guild"]),
        ({}, {"exclude_recursion": True}, ["a guild"]),
        ({"delay_until_recursion": 1}, {}, []),
        ({}, {"delay_until_recursion": 1}, ["a guild", "a vault", "gold k"]),
    ],
)
def test_recursion(first, second, expected):
    entries = entry("a guild", "k", **first), entry("a vault", "guild", **second)
    assert texts(index(*entries, entry("gold k", "vault")), "k") == expected


def test_a_book_may_switch_recursion_off():
    assert texts(index(entry("guild", "k"), entry("no", "guild"), recursive=False), "k") == [
        "guild"
    ]


def test_a_later_recursion_level_waits_for_the_earlier_one():
    late = entry("late", "guild", delay_until_recursion=2, group="g", group_override=True)
    early = entry("early", "guild", delay_until_recursion=1, group="g")
    last = entry("last", "guild", delay_until_recursion=3)
    assert texts(index(entry("guild", "k"), late, early, last), "k") == ["guild", "early", "last"]


def test_each_entry_says_why_it_fired_and_hidden_keys_trigger_unseen():
    lore = index(
        entry("{{char}} docks.{{hidden_key:guild}}", "harbour", comment="Port"),
        entry("Thieves.", "guild"),
        entry("Rain.", constant=True),
    )
    assert [(e.title, e.text, e.reason, e.constant) for e in activate(lore, "harbour").entries] == [
        ("Port", "Mira docks.", 'by key "harbour"', False),
        ("guild", "Thieves.", 'by key "guild" in other lore', False),
        ("Rain.", "Rain.", "always on", True),
    ]


def test_probability_and_group_weights_follow_the_seed():
    lore = index(
        entry("rare", "k", probability=25),
        entry("never", "k", probability=0),
        entry("heavy", "k", group="g", group_weight=300),
        entry("light", "k", group="h, g"),
    )
    runs = [texts(lore, "k", seed=seed) for seed in range(400)]
    seen = Counter(text for run in runs for text in run)
    assert runs[:20] == [texts(lore, "k", seed=seed) for seed in range(20)]
    assert seen["heavy"] + seen["light"] == 400
    assert 70 < seen["rare"] < 130
    assert 70 < seen["light"] < 130
    assert not seen["never"]


def test_a_group_goes_to_sticky_then_score_then_override():
    member = {"group": "g", "group_scoring": True}
    lore = index(
        entry("sticky", "s", sticky=5, **member),
        entry("scored", "a", "b", **member),
        entry("low", "a", group_override=True, order=1, **member),
        entry("high", "a", group_override=True, order=2, **member),
    )
    assert texts(lore, "a") == ["high"]
    assert texts(lore, "a b") == ["scored"]
    assert texts(lore, "a b", length=2, timers=activate(lore, "s").timers) == ["sticky"]


def test_the_budget_goes_by_descending_order_and_a_large_entry_shuts_out_no_small_one():
    lore = index(
        entry("high", "k", order=4),
        entry("long " * 50, "k", order=3),
        entry("tiny", "k", order=2),
        entry("free " * 50, "k", order=1, ignore_budget=True),
    )
    assert [text[:4] for text in fitted(lore, 80, "k")] == ["high", "tiny", "free"]
    assert fitted(lore, 72, "k") == ["high", "tiny"]
    assert fitted(lore, 4, "k") == ["high"]


@pytest.mark.parametrize(
    ("one", "two"),
    [
        (entry("one", "k", priority=1, order=9), entry("two", "k", priority=2, order=1)),
        (entry("@@ignore_on_max_context\none", "k", order=900), entry("two", "k")),
        (entry("one", "k", order=900), entry("two", "s", sticky=3)),
    ],
)
def test_claims_on_the_budget_that_beat_order(one, two):
    lore = index(one, two)
    assert fitted(lore, 2, "k", length=2, timers=activate(lore, "s").timers) == ["two"]


def test_a_books_own_budget_sends_its_further_entries_to_the_back():
    entries = entry("always", constant=True, order=3), entry("first " * 9, "k", order=2)
    lore = index(*entries, entry("second", "k", order=1), token_budget=1)
    assert [e.text for e in activate(lore, "k").entries if e.past_budget] == ["second"]


@pytest.mark.parametrize(
    ("decorators", "fields", "said", "expected"),
    [
        ("", {"sticky": 3}, "-kk---", ".xxx.."),
        ("", {"cooldown": 3}, "kkkkkk", "x..x.."),
        ("", {"sticky": 2, "cooldown": 2}, "kkkkkk", "xx..xx"),
        ("", {"delay": 3}, "kkkk", "..xx"),
        ("@@activate_only_after 2", {}, "kkkk", "..xx"),
        ("@@activate_only_every 2", {}, "kkkk", "x.x."),
        ("@@keep_activate_after_match", {}, "-k--", ".xxx"),
        ("@@dont_activate_after_match", {}, "-kkk", ".x.."),
        ("@@is_greeting 0", {}, "k", "x"),
        ("@@is_greeting 1", {}, "k", "."),
        ("@@dont_activate", {"constant": True}, "k", "."),
        ("@@dont_activate\r\n@@activate", {}, "-", "x"),
        ("@@additional_keys a, b", {}, ["k", "k b", "b"], ".x."),
        ("@@exclude_keys a,b", {}, ["k", "k b"], "x."),
    ],
)
def test_timing_and_conditions(decorators, fields, said, expected):
    assert story(index(entry(f"{decorators}\nlore", "k", **fields)), said)[0] == expected


def test_timers_are_dropped_once_they_no_longer_matter():
    lore = index(entry("timed", "k", sticky=1, cooldown=2), entry("plain", "k"))
    assert list(story(lore, "k--")[1].values()) == [1]
    assert story(lore, "k---")[1] == {}
    assert activate(lore, "-", timers={"from an older version": 1}).timers == {}


@pytest.mark.parametrize(
    ("decorators", "placement"),
    [
        ("", (Position.BELOW_NOTE, 4, "system")),
        ("@@depth 0\n@@role user", (Position.IN_CHAT, 0, "user")),
        ("@@reverse_depth 3", (Position.IN_CHAT, 7, "system")),
        ("@@position before_desc\n@@depth 1", (Position.BEFORE_CHARACTER, 4, "system")),
        ("@@instruct_depth 9\n@@@unknown\n@@@depth 2\n@@@depth 1", (Position.IN_CHAT, 2, "system")),
        ("@@depth lots\n@@role king", (Position.BELOW_NOTE, 4, "system")),
    ],
)
def test_decorators_place_an_entry_and_are_stripped(decorators, placement):
    lore = index(entry(f"{decorators}\nlore", "k", position=Position.BELOW_NOTE))
    (fired,) = activate(lore, "k", length=10).entries
    assert (fired.text, fired.position, fired.depth, fired.role) == ("lore", *placement)


def test_entries_match_by_meaning_under_ids_that_outlive_a_version():
    tides = entry("@@depth 1\nTides.", by_meaning=True)
    [rule] = index(tides, entry("old", "k")).by_meaning
    newer = LoreIndex([Lorebook(entries=(entry("new", "k"), tides)), Lorebook(entries=(tides,))])
    assert rule.content == "Tides."
    assert texts(newer, "sea") == []
    assert texts(newer, "sea", similar=frozenset({rule.id, "gone"})) == ["Tides."]
