import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.domain.asides import Meaning, meaning_of
from bot.domain.messages import Content, ParsedPost, parse_post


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
        ("（OOC：朝まで飛ばして）", ParsedPost("", (), ("朝まで飛ばして",))),
        ("(OOC: nice :) now rain) Hi.", ParsedPost("Hi.", ("nice :) now rain",))),
        ("(OOC: too sad :( less rain) Hi.", ParsedPost("Hi.", ("too sad :( less rain",))),
        ("(OOC: rain) Hi. [OOC: who is he?]", ParsedPost("Hi.", ("rain",), ("who is he?",))),
        ("(OOC: )", ParsedPost("")),
        ("((brb (tea) )) Hi.", ParsedPost("Hi.")),
        ("((brb", ParsedPost("")),
        ("((brb :))", ParsedPost("")),
        ("One.\n  // brb (OOC: rain)\nTwo.", ParsedPost("One.\nTwo.")),
        ("OOC: rain", ParsedPost("", (), ("rain",))),
        ("I nod.\n**ooc:** rain\nI leave.", ParsedPost("I nod.\nI leave.", ("rain",))),
        ("*OOC - rain*\n*I nod.*", ParsedPost("*I nod.*", ("rain",))),
        ("__OOC__: more rain", ParsedPost("", ("more rain",))),
        ("*I nod.* OOC: who is he?", ParsedPost("*I nod.*", (), ("who is he?",))),
        ("OOC:\nrain IC: I nod.", ParsedPost("I nod.", ("rain",))),
        ("[OOC] more rain", ParsedPost("", ("more rain",))),
        ("(ooc more rain) Hi.", ParsedPost("Hi.", ("more rain",))),
        ("(**OOC:** rain) Hi.", ParsedPost("Hi.", ("rain",))),
        ("I nod. (OOC: brb)", ParsedPost("I nod.")),
        ("(OOC: Might he leave?)", ParsedPost("", (), ("Might he leave?",))),
        ("Hi. (OOC: Is he not in?)", ParsedPost("Hi.", ("Is he not in?",), ("Is he not in?",))),
        ("(OOC: Is it day? Skip it.)", ParsedPost("", *[("Is it day? Skip it.",)] * 2)),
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
        "Out of character, perhaps, but I sing.",
        '"What does OOC: mean?"',
        *("No.", "ok", "Thanks", "Wait", "Hold on!", "Back.", "Get back", "I'm back.", "Haha"),
        *('"One sec."', "*back*", "lol you wish", "Back to the inn", "Goodnight", "...", "back?"),
        *("Be right back, Maud.", "Be right back, I left the lantern outside.", "brb, wolves"),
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
        "¿Dónde estamos?",
        "are you a real person",
        "Summarise the last scene",
        "Can you list my items?",
        "彼女は何を知っている？",
    ],
)
def test_questions(text):
    assert meaning_of(text) is Meaning.QUESTION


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
        "Could a storm roll in?",
        "She doesn't know that yet, remember?",
        "brb, make it rain",
        "go back",
    ],
)
def test_directions(text):
    assert meaning_of(text) is Meaning.DIRECTION


@pytest.mark.parametrize(
    "text",
    [
        *("Can she swim?", "Shouldn't she be angry?", "We are at the inn, right?"),
        *(
            "Why is she so kind? She hates me.",
            "Is he ever going to leave?",
            "Am Morgen schneit es",
        ),
        *("Un orage pourrait-il éclater ?", "¿Qué tal una tormenta?", "何か起きてもいい？"),
    ],
)
def test_what_may_be_either_is_left_to_the_narrator(text):
    assert meaning_of(text) is Meaning.UNCLEAR


@pytest.mark.parametrize(
    "text", ["afk. Maud leaves", "my train is here", "buenas noches", "keep going without me"]
)
def test_a_statement_may_be_table_talk(text):
    assert meaning_of(text) is Meaning.STATEMENT


@pytest.mark.parametrize("form", ["{}", "(OOC: {})", "OOC: {}", "({})"])
def test_chatter_is_no_part_of_the_story(form):
    said = ["brb", "AFK 10 min", "back", "ok, back!", "lol", "gtg, bye", "one sec", "brb, door :)"]
    if "OOC" in form:
        said += ["I'm back, sorry for the wait", "thanks!", "haha nice", "give me a minute"]
        said += ["going to bed, night all", "thanks, that was fun"]
    assert [text for text in said if parse_post(form.format(text)) != ParsedPost("")] == []


def test_a_laugh_does_not_take_its_picture_with_it():
    assert Content("lol", "*shows a picture*").parse().speech == "lol\n*shows a picture*"


@settings(deadline=None, derandomize=True)
@given(st.text("ab ()[]/:\n*", max_size=40))
def test_an_aside_is_never_heard_as_speech(rest):
    post = parse_post(f"[OOC: secret] {rest}")
    assert "secret" not in post.speech
    assert post.direction == "secret"
