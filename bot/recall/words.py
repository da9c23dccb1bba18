"""Text as recall sees it: parts of turns, their terms, and signs of what they tell or ask."""

import functools
import re
import unicodedata
import zlib
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import regex
import Stemmer

PART_CHARACTERS = 280
PASSAGE_CHARACTERS = 450
LEAST_SENTENCE = 25  # characters; a shorter one is joined to the next

STOP_WORDS = frozenset(Path(__file__).with_name("stop_words.txt").read_text("utf-8").split())
# These can matter in a statement ("is kind"), and say nothing of what a message is about.
IDLE_WORDS = frozenset(Path(__file__).with_name("idle_words.txt").read_text("utf-8").split())
# Scripts written without spaces are matched by overlapping pairs of characters.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_UNSPACED_RUN = regex.compile(f"[{UNSPACED}]+")
_WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*(?:'\p{L}+)?")
_BREAKS = [
    re.compile(pattern)
    for pattern in (r"\n+", r"[.!?…][\"”’*_)]*\s+|[。！？][」』”]*", r"[,;，、]\s*", r"\s+")
]
_SENTENCE_END = re.compile("|".join(each.pattern for each in _BREAKS[:2]))

_MARKS = str.maketrans(dict.fromkeys('*_"“”«»「」', " "))
_TIME = re.compile(
    r"\b(yesterday|today|tonight|tomorrow|last|next|ago|since|just|recently|weekend|week|month"
    r"|years?)\b",
    re.IGNORECASE,
)
_WHEN = re.compile(r"\b(when (did|do|does|is|was|were|will|are|has)|how long)\b", re.IGNORECASE)
_SELF = re.compile(r"\b(I|me|my|mine|we|our)\b", re.IGNORECASE)
_YOU = re.compile(r"\b(you|your)\b", re.IGNORECASE)
_ACTION = re.compile(r"\*[^*]*\*")
_QUESTION_WORD = re.compile(r"(who|what|when|where|which|why|how)\b", re.IGNORECASE)
_MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July", "August"),
    *("September", "October", "November", "December"),
)
_DAY = r"(\d\d?)(?:st|nd|rd|th)?\b"
_DATE = re.compile(rf"(?:\b{_DAY} (?:of )?)?\b({'|'.join(_MONTHS)})\b(?: {_DAY})?,? ?(20\d\d)?")


def parts(text: str) -> list[str]:
    """A long text is cut into sentences, so that a fact told in passing has a vector to itself."""
    return sentences(text) if len(text) > PART_CHARACTERS else _cut(text)


def sentences(text: str) -> list[str]:
    found, start = [], 0
    for end in _SENTENCE_END.finditer(text):
        if end.end() - start >= LEAST_SENTENCE and len(text) - end.end() >= LEAST_SENTENCE // 2:
            found.append(text[start : end.end()])
            start = end.end()
    return [piece for each in (*found, text[start:]) for piece in _cut(each)]


def _cut(text: str) -> list[str]:
    """Pieces of similar size, each ending at the strongest break near its end."""
    found = []
    rest = text.strip()
    while len(rest) > PART_CHARACTERS:
        end = _best_end(rest)
        found.append(rest[:end].rstrip())
        rest = rest[end:].lstrip()
    return [*found, rest] if rest else found


def _best_end(text: str) -> int:
    even = len(text) // -(-len(text) // PART_CHARACTERS)
    for pattern in _BREAKS:
        ends = [found.end() for found in pattern.finditer(text, even // 2, PART_CHARACTERS)]
        if ends:
            return min(ends, key=lambda end: abs(end - even))
    return even


def passage(text: str, part: int) -> str:
    """That part of it, with as many as fit of those on either side."""
    found = parts(text)
    if part >= len(found):
        return ""
    chosen, room = {part}, PASSAGE_CHARACTERS - len(found[part])
    for at in sorted(range(len(found)), key=lambda at: abs(at - part))[1:]:
        if chosen & {at - 1, at + 1} and len(found[at]) < room:
            chosen.add(at)
            room -= len(found[at]) + 1
    return " ".join(found[at] for at in sorted(chosen))


def unmarked(text: str) -> str:
    """For the model, which would find any two *actions* or "speeches" alike."""
    return " ".join(text.translate(_MARKS).split()) or text


def words(text: str) -> list[str]:
    """The words that carry meaning, in lower case."""
    plain = unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
    if not plain.isascii():
        plain = _UNSPACED_RUN.sub(lambda run: _pairs(run[0]), plain)
    found = (word.removesuffix("'s") for word in _WORD.findall(plain))
    return [word for word in found if word not in STOP_WORDS]


def _pairs(run: str) -> str:
    return f" {' '.join(run[at : at + 2] for at in range(max(1, len(run) - 1)))} "


@functools.lru_cache(maxsize=50_000)
def term(word: str) -> int:
    """A number for the word's stem."""
    # A stemmer may not be shared between threads, and costs little to make.
    return zlib.crc32(Stemmer.Stemmer("english", 0).stemWord(word).encode())


def terms(text: str) -> list[int]:
    return [term(word) for word in words(text)]


def topics(text: str) -> set[int]:
    """The terms of a message that are worth looking for."""
    return {term(word) for word in words(text) if word not in IDLE_WORDS}


def name_term(speaker: str) -> int:
    """The term that a speaker is called by: "Maud" of "Maud Ferrow"."""
    return next(iter(terms(speaker)), 0)


class Signs(NamedTuple):
    """Signs in a text's wording of what it tells or asks. Those that are words are English."""

    ends_asking: bool
    tells_time: bool
    of_self: bool
    of_you: bool


class Date(NamedTuple):
    start: float
    whole_month: bool


def signs(text: str) -> Signs:
    return Signs(
        ends_asking=text.rstrip('"”*_」').endswith(("?", "？")),
        tells_time=bool(_TIME.search(text)),
        of_self=bool(_SELF.search(text)),
        of_you=bool(_YOU.search(text)),
    )


def question_in(text: str) -> str:
    """What is said, less its *actions*, if that is a question."""
    said = _ACTION.sub(" ", text).strip()
    return said if said.endswith(("?", "？")) or _QUESTION_WORD.match(said) else ""


def asks_when(text: str) -> bool:
    return bool(_WHEN.search(text))


def date_in(text: str, now: float) -> Date | None:
    """The first day or month named. Without a year, it is the latest one up to `now`."""
    for found in _DATE.finditer(text):
        day, year = found[1] or found[3], found[4]
        if not (day or year or text[: found.start()].lower().endswith("in ")):
            continue  # May and April are people too
        try:
            today = datetime.fromtimestamp(now, UTC)
            month = _MONTHS.index(found[2]) + 1
            start = datetime(int(year or today.year), month, int(day or 1), tzinfo=UTC)
            if not year and start > today:
                start = start.replace(year=start.year - 1)
        except ValueError:
            continue
        return Date(start.timestamp(), whole_month=not day)
    return None
