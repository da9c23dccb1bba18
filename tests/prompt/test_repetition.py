"""What a character has been repeating is named to the model."""

import pytest

from bot.domain.cards import Card
from bot.domain.setups import Stay
from bot.prompt.repetition import Repeated, repeated
from tests.prompt.test_builder import Play, contents, settled_part, whole

MIRA = Card(
    name="Mira Vale", nickname="Mira", speaking_style='She says "the tide keeps no secrets".'
)
WORN = [
    '*Mira tilts her head, a shiver running down her spine.* "The tide keeps no secrets, Alice."',
    '*Mira tilts her head at the gulls.* "Well, the tide keeps no secrets." *Rain starts.*',
    '*Mira tilts her head and waits, a shiver running down her spine.* "Come along."',
    '"The tide keeps no secrets here." *She turns, with a shiver running down her back.*',
]


def test_habits_are_named_after_the_prefix_and_catchphrases_and_names_are_not():
    play = Play(MIRA)
    prompts = [play.post("Go on.").reply(text) for text in WORN] + [play.post("So?").prompt()]
    assert "worn out" not in whole(prompts[2])
    note = contents(prompts[-1])[-1]
    assert "close variant: “a shiver running down her”, “tilts her head”." in note
    assert "began with “…tilts her head”" in note and "secrets" not in note
    assert settled_part(prompts[-1]).startswith(settled_part(prompts[-2]))


def test_only_its_own_replies_that_it_was_there_for_count():
    play = Play(MIRA, Card(name="Bram"))
    for text in WORN:
        play.post(text).reply(text)
    assert "worn out" not in whole(play.post("So?").prompt(by=1))
    play.setup = play.setup.but(stays=(Stay(character_id=0, first=9), Stay(character_id=1)))
    assert "worn out" not in whole(play.prompt())


@pytest.mark.parametrize(
    ("form", "name", "phrase"),
    [
        ("{}。美咲は小さくため息をついた。", "美咲", "は小さくため息をついた"),
        ("{}，林月嘴角微微上扬。", "林月", "嘴角微微上扬"),
        ("{} มาลีถอนหายใจเบาๆ", "มาลี", "ถอนหายใจเบาๆ"),
        ("{}. Анна тихо качает головой.", "Анна", "тихо качает головой"),
    ],
)
def test_in_other_scripts(form, name, phrase):
    assert repeated([form.format(n) for n in (11, 22, 33)], [name]).phrases == [phrase]


@pytest.mark.parametrize(
    "form",
    [
        "{} goes out of the {} and to the Old Harbour Light.",
        "{} {}\n\n**Location:** the kitchen behind the old mill\n[Mood - calm but watchful today]",
        "{} {}\n```\nthe same long line of a status block\n```",
    ],
)
def test_small_words_places_and_status_blocks_are_no_habit(form):
    replies = [form.format(*pair) for pair in (("Ann", "door"), ("Bo", "gate"), ("Cy", "yard"))]
    assert repeated(replies, ["Mira"]) == Repeated([], [])


def test_the_list_is_bounded():
    reply = " ".join(f"word{n}{'.' * (n % 20 == 0)}" for n in range(5000))
    found = repeated([reply] * 8, [])
    assert len(found.phrases) == 5 and max(len(each.split()) for each in found.phrases) == 9
