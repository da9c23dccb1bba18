import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.providers.speech.detector import text_pieces
from bot.providers.speech.whisper import hint_of, language_code, repeats_itself, words_of


@pytest.mark.parametrize(
    ("code", "spellings"),
    [
        ("fr", ["fr", " FR ", "French", "français", "Canadian French"]),
        ("pt", ["pt-BR", "pt_PT", "Brazilian Portuguese"]),
        ("es", ["Latin American Spanish", "Español", "write it in Spanish, no English"]),
        ("zh", ["中文", "Chinese (Simplified)"]),
        (None, ["", "auto", "Klingon", "as it is"]),
    ],
)
def test_languages_are_read_as_people_write_them(code, spellings):
    assert {language_code(each) for each in spellings} == {code}


@settings(deadline=None, derandomize=True)
@given(st.text("ab. !\n\0。", max_size=200), st.integers(5, 40))
def test_pieces_are_short_and_lose_no_letter(text, longest):
    pieces = text_pieces(text, longest)
    assert all(0 < len(piece) <= longest and piece.isprintable() for piece in pieces)
    assert [*filter(str.isalpha, "".join(pieces))] == [*filter(str.isalpha, text)]


def test_sounds_are_not_words():
    for sound in ("[BLANK_AUDIO]", " (coughs)", "*sigh*", "♪ la la ♪", " . . ."):
        assert words_of(sound) == ""
    assert words_of(" [MUSIC] Thank you.") == "Thank you."
    assert words_of(" no" * 40) == "no no no"
    assert words_of("1000000000 coins") == "1000000000 coins"


def test_loops_are_told_from_speech():
    assert repeats_itself(" Who goes there? Who goes there?")
    assert repeats_itself(" no no no no no")
    assert not repeats_itself(" I had had enough of the banana.")


def test_hints_are_plain_and_bounded():
    assert hint_of(["Mara", "<|endoftext|>", "Mara", "🙂", "O'Hare"]) == "Mara, endoftext, O'Hare."
    assert len(hint_of(map(str, range(1000)))) <= 201
