import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.domain.dice import Roll, roll
from bot.errors import Refusal


class Loaded(random.Random):
    def __init__(self, faces):
        super().__init__(0)
        self.faces = iter(faces)

    def randint(self, lowest, highest):
        face = next(self.faces)
        assert lowest <= face <= highest
        return face


@pytest.mark.parametrize(
    ("typed", "faces", "result"),
    [
        ("2d6+3", [4, 2], Roll("2d6+3", "(4, 2) + 3", 9)),
        (" D20 − 1 ", [20], Roll("d20-1", "(20) - 1", 19)),
        ("２ｄ６", [1, 6], Roll("2d6", "(1, 6)", 7)),
        ("-d4+d%", [3, 100], Roll("-d4+d%", "- (3) + (100)", 97)),
        ("2d20kh+5", [7, 15], Roll("2d20kh+5", "(15; dropped 7) + 5", 20)),
        ("2d20kl1", [7, 15], Roll("2d20kl1", "(7; dropped 15)", 7)),
        ("4d6k3", [2, 6, 2, 5], Roll("4d6k3", "(6, 2, 5; dropped 2)", 13)),
        ("4d6dl1", [3, 6, 1, 5], Roll("4d6dl1", "(3, 6, 5; dropped 1)", 14)),
        ("3d6dh1", [3, 6, 1], Roll("3d6dh1", "(3, 1; dropped 6)", 4)),
        ("4dF", [-1, 0, -1, 1], Roll("4df", "(-1, 0, -1, 1)", -1)),
    ],
)
def test_a_roll_shows_its_dice(typed, faces, result):
    assert roll(typed, Loaded(faces)) == result


def test_every_face_comes_up_and_no_other():
    chance = random.Random(1)
    assert {roll("d6", chance).total for _ in range(200)} == {1, 2, 3, 4, 5, 6}


def test_the_largest_roll_fits_in_a_message():
    assert len(roll("100d1000").detail) < 1000


@pytest.mark.parametrize(
    ("typed", "reason"),
    [
        *((bad, "not a dice roll") for bad in ["", "7", "d", "2d6+", "2d6 3", "d6!", "d6**9"]),
        ("d6+" * 30 + "1", "60 characters"),
        ("60d6+41d6", "100 dice"),
        ("9" * 40 + "d6", "100 dice"),
        ("d1001", "1000 sides"),
        ("d0", "1000 sides"),
        ("0d6", "at least one"),
        ("2d6kh3", "no more than you roll"),
        ("2d6dl2", "at least one"),
    ],
)
def test_a_bad_roll_is_refused_with_an_example(typed, reason):
    with pytest.raises(Refusal, match=rf"{reason}.*2d6\+3"):
        roll(typed)


@settings(deadline=None, derandomize=True, max_examples=300)
@given(st.text("0126dkhlf%+- ", max_size=8))
def test_any_input_is_refused_or_can_be_rolled_again_as_shown(typed):
    try:
        first = roll(typed, random.Random(1))
    except Refusal as refusal:
        assert "Try d20" in str(refusal)
    else:
        assert roll(first.expression, random.Random(1)) == first
