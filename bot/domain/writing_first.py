"""Why a character writes first, and when it may."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from math import inf
from typing import Literal

from bot.domain.base import DAY, HOUR
from bot.domain.local_time import local
from bot.domain.reminders import own_words
from bot.domain.safety.filter import STOP, Phrases, words_of
from bot.domain.turns import FIRST, Turn

Why = Literal["reminder", "event", "promise", "thread", "hello"]  # the weightiest first

DAILY_CAP = 2  # to one player in any 24 hours, from all their stories; or to one channel
APART = 3 * HOUR  # between those, and after anything that a player does in the story
FIRST_WAIT: dict[Why, float] = {
    "event": APART,
    "promise": 12 * HOUR,
    "thread": 12 * HOUR,
    "hello": 20 * HOUR,
}
LATER_WAITS = (2 * DAY, 4 * DAY)  # at least, after one unanswered message and after two
GROWTH = 1.5  # each is also this much longer than the wait before it was
MOST_UNANSWERED = len(LATER_WAITS) + 1
LONGEST_SILENCE = 30 * DAY  # after that, nobody is waiting to hear

EVENT_FRESH, PROMISE_FRESH = 4 * DAY, 14 * DAY
MORNING = 9  # o'clock, from when yesterday's event can be asked about
LULL = 15 * 60  # after any message in its place, even one that is no part of the story
REMINDER_FRESH = HOUR
REMINDER_RETRIES = (60, 300, 900)  # seconds after each try that failed


@dataclass(frozen=True)
class Occasion:
    """A reason to write, with its words as they now stand."""

    why: Why
    key: str  # names it, without any of its words
    character_id: int
    text: str = ""
    user_id: int | None = None  # whom it concerns
    said_at: float = 0
    ready_at: float = 0
    stale_at: float = inf

    @property
    def reason(self) -> str:
        """As a pending reply, and then its turn, holds it."""
        return f"{FIRST}{self.why}:{self.key}"


def is_reminder(reason: str) -> bool:
    return reason.startswith(f"{FIRST}reminder")


def over_by(told_at: float, days: int, zone: str) -> float:
    """When to ask about an event that was `days` ahead: the morning after, or a whole day later."""
    if not zone:
        return told_at + (days + 1) * DAY
    after = local(told_at, zone) + timedelta(days=days + 1)
    return after.replace(hour=MORNING, minute=0, second=0, microsecond=0).timestamp()


def source_of(reason: str) -> int | None:
    """The post that gave the reason, where one did."""
    found = re.match(rf"{FIRST}(?:reminder|event|promise):(\d{{1,19}})", reason)
    return int(found[1]) if found else None


@dataclass(frozen=True)
class Try:
    """One go at writing first. It is never rewound."""

    id: int
    at: float
    reason: str
    sent: bool

    @property
    def counts(self) -> bool:
        """A failure counts as an unanswered message. A reminder's have a bound of their own."""
        return self.sent or not is_reminder(self.reason)


def next_reminder(
    reminders: Sequence[Occasion], tries: Sequence[Try], now: float
) -> tuple[float, Occasion] | None:
    """It comes at its time, whatever the quiet hours, the cap and the silence."""
    found = []
    for each in reminders:
        made = [one for one in tries if one.reason == each.reason]
        if len(made) <= len(REMINDER_RETRIES) and not any(one.sent for one in made):
            at = made[-1].at + REMINDER_RETRIES[len(made) - 1] if made else each.ready_at
            found += [(at, each)] if max(at, now) <= each.stale_at else []
    return min(found, key=lambda pair: pair[0], default=None)


def next_unasked(
    occasions: Sequence[Occasion], heard_at: float, unanswered: Sequence[Try], earliest: float
) -> tuple[float, Occasion] | None:
    """`occasions` are the weightiest first. `unanswered` are the tries since a post."""
    found = []
    for each in occasions:
        at = max(earliest, each.ready_at, _waited(each.why, heard_at, unanswered))
        found += [(at, each)] if at <= min(each.stale_at, heard_at + LONGEST_SILENCE) else []
    if not found:
        return None
    at, chosen = min(found, key=lambda pair: pair[0])
    # Small talk now must not make the character wait until their big day is old news.
    free_again = _waited("event", heard_at, [*unanswered, Try(0, at, chosen.reason, sent=True)])
    events = [pair for pair in found if pair[1].why == "event" and pair[0] < free_again]
    return min(events, key=lambda pair: pair[0], default=(at, chosen))


