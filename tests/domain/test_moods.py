from pathlib import Path

import pytest
import yaml

from bot.domain.moods import Mood, choose, is_settled, lingering_mood, opening_mood

SETS = yaml.safe_load((Path(__file__).parents[2] / "benchmarks/moods.yaml").read_text("utf-8"))
NAMES = ["Maud Ferrow"]
GO_EMOTIONS = """admiration amusement anger annoyance approval caring confusion curiosity desire
    disappointment disapproval disgust embarrassment excitement fear gratitude grief joy love
    nervousness neutral optimism pride realization relief remorse sadness surprise"""


def chosen(names, own=()):
    return choose({name: name for name in names}, own)


def test_sillytaverns_labels_fill_every_mood_with_its_plainest_picture():
    plainest = "neutral joy love sadness anger fear surprise embarrassment confusion"
    assert chosen(GO_EMOTIONS.split()) == dict(zip(Mood, plainest.split(), strict=True))


@pytest.mark.parametrize(
    ("name", "mood"),
    [
        *[("smile_2", "happy"), ("joy_angry", "angry"), ("joy", "happy"), ("sad smile", "sad")],
        *[("wütend.png", "angry"), ("笑顔", "happy"), ("슬픔", "sad"), ("грустная", "sad")],
    ],
)
def test_a_freely_named_expression_finds_its_mood(name, mood):
    assert chosen([name], ["Joy"])[mood] == name


def test_a_missing_mood_borrows_only_a_near_one():
    assert set(chosen(["happy", "swimsuit", "saddle"])) == {Mood.HAPPY, Mood.TENDER}


def test_the_tuning_openings_are_read_as_labelled():
    for label, texts in SETS["tuning"].items():
        for text in texts:
            assert (opening_mood(text, NAMES) or Mood.NEUTRAL) == label, text


def test_a_settled_mood_is_the_mood_of_the_whole_reply():
    for text in (text for split in SETS.values() for texts in split.values() for text in texts):
        text += " *She sobs.*" * 8
        settled = [text[:end] for end in range(len(text)) if is_settled(text[:end], NAMES)]
        assert {opening_mood(part, NAMES) for part in settled} == {opening_mood(text, NAMES)}, text


def test_a_reply_leaves_the_mood_that_it_ends_in_unless_that_is_fleeting():
    assert lingering_mood('*She smiles.* "He did what?" *She scowls.*', NAMES) is Mood.ANGRY
    assert lingering_mood("*She scowls.* *She gasps.*", NAMES) is None
