import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.domain.messages import Post, is_question, parse_post


@pytest.mark.parametrize(
    ("text", "post"),
    [
        ("(OOC: skip ahead)", Post("", ("skip ahead",))),
        ("I nod. [ooc:slower] I leave.", Post("I nod. I leave.", ("slower",))),
        (
            "Hi (Ooc: add rain (lots), then fog), Mira.",
            Post("Hi, Mira.", ("add rain (lots), then fog",)),
        ),
        ("Hi.\n(OOC: never closed\nat all", Post("Hi.", ("never closed\nat all",))),
        ("((OOC: skip ahead)) Hi.", Post("Hi.", ("skip ahead",))),
        ("*(OOC: skip ahead)*", Post("", ("skip ahead",))),
        ("（OOC：朝まで飛ばして）", Post("", ("朝まで飛ばして",))),
        ("(OOC: nice :) now rain) Hi.", Post("Hi.", ("nice :) now rain",))),
        ("(OOC: too sad :( less rain) Hi.", Post("Hi.", ("too sad :( less rain",))),
        ("(OOC: rain) Hi. [OOC: who is he?]", Post("Hi.", ("rain",), ("who is he?",))),
        ("(OOC: )", Post("")),
        ("((brb (tea) )) Hi.", Post("Hi.")),
        ("((brb", Post("")),
        ("((brb :))", Post("")),
        ("One.\n  // brb (OOC: rain)\nTwo.", Post("One.\nTwo.")),
    ],
)
def test_asides_and_table_talk_leave_the_speech(text, post):
    assert parse_post(text) == post


@pytest.mark.parametrize(
    "text",
    [
        "See https://example.com/a//b and either // or",
        "```js\n// note\nf((x))\n```",
        "Type `(OOC: hi)` to steer.",
        "((1 + 2) * 3) is nine",
        "Oh no :(( that hurts",
        "(ooch, that stings)",
    ],
)
def test_lookalikes_are_speech(text):
    assert parse_post(text) == Post(text)


@pytest.mark.parametrize(
    "text",
    [
        "what does she know about me?",
        "where are we",
        "Wait, is it still night?",
        "I forgot. Who has the key? Thanks",
        "can you remind me who Brann is?",
        "Can she swim?",
        "Summarise the last scene",
        "彼女は何を知っている？",
    ],
)
def test_questions(text):
    assert is_question(text)


@pytest.mark.parametrize(
    "text",
    [
        "skip to the morning",
        "can we skip to the morning?",
        "Hey, could you make her angrier?",
        "Can she be a bit colder?",
        "how about a storm?",
        "Why don’t we move on?",
        "When she wakes, it is raining.",
        "Do not write for me",
        "Shorter replies, ok?",
        "Is it night? Make it morning.",
        "",
    ],
)
def test_directions(text):
    assert not is_question(text)


@settings(deadline=None, derandomize=True)
@given(st.text("ab ()[]/:\n*", max_size=40))
def test_an_aside_is_never_heard_as_speech(rest):
    post = parse_post(f"[OOC: secret] {rest}")
    assert "secret" not in post.speech
    assert post.directions == ("secret",)
