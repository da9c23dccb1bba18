import json

import pytest

from bot.domain.cards import Card, Voice, voice_from, voice_in_words, voice_of
from bot.domain.catalogue import what_changed
from bot.errors import Refusal
from bot.formats.read import read_card

JOHN = Voice(name="en_US-john-medium")


@pytest.mark.parametrize(
    ("name", "description", "tags", "voice", "pace", "pitch"),
    [
        ("Pell", "He lights lamps.", (), "bryce", 1.05, -2),
        ("Mirelle", "She hides her map from him.", (), "ljspeech", 1.05, 1),
        ("Ash", "She met her match.", ("Male",), "john", 1, -2),
        ("Wren", "They sing.", ("female",), "ljspeech", 1.05, 0),
        ("Tolly", "A robot.", (), "norman", 1, 1),
        ("灯台守", "", (), "norman", 0.95, -2),
    ],
)
def test_defaults_never_change(name, description, tags, voice, pace, pitch):
    """If this fails, characters in running stories have changed their voices and their hashes."""
    card = Card(name=name, description=description, tags=tags)
    assert voice_of(card) == Voice(name=f"en_US-{voice}-medium", pace=pace, pitch=pitch)
    assert voice_of(card.but(voice=JOHN)) == JOHN


def test_names_spread_over_all_the_defaults_that_fit():
    voices = {voice_of(Card(name=f"Ann {n}", description="She sings.")) for n in range(400)}
    assert {voice.name for voice in voices} == {"en_US-kristin-medium", "en_US-ljspeech-medium"}
    assert len(voices) == 40


def test_a_typed_voice_is_read_and_put_in_words():
    voice = voice_from({"engine": "Remote", "name": " Alloy ", "speaker": "3", "pace": "0,9"})
    assert voice_in_words(voice) == "Alloy (speech endpoint), speaker 3, 10% slower"
    assert voice_in_words(JOHN.but(pitch=1)) == "en_US-john-medium (Piper), 1 semitone higher"
    assert voice_from({"name": JOHN.name, "engine": "", "pitch": None}) == JOHN


@pytest.mark.parametrize(
    ("wrong", "told"),
    [
        ({"engine": "espeak"}, "engine is piper"),
        ({"name": ""}, "name is one line"),
        ({"name": "a\nb", "engine": "remote"}, "name is one line"),
        ({"name": "../john"}, "A Piper voice has a name like"),
        ({"speaker": 1.5}, "speaker is a whole number"),
        ({"pace": "nan"}, "pace is a number from 0.5 to 2"),
        ({"pace": 0}, "pace is a number from 0.5 to 2"),
        ({"pitch": [1]}, "pitch is a number of semitones"),
    ],
)
def test_a_malformed_voice_is_refused_in_a_form_and_a_warning_in_a_file(wrong, told):
    written = {"name": JOHN.name} | wrong
    with pytest.raises(Refusal, match=told):
        voice_from(written)
    data = {"name": "Pell", "description": "Tall.", "extensions": {"greenroom": {"voice": written}}}
    file = read_card(json.dumps({"spec": "chara_card_v2", "data": data}).encode(), "pell.json")
    assert file.card == Card(name="Pell", description="Tall.")
    [warning] = file.warnings
    assert "voice is left out" in warning and told in warning


def test_differences_go_by_how_a_character_sounds():
    pell = Card(name="Pell")
    assert what_changed(pell, pell.but(voice=voice_of(pell))) == []
    old = pell.but(voice=JOHN)
    assert what_changed(old, old.but(voice=JOHN.but(speaker=1, pace=2))) == ["voice"]
    tuned = old.but(voice=JOHN.but(pace=2, pitch=1))
    assert what_changed(old, tuned) == ["speaking pace", "voice pitch"]
