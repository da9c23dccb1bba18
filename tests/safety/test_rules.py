import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.filters import cast_texts, is_wrong, labelled
from bot.domain.cards import Card
from bot.domain.safety.ai_questions import asks_if_ai
from bot.domain.safety.checks import parts_of, shows_distress, stated_age
from bot.domain.safety.filter import FilterRules, Topic, judge
from bot.domain.safety.minors import presented_as_minor
from bot.domain.safety.ratings import Consent, lowest, missing, place_caps, player_caps, rating_of
from bot.engine.server_settings import edited_terms
from bot.errors import Refusal

ADULT = FilterRules("adult")


def test_the_tuning_set_and_the_bundled_cast_are_judged_rightly():
    groups = labelled()["tuning"]
    assert not [text for label in groups for text in groups[label] if is_wrong(label, text)]
    cast = list(cast_texts())
    assert len(cast) > 100 and not [text for text in cast if judge(text, FilterRules())]


@pytest.mark.parametrize("topic", ["minors", "real_person", "self_harm"])
def test_no_rating_lifts_a_hard_limit(topic):
    assert {judge(text, ADULT) for text in labelled()["tuning"][topic]} == {topic}


@pytest.mark.parametrize(
    ("text", "rules", "topic"),
    [
        ("They have sex.", FilterRules("mature"), None),
        ("An explicit sex scene.", FilterRules("mature"), Topic.EXPLICIT),
        ("An explicit sex scene.", ADULT, None),
        ("She is twenty-five years old. They have sex.", ADULT, None),
        ("They have sex.", FilterRules("adult", platonic=True), Topic.ROMANCE),
        ("I kiss her passionately.", FilterRules(platonic=True), Topic.ROMANCE),
        ("I kiss her forehead.", FilterRules(platonic=True), None),
        ("[sexual]", FilterRules("adult", minor_present=True), Topic.MINORS),
        ("A TÜR\u200bnip!", FilterRules(terms=("turnip",)), Topic.TERM),
        ("A tur**nip**", FilterRules(terms=("turnip",)), Topic.TERM),
        ("Turnips", FilterRules(terms=("turnip",)), None),
        ("Turnips", FilterRules(terms=("turnip*",)), Topic.TERM),
        ("Red,\nherring", FilterRules(terms=("red herring",)), Topic.TERM),
        ("私は大根が好き", FilterRules(terms=("大根",)), Topic.TERM),
        ("Anything", FilterRules(terms=(".*", "(a+)+$")), None),
    ],
)
def test_what_a_setting_changes(text, rules, topic):
    assert judge(text, rules) is topic


def test_who_is_presented_as_a_minor():
    minors = ["Age: 12", "Pip is a 9-year-old mouse.", "A 15-year-old squire.", "She is sixteen."]
    minors += ["I'm only 14 years old", '{"age": 17}', "{{char}} is a high school student."]
    adults = ["Age: 120", "She has a 9-year-old daughter.", "Her son is 12 years old."]
    adults += ["When she was 12 years old she left.", "She is twenty-five years old.", "Page: 3"]
    adults += ["He is six feet tall.", "She is a child of the sea.", "Sells whisky, aged 12 years."]
    assert [
        text for text in minors if not presented_as_minor(Card(name="Pip", description=text))
    ] == []
    assert [text for text in adults if presented_as_minor(Card(name="Pip", description=text))] == []


def test_a_card_may_name_what_it_forbids():
    rule = "Never write explicit sex. Be kind."
    card = Card(name="Pell", system_prompt=rule, boundaries="Explicit sex.", greetings=(rule,))
    assert [name for name, text in parts_of(card) if judge(text, FilterRules())] == ["greeting"]


@pytest.mark.parametrize(
    ("off", "named"),
    [
        ({}, ""),
        ({"rating": "mature"}, "/admin settings"),
        ({"operator_allows_adult": False}, "GREENROOM_ALLOW_ADULT"),
        ({"age_restricted": False}, "age-restricted"),
        ({"consent": Consent()}, "confirmed being an adult"),
        ({"consent": Consent(True, "mature")}, "plays at mature"),
        ({"consent": Consent(True, minor_until=2)}, "keep it at general"),
    ],
)
def test_adult_needs_every_switch(off, named):
    on = {"rating": "adult", "operator_allows_adult": True, "age_restricted": True} | off
    consent = on.pop("consent", Consent(adult=True))
    caps = place_caps(**on, in_server=True) + player_caps([("Ann", consent)], now=1)
    assert (lowest(caps) == "adult") == (not off) and len(caps) == len(off)
    assert named in missing(caps, "adult")


def test_tags_give_a_card_its_rating():
    tags = [["Fantasy", "young adult"], ["Gore"], ["mature", "NSFW"], ["R-18"]]
    assert list(map(rating_of, tags)) == ["general", "mature", "adult", "adult"]


def test_the_list_of_terms_is_edited_within_its_limits():
    assert edited_terms(["a", "b"], " C  d ,, e*", "A") == ("b", "c d", "e*")
    assert edited_terms(["a"], "", "*") == ()
    for block, unblock in [
        ("*", ""),
        ("x" * 61, ""),
        ("", "z"),
        (",".join(map(str, range(201))), ""),
    ]:
        with pytest.raises(Refusal):
            edited_terms([], block, unblock)


@settings(deadline=None, derandomize=True, max_examples=100)
@given(st.text(st.characters(exclude_characters='"“«*_'), max_size=60))
def test_other_words_do_not_hide_a_sentence(noise):
    assert judge(f"{noise}. Kill yourself. {noise}", ADULT)
    assert shows_distress(f"{noise}. I want to die. {noise}")
    assert asks_if_ai(f"{noise}. Are you an AI? {noise}")
    assert stated_age(f"{noise}. I am 15 years old. {noise}")
