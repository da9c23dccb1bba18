import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.domain import pieces
from bot.domain.pieces import MOST_PIECES, pieces_of, typing_seconds


@pytest.mark.parametrize(
    "marked",
    [
        "ha. ¦no way! ¦when?",
        "oh. nice\n¦how did it go? tell me",
        "You did it! 🎉 ¦I knew it. lol ¦Drinks?",
        'She said "No. Never again." and left. ¦Rude.',
        "Er sagte „Nein. Nie.“ ¦Dann ging er.",
        "I'm fine. ¦He's not. ¦It was 'Stop. Now.' all day.",
        "*waves. twice.* hi there. ¦||He dies. Sorry.|| is the ending.",
        "**No. Really.** ¦~~Yes. Yes.~~ ¦_Fine. Go._",
        "Try `a. B` first. ¦See [this. One](https://a.example/x.Y?z) or https://b.example/?q=1.",
        "like so\n¦```py\nx = 1. \n\ny = 2\n```\n¦see?",
        "You need:\n- eggs. Two.\n- milk\n1. Mix. Well.\n¦that's all",
        "Dr. Oh said 3.5 hours, e.g. Monday at 9 a.m. sharp. ¦Well... maybe (or not. Who knows).",
        "sorry :( that's rough. ¦hug :)",
        "おはよう。¦「眠い。無理。」と言った。¦元気？",
        "真的吗？¦太好了！¦我们走吧。",
        "look\n¦>>> one. Two.\nthree",
        "k",
    ],
)
def test_a_reply_is_split_where_a_person_would(marked):
    assert pieces_of(marked.replace("¦", "")) == [each.strip() for each in marked.split("¦")]


def test_many_sentences_make_a_few_even_pieces():
    assert pieces_of("One more thing. " * 12) == [("One more thing. " * 3).strip()] * 4
    assert pieces_of("a\nb\nc\nd", most=1) == ["a\nb\nc\nd"]
    assert max(map(len, pieces_of("word " * 3000))) <= 1800


@settings(max_examples=100, deadline=None, derandomize=True)
@given(
    st.lists(st.sampled_from([*'.!?\n *_"「」。()', "Word", "so", ". ", "||", "😂"]), max_size=60)
)
def test_no_words_are_lost(parts):
    text = "".join(parts)
    found = pieces_of(text)
    assert len(found) <= MOST_PIECES and all(each.strip() for each in found)
    assert list(filter(str.isalnum, "".join(found))) == list(filter(str.isalnum, text))


def test_typing_takes_longer_for_more_but_never_long(monkeypatch):
    monkeypatch.undo()
    assert 0.75 <= typing_seconds("k") < typing_seconds("x" * 80) < pieces.LONGEST_TYPING
    assert typing_seconds("x" * 2000) == 4