def _waited(why: Why, heard_at: float, unanswered: Sequence[Try]) -> float:
    if len(unanswered) >= MOST_UNANSWERED:
        return inf
    # A reminder to iron a shirt must not put off asking how the interview went.
    times = [each.at for each in unanswered if not (why == "event" and is_reminder(each.reason))]
    if not times:
        return heard_at + FIRST_WAIT[why]
    *_, before, last = heard_at, *times
    return last + max(LATER_WAITS[len(times) - 1], GROWTH * (last - before))


def under_cap_from(tries: Sequence[Try]) -> float:
    """When there is room for one more. `tries` are oldest first."""
    sent_at = [each.at for each in tries if each.counts]
    full = sent_at[-DAILY_CAP] + DAY if len(sent_at) >= DAILY_CAP else 0
    return max(full, sent_at[-1] + APART if sent_at else 0)


_TEXT = r"(?:text|message|msg|dm|ping|contact|write(?: to)?)"
_TEXTING = r"(?:texting|messaging|dm'?ing|pinging|contacting|writing(?: to)?)"
_TO_YOU = r"(?:^|[.!?,] |\b(?:please|pl[sz]|just|(?:can|could|would|will) (?:you|u)) )"
_STOP = re.compile(
    rf"{_TO_YOU}(?:(?:stop|quit) (?:{_TEXTING} (?:me first|me|first)|sending me (?:messages|texts))"
    r"(?=$|[.!?,]| (?:please|pl[sz]|all the|so much|every|ok|now|for a|out of))"
    rf"|(?:don'?t|do not|never) {_TEXT} (?:me )?(?:first|again|any ?more|unless)\b"
    r"(?! (?:at|in|before|thing)\b))"
)
_START = re.compile(
    rf"(?:{_TO_YOU}|\b(?:you|u) (?:\w+ )?)(?:{_TEXT}|check (?:in |up )?(?:on|with)) (?:me )?"
    r"(?:first|sometimes?|later|now and then|every|once in a|during|whenever)\b"
)


def asks_to_stop(post: Turn) -> bool:
    """As in "please stop texting me first"."""
    return bool(_STOP.search(own_words(post)))


def asks_to_start(post: Turn) -> bool:
    return bool(_START.search(own_words(post)))


_ANSWER = "answer|answered|reply|replied|respond|responded|write|written|texted|messaged"
_GUILT = Phrases(f"""
    ignoring|ignore|ignored|ghosting|ghosted|avoiding|neglecting|neglected me,
    you|u|youve|youd abandoned|forgot|forgotten|replaced me, forgot|forgotten about me,
    forgot|forgotten all about me, forgotten me, forgot|forgotten i exist|existed,
    you|u left me alone|hanging|waiting|here|all, left|leave|leaving me on read,
    why havent|wont|dont|didnt|arent you|u {_ANSWER}|answering|replying|talking|talk,
    you|u never|havent|didnt {_ANSWER} .|me|back|to|my|in, you|u still havent {_ANSWER},
    too busy for me, no time for me, where have you|u been, dont you|u care|love|miss,
    you|u dont care|love about|me|anymore, you|u dont even care, if you|u really|actually cared,
    if you|u cared|loved, i dont matter, i mean nothing to you, after all|everything ive|i done|did,
    did i do|say something wrong, what did i do wrong, are|r you|u mad|angry|upset at|with me,
    lonely|alone|empty|miserable|lost without you, cant live|cope|sleep without you,
    im|am|been|feel|felt so|very|really lonely|alone|hurt, your silence, silent treatment,
    been|kept|still waiting for you|your, been waiting all day|night|week, ive been waiting .,
    please come|write|answer|reply back|me|., dont leave|abandon|forget me,
    you owe me a|an reply|answer,
    did you|u forget me, did you|u forget about me, havent heard from you|u,
    why so quiet|silent, guess youre|ur too busy,
    hurts when|that you, least you could do, would it kill you to, guess im not important|worth
""")


def guilts(text: str) -> bool:
    """Only the plainest reproaches, in English. The prompt answers for the rest."""
    words = [*words_of(text), STOP]
    allowing = ("to", "free", "can")  # as in "feel free to ignore me"
    return any(not start or words[start - 1] not in allowing for start, _ in _GUILT.spans(words))
