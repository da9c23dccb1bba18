"""What the scene is asking of the past."""

import re
from collections.abc import Sequence, Set
from dataclasses import dataclass

from bot.domain.turns import Turn
from bot.recall import words
from bot.recall import words_cues as cues

MAX_PARTS = 4
SHORT_TURN_TERMS = 8  # a turn with fewer leans on the one before it

_WORD = re.compile(r"(\w+)(?:['’]s)?\b ?")


@dataclass(frozen=True)
class Query:
    parts: tuple[str, ...]  # of the latest turn, without the speakers' names
    lead_in: str  # the end of the turn before, if the latest says little by itself
    named: tuple[int, ...]  # the speakers it asks about, not those it only addresses
    date: cues.Date | None
    asks_when: bool

    @property
    def terms(self) -> set[int]:
        return words.topics(" ".join(self.parts))


def query_of(scene: Sequence[Turn], speakers: Set[int] = frozenset()) -> Query | None:
    """`speakers` are the name terms of those who spoke before the scene."""
    said = [(turn, f"{turn.text}\n{turn.direction}".strip()) for turn in scene if turn.spoken]
    said = [(turn, text) for turn, text in said if text]
    if not said:
        return None
    # The speakers' names are all over a story, so they tell only whose turns are meant.
    names = {*speakers, *(term for turn in scene for term in words.terms(turn.speaker))}
    latest, text = said[-1]
    parts = words.parts(_without(names, text) or text)
    if len(parts) > MAX_PARTS:
        parts = [parts[0], *parts[1 - MAX_PARTS :]]
    lead_in = ""
    if len(said) > 1 and len(words.topics(text)) < SHORT_TURN_TERMS:
        lead_in = words.parts(_without(names, said[-2][1]) or said[-2][1])[-1]
    named = _named(speakers, cues.question_in(text))
    date = cues.date_in(text, latest.at)
    return Query(tuple(parts), lead_in, named, date, cues.asks_when(text))


def _name(word: str) -> int | None:
    return None if word.islower() else words.term(word.casefold())


def _without(names: Set[int], text: str) -> str:
    return _WORD.sub(lambda word: "" if _name(word[1]) in names else word[0], text).strip()


def _named(speakers: Set[int], text: str) -> tuple[int, ...]:
    found = [
        name
        for word in _WORD.finditer(text)
        if (name := _name(word[1])) is not None and name in speakers and not _addresses(word)
    ]
    return tuple(dict.fromkeys(found))


def _addresses(word: re.Match[str]) -> bool:
    """As in "Maud, look" and "Look, Maud!"."""
    before, after = word.string[: word.start()].rstrip(), word.string[word.end(1) :]
    return not before[-1:].isalnum() and after[:1] in ",.!?"
