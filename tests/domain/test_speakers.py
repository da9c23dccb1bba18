from collections import Counter
from dataclasses import replace

import pytest

from bot.domain.cards import Card
from bot.domain.speakers import (
    PATIENCE,
    Contender,
    choose_speakers,
    follow_ups,
    is_addressed,
    talkativeness_of,
)

NAMES = ["Maud", "Tolly", "Brann", "Ysolde", "Pim", "Odo", "Kesh", "Lune"]


def cast(*talkativeness):
    return [Contender(n, [NAMES[n]], each, 0) for n, each in enumerate(talkativeness)]


FIVE = cast(0.5, 0.5, 0.5, 0.5, 0)


def unasked(contenders, rounds):
    """Who answers each of so many posts that address nobody."""
    spoke = []
    for seed in range(rounds):
        (speaker,) = choose_speakers(contenders, [("It rains.", None)], seed)
        spoke.append(speaker)
        contenders = [
            replace(each, quiet_for=0 if each.id == speaker else each.quiet_for + 1)
            for each in contenders
        ]
    return spoke


@pytest.mark.parametrize(
    ("posts", "speakers"),
    [
        ([("Tolly, where is Maud?", None)], (1,)),
        ([("Tolly, look.", None), ("Why?", 2)], (2, 1)),
        ([("Tolly, look.", 1)], (1,)),
        ([("Pim, speak up.", None)], (4,)),
        ([("Tolly, look.", 99)], (1,)),
        ([("Ysolde, Brann, Tolly and Maud, run!", None)], (3, 2, 1)),
    ],
)
def test_those_replied_to_come_before_those_addressed(posts, speakers):
    assert is_addressed(FIVE, posts)
    assert choose_speakers(FIVE, posts, 0) == speakers


def test_a_mention_or_a_reply_to_one_who_left_addresses_nobody():
    assert not is_addressed(FIVE, [("I think Maud is lying.", 99)])


def test_an_empty_cast_has_no_speaker():
    assert choose_speakers([], [("Hello, everyone.", None)], 0) == ()


def test_everyone_means_those_who_have_waited_longest():
    waited = [replace(each, quiet_for=each.id) for each in FIVE]
    assert choose_speakers(waited, [("Hello, everyone.", None)], 0) == (3, 2, 1)


def test_the_same_seed_picks_the_same_volunteer():
    assert unasked(FIVE, 50) == unasked(FIVE, 50)


def test_the_talkative_speak_more_and_the_silent_never():
    counts = Counter(unasked(cast(1, 0.5, 0.1, 0), 400))
    assert counts[0] > counts[1] > counts[2] > counts[3] == 0


def test_nobody_starves():
    spoke = unasked(cast(1, 1, 1, 1, 1, 1e-9, 1e-9, 1e-9), 200)
    window = (PATIENCE + 1) * 8
    assert all(len(set(spoke[at : at + window])) == 8 for at in range(200 - window))


def test_a_wholly_silent_cast_takes_turns():
    assert unasked(cast(0, 0, 0), 6) == [0, 1, 2, 0, 1, 2]


@pytest.mark.parametrize(
    ("reply", "spoken", "waiting", "due"),
    [
        ('"Tolly, tell them."', [0], [], (1,)),
        ('"Tolly knows."', [0], [], ()),
        ('"Tolly, tell them."', [0], [2], (2, 1)),
        ('"Tolly, tell them."', [0], [1], (1,)),
        ('"You tell them, Maud."', [0, 1], [], ()),
        ('"Tolly, tell them."', [0], [2, 3], (2, 3)),
        ('"Tolly, tell them."', [0, 2, 3], [], ()),
        ('"Tolly, tell them."', [0, 2, 3], [4], (4,)),
        ('"Yes."', [0], [99, 2], (2,)),
    ],
)
def test_follow_ups_are_bounded_and_never_repeat(reply, spoken, waiting, due):
    assert follow_ups(reply, FIVE, spoken, waiting) == due


@pytest.mark.parametrize(
    ("given", "read"),
    [(0.8, 0.8), ("0.25", 0.25), (0, 0), ("0", 0), (7, 1), (-1, 0)]
    + [(nonsense, 0.5) for nonsense in ["", "lots", "nan", None, True, [1], 10**400]],
    ids=lambda value: str(value)[:8],
)
def test_talkativeness_comes_from_the_card(given, read):
    card = Card(name="Maud", unread={"extensions": {"talkativeness": given}})
    assert talkativeness_of(card) == read


@pytest.mark.parametrize("unread", [{}, {"extensions": {}}, {"extensions": "x"}])
def test_talkativeness_has_a_default(unread):
    assert talkativeness_of(Card(name="Maud", unread=unread)) == 0.5
