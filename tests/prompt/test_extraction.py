from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.domain.arcs import MEASURES
from bot.domain.relationships import CHAPTER_BEATS, MAX_STEPS, STEP, Pair
from bot.domain.setups import Character, Persona, Player, Setup
from bot.domain.state import ITEMS_KEPT, Beat, Reading, State
from bot.domain.story_settings import StorySettings
from bot.domain.summaries import Span, Summary
from bot.domain.turns import Kind, TurnContent, first_turn, next_turn
from bot.prompt import token_budget
from bot.prompt.extraction import STEPS, reading_schema
from bot.prompt.readings import reading_of
from bot.prompt.state import choose_summaries

ANN = Player(user_id=1, persona=Persona(name="Ann"))
BO = Player(user_id=2, persona=Persona(name="Bo"))
SETUP = Setup.for_two(Character(id=7, version=1, name="Maud Ferrow"), ANN)
PAIR = Pair.of(ANN, 7)


def beat(pace="natural", setup=SETUP):
    first = first_turn(1, 1, TurnContent(Kind.POST, "Ann", "Hello.", 0, 1))
    second = next_turn(first, TurnContent(Kind.POST, "Ann", "My interview is on Friday.", 0, 1))
    timeline = SimpleNamespace(settings=StorySettings(pace=pace), zone_of=lambda _: "")
    return Beat(timeline, setup, [first, second], second)


junk = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=9),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=4,
)
step = st.sampled_from(list(STEPS)) | st.integers() | junk
feeling = st.fixed_dictionaries({"reason": st.just("Why") | junk} | dict.fromkeys(MEASURES, step))
memory = st.dictionaries(st.sampled_from(["text", "kind", "player", "upcoming_in_days"]), junk)
answer = st.builds(
    lambda rest, feelings, memories: {"feelings": feelings, "memories": memories} | rest,
    st.dictionaries(st.sampled_from(list(reading_schema(beat())["properties"])), junk, max_size=4),
    st.lists(feeling, max_size=3),
    st.lists(memory, max_size=2),
)


@settings(deadline=None, derandomize=True, max_examples=25)
@given(st.lists(answer, max_size=4), st.sampled_from(list(STEP)), st.sampled_from([0, 50, 100]))
def test_any_answer_keeps_values_and_steps_in_bounds(answers, pace, start):
    bond = State().relationship(PAIR).but(**dict.fromkeys(MEASURES, start))
    state = State().with_relationship(bond)
    for each in answers:
        reading = reading_of(each, beat(pace), state)
        assert Reading.model_validate_json(reading.to_json()) == reading
        before, state = state.relationship(PAIR), reading.applied_to(state)
        for measure, value in state.relationship(PAIR).measures.items():
            assert 0 <= value <= 100
            assert abs(value - before.measures[measure]) <= MAX_STEPS * STEP[pace]
        assert all(len(items) <= ITEMS_KEPT[field] for field, items in state.world.items())


@pytest.mark.parametrize(
    "nonsense",
    [
        {},
        {"time": "Thursday, 1 January 1970"},
        {
            "location": "unknown",
            "time": 5,
            "present": [],
            "gained": ["None", "..."],
            "happened": [],
        },
        {"feelings": [{"warmth": "more"}, {"reason": "Why", "trust": "banana"}, 3]},
        {"feelings": [{"reason": "Why", "warmth": "more", "character": "Someone else"}]},
    ],
)
def test_nonsense_changes_nothing(nonsense):
    state = Reading(added={"location": ("here",), "present": ("Ann",)}).applied_to(State())
    assert reading_of(nonsense, beat(), state).applied_to(state) == state


def test_no_flattery_rushes_a_slow_burn():
    gush = {"feelings": [{"reason": "Praise", "warmth": 99, "trust": 99}] * 5}
    state, chapters = State(), []
    for _ in range(CHAPTER_BEATS["slow burn"]):
        state = reading_of(gush, beat("slow burn"), state).applied_to(state)
        chapters.append(state.relationship(PAIR).chapter)
    assert chapters == [1] * 11 + [2]


def test_time_alone_opens_no_chapter():
    state = State()
    for _ in range(30):
        state = reading_of({"happened": "They sat."}, beat("fast"), state).applied_to(state)
    assert (state.relationship(PAIR).chapter, state.relationship(PAIR).beats) == (1, 30)


def test_only_a_player_who_spoke_is_judged_or_remembered():
    shared = beat(setup=SETUP.with_player(BO))
    said = {"text": "An interview on Friday.", "upcoming_in_days": 3, "reason": "Why", "trust": 1}
    entries = [said | {"player": name} for name in ("Bo", "ann", "Cy", "")]
    reading = reading_of({"feelings": entries, "memories": entries}, shared, State())
    [memory], [shift] = reading.memories, reading.shifts
    assert (memory.player, memory.turn_id, memory.upcoming_in_days) == (1, shared.last.id, 3)
    assert shift.pair == PAIR


def test_short_of_room_the_widest_and_the_latest_summaries_stay():
    spans = [Span(2, 15), Span(1, 19), Span(0, 20), Span(0, 21)]
    made = [Summary(span, 0, 0, span.beat, f"Up to beat {span.beat}") for span in spans]
    texts = [summary.text for summary in made]
    assert choose_summaries(made, token_budget.cost(texts[:2])) == [texts[0], texts[3]]


@pytest.mark.parametrize(
    ("closeness", "attitude", "kind", "name"),
    [
        ("close", "hostile", "enemy", "at odds"),
        ("familiar", "neutral", "enemy", "at odds"),
        ("devoted", "hostile", "romance", "starting over"),
        ("close", "warm", "friend", "close friends"),
    ],
)
def test_to_know_someone_well_is_not_to_be_close(closeness, attitude, kind, name):
    answer = {"before": [{"closeness": closeness, "attitude": attitude, "kind": kind}]}
    state = reading_of(answer, beat(), State()).applied_to(State())
    assert state.relationship(PAIR).chapter_name == name
