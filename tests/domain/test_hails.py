import time

import pytest

from bot.domain import chatter
from bot.domain.hails import hailed
from bot.domain.turns import JOINS_IN, Kind, TurnContent, first_turn, next_turn

NAMES = {1: ["Ulgrim the Undying", "Ulgrim"], 2: ["Oh Sun-hee", "Sun-hee"], 3: ["Hope"]}


@pytest.mark.parametrize(
    ("text", "called"),
    [
        ("gm ulgrim", [1]),
        ("thoughts ulgrim?", [1]),
        ("@Ulgrim settle this", [1]),
        ("ulgrimmm wake up", [1]),
        ("ulgrim is it going to rain", [1]),
        ("sun hee and ulgrim, who would win", [2, 1]),
        ("hope what do you think", [3]),
        ('I turn to Ulgrim. "Well?"', [1]),
        ("ulgrim said that yesterday", []),
        ("i told ulgrim about it", []),
        ("you sound like ulgrim", []),
        ("hi everyone, are you guys playing?", []),
        ("hey, hope you're ok", []),
        ("oh, really?", []),
        ("my love is undying", []),
        ("we should unbind ulgrim", []),
        ("!play ulgrim", []),
    ],
)
def test_who_is_spoken_to_in_a_chat(text, called):
    assert hailed(text, NAMES) == called


def test_in_another_language_a_name_needs_a_plain_sign():
    for text in ("Ulgrim, ¿qué opinas?", "buenos días ulgrim", "ulgrim hablas español"):
        assert hailed(text, NAMES, foreign=True) == [1]
    assert not hailed("ulgrim dijo eso ayer", NAMES, foreign=True)


@pytest.mark.parametrize("text", ["ulgrim ", "a", '"', "```", "lol ", "say “", "haha"])
def test_a_long_message_is_read_quickly(text):
    began = time.process_time()
    hailed(f"{text * (8000 // len(text))} ulgrim", NAMES)
    assert time.process_time() - began < 2


def path_of(*kinds):
    """All at time 0."""
    path = [first_turn(1, 1, TurnContent(Kind.OPENING, "Ulgrim", "So.", 0))]
    for kind in kinds:
        joins = JOINS_IN if kind == "remark" else ""
        content = TurnContent(
            Kind.POST if kind == "post" else Kind.REPLY, "", "Hm.", 0, field=joins
        )
        path.append(next_turn(path[-1], content))
    return path


@pytest.mark.parametrize(
    ("kinds", "messages", "minutes"),
    [
        (["remark", "post", "reply"], 2, 10),
        (["remark"], 10, 20),
        (["remark"] * 2, 20, 40),
        (["remark"] * 9, 80, 160),
    ],
)
def test_each_remark_that_is_ignored_doubles_the_rest(kinds, messages, minutes):
    path = path_of(*kinds)
    assert chatter.is_rested(path, messages, minutes * 60)
    assert not chatter.is_rested(path, messages - 1, minutes * 60)
    assert not chatter.is_rested(path, messages, minutes * 60 - 1)


@pytest.mark.parametrize(
    ("text", "answers"),
    [
        ("wait you work in a library?", True),
        ("lol no", True),
        ("why?", True),
        ("lmao he's so dramatic", False),
        ("bob are you coming", False),
        ("are you guys playing tonight", False),
        ("the buses are late again", False),
    ],
)
def test_an_answer_needs_no_name(text, answers):
    assert chatter.answers_back(text, {7: ["Bob"]}, was_asked=False) == answers


@pytest.mark.parametrize(
    ("text", "minutes"),
    [
        ("my grandad passed away last night", 20),
        ("blue shell?! i hate you marco", 3),
        ("you're such a legend", 0),
        ("open a terminal and paste it", 0),
    ],
)
def test_banter_hushes_a_character_for_less_long_than_grief(text, minutes):
    assert chatter.hush_after(text) == minutes * 60
