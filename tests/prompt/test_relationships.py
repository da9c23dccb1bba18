from itertools import product

import pytest

from bot.domain.arcs import ARCS, Start
from bot.domain.relationships import Pair, Relationship, Shift
from bot.domain.state import Reading, State
from bot.prompt.lore.gates import Gate
from bot.prompt.relationships import Told

PAIR = Pair(1, 0, 7)
CLOSE = ("devoted", "loves", "unguarded", "counts on", "inseparable", "for life", "is close to")
FAR = ("cold", "not trust", "neither likes", "hardly knows", "distance", "betray", "little warmth")


def after(bond, *shifts, may_fall=True):
    state = State().with_relationship(bond)
    for each in shifts:
        reading = Reading(may_fall=may_fall, shifts=(Shift(pair=PAIR, reason="Why", **each),))
        state = reading.applied_to(state)
    return state.relationship(PAIR)


def at(**start):
    return Relationship(pair=PAIR).begun(Start(**start))


@pytest.mark.parametrize("kind", ARCS)
def test_no_values_are_told_as_both_close_and_far(kind):
    values = (0, 11, 20, 45, 72, 100)
    for warmth, trust, chapter, mending in product(values, values, (1, 3, 5), (0, 4)):
        bond = at(kind=kind, warmth=warmth, trust=trust, chapter=chapter, mending=mending)
        told = Told.of("Maud", "Ann", bond).shown
        close, far = (any(word in told for word in words) for words in (CLOSE, FAR))
        assert not (close and (far or mending or trust <= 20)), told
        assert not (far and min(warmth, trust) >= 72 and not mending), told


def test_a_chapter_outlasts_a_tiff_and_falls_with_neglect():
    tiff = {"warmth": -2, "trust": -2}
    bond = at(chapter=4, warmth=70, trust=70)
    assert [after(bond, *[tiff] * n).chapter for n in (2, 3, 8)] == [4, 3, 2]
    assert after(bond, *[tiff] * 8, may_fall=False).chapter == 4  # as a release read it


def test_only_good_beats_mend_a_wrong_and_no_chapter_opens_meanwhile():
    hurt = after(at(chapter=5), {"turning_point": "hurt", "trust": -1})
    assert (hurt.chapter, hurt.trust, hurt.mending) == (3, 65, 5)
    assert after(hurt, *[{}] * 30).mending == 5
    mended = after(hurt, *[{"warmth": 2, "trust": 2}] * 5)
    assert (mended.chapter, mended.trust, mended.mending) == (3, 75, 0)
    assert not hurt.set_by_hand("trust", 90, 9).mending


def test_a_rival_grows_by_respect_alone():
    wins = [{"trust": 2}] * 5
    assert after(at(kind="rival"), *wins).chapter_name == "a worthy opponent"
    assert after(at(), *wins).chapter == 1


def test_a_stored_relationship_loses_nothing_to_its_start():
    stored = Relationship(pair=PAIR, warmth=64, trust=8, tension=33, chapter=3, beats=2)
    assert stored.begun(Start(chapter=1)) == stored.but(started=True)
    assert stored.begun(Start(chapter=5)).measures == {"warmth": 90, "trust": 78, "tension": 33}


def test_no_gate_stands_open_against_the_relationship():
    gate, hurt = Gate.parse("chapter 3"), {"turning_point": "hurt", "trust": -2}
    bonds = (at(chapter=5), after(at(chapter=5), hurt), at(chapter=5, warmth=0, trust=0))
    assert [gate.is_open([bond], str) for bond in bonds] == [True, False, False]


@pytest.mark.parametrize(
    ("written", "is_open"),
    [
        *[(each, True) for each in ("chapter 3", "Chapter>=growing closer", "trust ≥ 60")],
        *[(each, True) for each in ("tension < 20", "var door is open", "var door", "var n 2")],
        *[(each, False) for each in ("chapter 4", "warmth > 60", "var door != open", "var gone")],
        *[(each, False) for each in ("", "chapter", "trust high", "chapter 0", "var door =")],
    ],
)
def test_gates(written, is_open):
    variables = {"door": "open", "n": "3"}
    assert Gate.parse(written).is_open([at(chapter=3)], lambda n: variables.get(n, "")) == is_open
