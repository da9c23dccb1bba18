"""Text as recall sees it: long turns cut into parts, and words reduced to terms."""

import functools
import re
import unicodedata
import zlib
from pathlib import Path

import regex
import Stemmer

PART_CHARACTERS = 450

_STOP_WORDS = frozenset(Path(__file__).with_name("stop_words.txt").read_text("utf-8").split())
# These can matter in a statement ("is kind"), and say nothing of what a message is about.
_IDLE_WORDS = frozenset(Path(__file__).with_name("idle_words.txt").read_text("utf-8").split())
# Scripts written without spaces are matched by overlapping pairs of characters.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_UNSPACED_RUN = regex.compile(f"[{UNSPACED}]+")
_WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*(?:'\p{L}+)?")
_BREAKS = [
    re.compile(pattern)
    for pattern in (r"\n+", r"[.!?…][\"”’*_)]*\s+|[。！？][」』”]*", r"[,;，、]\s*", r"\s+")
]


def parts(text: str) -> list[str]:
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


def words(text: str) -> list[str]:
    """The words that carry meaning, in lower case."""
    plain = unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
    if not plain.isascii():
        plain = _UNSPACED_RUN.sub(lambda run: _pairs(run[0]), plain)
    found = (word.removesuffix("'s") for word in _WORD.findall(plain))
    return [word for word in found if word not in _STOP_WORDS]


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
    return {term(word) for word in words(text) if word not in _IDLE_WORDS}


def name_term(speaker: str) -> int:
    """The term that a speaker is called by: "Maud" of "Maud Ferrow"."""
    return next(iter(terms(speaker)), 0)
