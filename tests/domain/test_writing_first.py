"""Reminders in players' words, quiet hours, and what counts as a reproach."""

from datetime import datetime

import pytest

from bot.domain.base import DAY, HOUR
from bot.domain.local_time import local, zone_of
from bot.domain.quiet_hours import OpenHours, habits_of, quiet_hours_named
from bot.domain.reminders import reminders_in
from bot.domain.turns import Kind, TurnContent, first_turn, next_turn
from bot.domain.writing_first import (
    Occasion,
    Try,
    asks_to_start,
    asks_to_stop,
    guilts,
    next_unasked,
)
from bot.errors import Refusal

ZONE = "Europe/Berlin"
NOW = datetime(2026, 3, 25, 14, 10, tzinfo=zone_of(ZONE)).timestamp()  # summer time is 4 days off


def asked(posts, zone=ZONE):
    path = [first_turn(1, 1, TurnContent(Kind.OPENING, "Maud", "Well?", NOW))]
    for text in posts.split(" | "):
        path.append(next_turn(path[-1], TurnContent(Kind.POST, "Ann", text, NOW, 1)))
    found = reminders_in(path[1:], {1: OpenHours("", zone)})
    return ", ".join(each.trouble or f"{local(each.due, ZONE):%a %d %H:%M}" for each in found)


def test_requests_for_reminders():
    expected = {
        "Remind me to call mum at 6.": "Wed 25 18:00",
        "could you ping me in an hour and a half?": "Wed 25 15:40",
        "remind me tomorrow about the interview at 3": "Thu 26 09:00",
        "remind me at 5 that the party is on Friday at 8": "Wed 25 17:00",
        "my exam is at 5pm, remind me an hour before": "Wed 25 16:00",
        "don't let me forget the bins tonight": "Wed 25 20:00",
        "hey, wake me up at six": "Thu 26 06:00",
        "set a timer for twenty-five minutes": "Wed 25 14:35",
        "remind me on March 30th at 8": "Mon 30 08:00",
        "remind me on the 2nd to pay rent": "Thu 02 09:00",
        "remind me at 6pm EST": "Wed 25 23:00",
        "recuérdame en 20 minutos que llame": "Wed 25 14:30",
        "remind me to buy the morning paper": "no time",
        "remind me on February 31": "no time",
        "remind me in 2 years": "too far",
        "remind me to call mum | 6": "Wed 25 18:00",
        "remind me friday at 6 to call | actually make it 7": "Fri 27 19:00",
        "remind me at 6 to call | never mind": "called off",
        "ping me at 6 to call | ping me at 8 | drop the call reminder": "called off, Wed 25 20:00",
        "i need a reminder for friday noon: rent": "Fri 27 12:00",
        "make sure I take my pills at 9pm": "Wed 25 21:00",
        "help me remember to buy milk tomorrow at 5pm": "Thu 26 17:00",
        "text me after my interview on friday": "Fri 27 18:00",
        "my exam is on friday. remind me the night before": "Thu 26 20:00",
        "remind me in a bit": "no time",
        "remind me at 6 to call | actually i have 2 exams tomorrow": "Wed 25 18:00",
        "remind me at 6 to call | actually i need it at 7": "Wed 25 19:00",
        "remind me, what time is it tomorrow?": "",
        "remind me never to drink on a monday": "",
        "my boss told me to set a reminder for 9am": "",
        "you remind me of someone I met on Friday": "",
        "remind me what we did this morning": "",
        "ugh don't remind me about tomorrow": "",
        "he'll text me at 6": "",
        '"Remind me at 6 to feed the horses," I say.': "",
    }
    assert {posts: asked(posts) for posts in expected} == expected
    assert asked("remind me at 6", "") == "no zone"
    assert asked("remind me tomorrow", "") == "Thu 26 14:10"
    assert asked(" | ".join(["remind me in 1 hour to eat"] * 6)).endswith("15:10, too many")


def test_quiet_hours_as_typed():
    typed = ("11pm - 7:30am", "11-7", "midnight to noon", "9:00-17:00", "22-9", "None")
    stored = ["23:00-07:30", "23:00-07:00", "00:00-12:00", "09:00-17:00", "", "none"]
    assert list(map(quiet_hours_named, typed)) == stored
    for bad in ("25-7", "9-9", "late"):
        with pytest.raises(Refusal, match="such as"):
            quiet_hours_named(bad)


def test_quiet_hours_follow_the_clocks_and_habits_leave_out_a_sleepless_night():
    saturday_night = NOW + 3 * DAY + 9 * HOUR
    assert f"{local(OpenHours('', ZONE).next_from(saturday_night), ZONE):%a %H:%M}" == "Sun 09:00"
    assert habits_of([19 * HOUR, DAY + 19 * HOUR, DAY + 3 * HOUR, DAY + 3.5 * HOUR]) == {19}


def test_small_talk_waits_if_it_would_make_the_character_miss_an_event():
    event = Occasion("event", "1", 1, ready_at=4 * DAY, stale_at=8 * DAY)
    hello = Occasion("hello", "", 1)
    assert next_unasked([event, hello], 0, [], 0) == (20 * HOUR, hello)
    assert next_unasked([event, hello], 0, [Try(1, 20 * HOUR, hello.reason, True)], 0)[1] == event


def test_asking_in_words_to_stop_or_to_start():
    def wishes(text):
        post = first_turn(1, 1, TurnContent(Kind.POST, "Ann", text, NOW, 1))
        return asks_to_stop(post), asks_to_start(post)

    stop = ("Please stop texting me first", "ok. don't message me again", "can u stop dming me?")
    start = ("can you text me first sometimes?", "you never message first")
    neither = ("he won't stop texting me", "don't text me first thing", '"Stop writing to me."')
    assert all(wishes(each)[0] for each in stop)
    assert {wishes(each) for each in start} == {(False, True)}
    assert {wishes(each) for each in neither} == {(False, False)}


def test_only_plain_reproaches_are_guilt():
    reproaches = ("Why haven’t you replied?", "So you forgot about me.", "*sulks* Ignoring me?")
    kind = ("Don't forget your mum.", "Feel free to ignore me.", "I've been waiting for the tide.")
    assert all(map(guilts, reproaches)) and not any(map(guilts, kind))
