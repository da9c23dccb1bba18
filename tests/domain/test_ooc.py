import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.domain.messages import ParsedPost, is_question, parse_post


@pytest.mark.parametrize(
    ("text", "post"),
    [
        ("(OOC: skip ahead)", ParsedPost("", ("skip ahead",))),
        ("I nod. [ooc:slower] I leave.", ParsedPost("I nod. I leave.", ("slower",))),
        (
            "Hi (Ooc: add rain (lots), then fog), Mira.",
            ParsedPost("Hi, Mira.", ("add rain (lots), then fog",)),
        ),
        ("Hi.\n(OOC: never closed\nat all", ParsedPost("Hi.", ("never closed\nat all",))),
        ("((OOC: skip ahead)) Hi.", ParsedPost("Hi.", ("skip ahead",))),
        ("*(OOC: skip ahead)*", ParsedPost("", ("skip ahead",))),
        ("（OOC：朝まで飛ばして）", ParsedPost("", ("朝まで飛ばして",))),
        ("(OOC: nice :) now rain) Hi.", ParsedPost("Hi.", ("nice :) now rain",))),
        ("(OOC: too sad :( less rain) Hi.", ParsedPost("Hi.", ("too sad :( less rain",))),
        ("(OOC: rain) Hi. [OOC: who is he?]", ParsedPost("Hi.", ("rain",), ("who is he?",))),
        ("(OOC: )", ParsedPost("")),
        ("((brb (tea) )) Hi.", ParsedPost("Hi.")),
        ("((brb", ParsedPost("")),
        ("((brb :))", ParsedPost("")),
        ("One.\n  // brb (OOC: rain)\nTwo.", ParsedPost("One.\nTwo.")),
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
    assert parse_post(text) == ParsedPost(text)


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
