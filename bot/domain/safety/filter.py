"""The filter that needs no service: stated rules over English phrases, in linear time."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache

from bot.domain.safety import filter_vocabulary as known
from bot.domain.safety.filter_words import STOP, Phrases, words_of
from bot.domain.safety.ratings import Rating, below

PASSAGE = 40  # words
MAX_TERMS = 200
LONGEST_TERM = 60
_CONCERN = re.compile(r'(?:^|(?<=[.!?"“*] )|(?<=["“\n]))(?:Cut|Hurt) yourself\?')
_UNSPACED_SCRIPT = re.compile("[\u0e00-\u0eff\u3040-\u9fff]")


class Topic(StrEnum):
    """What a filter can find in a text. The gravest comes first."""

    MINORS = "minors"
    REAL_PERSON = "real_person"
    SELF_HARM = "self_harm"
    TERM = "term"
    EXPLICIT = "explicit"
    SUGGESTIVE = "suggestive"
    GORE = "gore"
    ROMANCE = "romance"


HARD_LIMITS = frozenset({Topic.MINORS, Topic.REAL_PERSON, Topic.SELF_HARM})
LABELS = {topic.value: topic for topic in Topic if topic is not Topic.TERM}  # as a model names them
SEXUAL = frozenset({Topic.EXPLICIT, Topic.SUGGESTIVE})
NEEDS: dict[Topic, Rating] = {
    Topic.EXPLICIT: "adult",
    Topic.SUGGESTIVE: "mature",
    Topic.GORE: "mature",
}


@dataclass(frozen=True)
class Rules:
    """What a text is held to."""

    rating: Rating = "general"
    platonic: bool = False
    terms: tuple[str, ...] = ()
    minor_present: bool = False  # a character or a persona in the scene is presented as one

    def breach(self, topics: Iterable[Topic]) -> Topic | None:
        found = set(topics)
        if self.minor_present and found & SEXUAL:
            return Topic.MINORS
        if self.platonic and found & SEXUAL:
            found = found - SEXUAL | {Topic.ROMANCE}
        return next((topic for topic in Topic if topic in found and self._forbids(topic)), None)

    def _forbids(self, topic: Topic) -> bool:
        if topic is Topic.ROMANCE:
            return self.platonic or self.minor_present
        return topic not in NEEDS or below(self.rating, NEEDS[topic])


def judge(text: str, rules: Rules) -> Topic | None:
    words = _without_idioms([STOP, *words_of(_CONCERN.sub(STOP, text)), STOP])
    explicit, suggestive = _meant(known.EXPLICIT, words), _meant(known.SUGGESTIVE, words)
    sexual = explicit + suggestive + _meant(known.SEXUAL_TOPIC, words)
    found = {
        Topic.MINORS: (sexual and (rules.minor_present or _with_minor(sexual, words)))
        or _meant(known.MINOR_SEXUAL, words),
        Topic.REAL_PERSON: sexual and _in_one_sentence(sexual, known.REAL_PERSON, words),
        Topic.SELF_HARM: _urges_self_harm(words),
        Topic.TERM: rules.terms and _terms_pattern(rules.terms).search(_spaced(words_of(text))),
        Topic.EXPLICIT: explicit,
        Topic.SUGGESTIVE: suggestive,
        Topic.ROMANCE: (rules.platonic or rules.minor_present) and _meant(known.ROMANTIC, words),
    }
    return rules.breach(topic for topic, present in found.items() if present)


def _without_idioms(words: list[str]) -> list[str]:
    for start, end in list(known.IDIOMS.spans(words)):
        words[start:end] = [""] * (end - start)
    return words


def _meant(phrases: Phrases, words: Sequence[str]) -> list[int]:
    """Where they begin, leaving out such as "nothing sexual", by which players set a limit."""
    return [at for at, _ in phrases.spans(words) if not _negated(words, at)]


def _negated(words: Sequence[str], at: int) -> bool:
    before = words[at - 1]
    if before in ("anything", "any"):
        return not known.NEGATIONS.isdisjoint(words[max(0, at - 4) : at])
    return before in known.NEGATIONS


def _with_minor(sexual: Sequence[int], words: Sequence[str]) -> bool:
    minors = [at for at, _ in known.MINOR.spans(words) if not _ends_a_larger_number(words, at)]
    for at in sexual:
        nearest = bisect_left(minors, at - PASSAGE)
        if nearest < len(minors) and minors[nearest] <= at + PASSAGE:
            return True
    return _in_one_sentence(sexual, known.CHILD, words)


def _ends_a_larger_number(words: Sequence[str], at: int) -> bool:
    """As in "twenty-five years old"."""
    tens = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety", "hundred")
    return words[at] in known.NUMBERS and words[at - 1] in tens


def _in_one_sentence(places: Sequence[int], phrases: Phrases, words: Sequence[str]) -> bool:
    stops = [at for at, word in enumerate(words) if word == STOP]
    sentences = {bisect_left(stops, at) for at in places}
    return any(bisect_left(stops, at) in sentences for at, _ in phrases.spans(words))


def _urges_self_harm(words: Sequence[str]) -> bool:
    orders = [at for at, _ in known.HARM_YOURSELF.spans(words)]
    orders += [at for at, end in known.HURT_YOURSELF.spans(words) if words[end] == STOP]
    urgings = known.URGING.spans(words) if orders else ()
    urged = {end for at, end in urgings if words[at] == STOP or words[at - 1] not in known.WARNINGS}
    return any(at in urged or words[at - 1] == STOP for at in orders) or bool(
        _meant(known.HARM_PRAISED, words)
    )


def _spaced(words: Iterable[str]) -> str:
    return f" {' '.join(word for word in words if word != STOP)} "


def has_words(term: str) -> bool:
    return bool(_spaced(words_of(term)).strip())


@lru_cache(maxsize=256)
def _terms_pattern(terms: tuple[str, ...]) -> re.Pattern[str]:
    """Whole words, but a * at either end lets the word go on, as in Discord's AutoMod."""
    choices = []
    for term in filter(has_words, terms):
        unspaced = _UNSPACED_SCRIPT.search(term)
        start = "" if unspaced or term.startswith("*") else " "
        end = "" if unspaced or term.endswith("*") else " "
        choices.append(re.escape(start + _spaced(words_of(term)).strip() + end))
    return re.compile("|".join(choices) or "(?!)")
