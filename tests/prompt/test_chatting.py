"""What the model is told in a chat."""

from dataclasses import replace
from itertools import pairwise

import pytest

from bot.domain.base import HOUR
from bot.domain.cards import Card
from tests.prompt.test_builder import Play, contents, settled_part, whole
from tests.prompt.test_manner import SCENE, bundled

MONDAY = 1_799_064_000  # noon UTC on 4 January 2027
MIRA = Card(name="Mira", examples=f"{{{{user}}}}: Hi\n{{{{char}}}}: {SCENE}")


def chat(card=MIRA, **more):
    play = Play(card, **{"style": "chat", **more})
    play.turns[0] = replace(play.turns[0], text=SCENE, at=MONDAY)
    return play


@pytest.mark.parametrize(
    ("post", "asked", "tokens"),
    [
        ("k", "a few words", 100),
        ("好的", "a few words", 100),
        ("why?", "a short line or two", 250),
        ("i want to die", "about 40 words", 400),
        ("I kept thinking about it. " * 14, "about 80 words", 400),
        ("今日はとても長い一日だった。" * 8, "about 70 words", 400),
    ],
)
def test_the_length_follows_the_posts(post, asked, tokens):
    prompt = chat().post(post).prompt()
    assert asked in contents(prompt)[-1] and min(prompt.request.max_tokens, 400) == tokens


def test_what_the_player_chose_for_the_length_still_counts():
    long = chat(length="long").post("k").prompt()
    assert "a long message" in whole(long) and "a few words" not in whole(long)
    directed = chat().post("k", direction="Write five paragraphs.").prompt()
    assert directed.request.max_tokens > 800 and "Unless the direction says" in whole(directed)
    wordy = MIRA.but(description="Every reply has 5 paragraphs.")
    assert chat(wordy).post("k").prompt().request.max_tokens == 100
    servers = whole(chat(wording=bundled("storyteller")).post("k").prompt())
    assert "a few words" in servers and "two to four paragraphs" not in servers


def test_a_scene_is_not_left_for_the_model_to_copy():
    messages = chat().post("hi").prompt().request.messages
    assert "Mira: You are late." in messages[0].content and "*" not in messages[0].content
    assert [each.role for each in messages] == ["system", "user"] and SCENE in messages[1].content


@pytest.mark.parametrize(
    ("post", "wait", "offered"),
    [
        *((post, 60, True) for post in ("k", "got the job!!", "ok see you later")),
        *((post, 60, False) for post in ("really?", "wyd", "so how was it", "元気ですか")),
        *((post, 60, False) for post in ("kms", "my dog died", "im 14 btw", "ok :(", "so " * 40)),
        ("hey", 9 * HOUR, False),
    ],
)
def test_a_reaction_is_offered_only_for_what_needs_no_words(post, wait, offered):
    assert ("one emoji" in whole(chat().post(post, wait=wait).prompt())) is offered


def test_the_time_is_told_only_in_a_chat_and_as_far_as_it_is_known():
    card = MIRA.but(description="Clock: {{time}}, {{weekday}}; {{time::UTC+1}}")
    told = chat(card, timezone="Asia/Tokyo").post("hi", wait=5 * HOUR).prompt()
    assert "Tuesday 5 January 2027, 02:00 (the small hours)" in contents(told)[-1]
    assert "nothing had been said for 5 hours" in contents(told)[-1]
    assert "Clock: 2:00 AM, Tuesday; 6:00 PM" in whole(told)
    unknown = whole(chat().post("hi", wait=5 * HOUR).prompt())
    assert "Monday 4 January" in unknown and "17:00" not in unknown
    scene = whole(chat(style="scene", timezone="Asia/Tokyo").post("hi", wait=5 * HOUR).prompt())
    assert "January" not in scene and "later" not in scene


def test_pauses_are_marked_and_the_prefix_holds_between_trims():
    play = chat(context=2048, timezone="UTC")
    prompts = [play.post(f"Day {n}. " * 12, wait=3 * HOUR).reply("So. " * 20) for n in range(30)]
    assert "[3 hours later, on Monday at 18:00]\nAlice: Day 1." in settled_part(prompts[3])
    assert prompts[-1].carried.window_start
    for before, after in pairwise(prompts):
        if len({(p.carried.window_start, p.carried.story_steps) for p in (before, after)}) == 1:
            assert settled_part(after).startswith(settled_part(before))
