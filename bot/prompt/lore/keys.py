"""Finding lore keys in text, as words or as regular expressions."""

import math
import re
import time
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import ahocorasick
import regex

from bot.prompt.macros import Macros

MAX_LENGTH = 2000
MAX_UNROLLED = 20_000  # compiling writes out counted repeats, so nested ones could fill memory
SECONDS_FOR_ONE = 0.02
SECONDS_FOR_ALL = 0.1

Pattern = regex.Pattern[str]

_SLASHED = re.compile(r"/(.+)/([gimsuy]*)", re.DOTALL)
_FLAGS = {"i": regex.IGNORECASE, "m": regex.MULTILINE, "s": regex.DOTALL}
_MINIMUM_COUNT = re.compile(r"\{0*(\d+)")
_SYNTAX = re.compile(r"\\u\{\w+\}|\\k<\w+>|\\.|\[\^\]|\[(?:\\.|[^\]\\])*\]|\(\?[^:=!<]", re.DOTALL)
# In JavaScript these know ASCII only, which is why \b finds a Latin word inside CJK text.
_ASCII_ONLY = {rf"\{letter}": rf"(?a:\{letter})" for letter in "bBwWdD"}

# A letter of a script that puts spaces between its words. Any other has an edge on both sides.
_UNSPACED = r"\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_SPACED = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}\p{{Variation_Selector}}]]"
_EDGE = rf"(?V1)(?<!{_SPACED})|(?!{_SPACED})|(?<=\p{{Hangul}})\P{{Hangul}}"
# Arabic and Hebrew join small words to the front of the next, and Korean particles to the end.
_JOINED = "[وف]?[بلك]?(?:ا?ل)?|[ובלמכשה]{1,2}"
_PARTICLES = (  # their first syllables, and those of the verbs that are made from nouns
    "은는이가을를의에와과도로으만부까께한처보랑야아여들님씨"
    "입인일였예라나든조밖마뿐요다하해했할함합되된돼됐"
)
_WORD_START = regex.compile(rf"{_EDGE}|(?<=(?<!{_SPACED})(?:{_JOINED}))")
_WORD_END = regex.compile(rf"{_EDGE}|[{_PARTICLES}]")
_PHRASE_END = regex.compile(rf"{_WORD_END.pattern}|(?i:e?s)(?!{_SPACED})")
_INDEXED_LENGTH = 24  # of a key; more would only cost memory


def compile_key(key: str) -> Pattern | None:
    """Keys written as JavaScript regular expressions: `/pattern/flags`.

    None for a key that is no valid pattern, and so counts as plain text.
    """
    slashed = _SLASHED.fullmatch(key)
    if not slashed or len(key) > MAX_LENGTH:
        return None
    repeats = math.prod(max(int(count), 1) for count in _MINIMUM_COUNT.findall(key))
    if repeats * len(key) > MAX_UNROLLED:
        return None
    flags = sum(_FLAGS.get(flag, 0) for flag in set(slashed[2]))
    try:
        return regex.compile(_SYNTAX.sub(_translate, slashed[1]), flags, cache_pattern=False)
    except (regex.error, ValueError, OverflowError, RecursionError):
        return None


def _translate(found: re.Match[str]) -> str:
    piece = found[0]
    if piece.startswith("(?"):
        raise ValueError("Inline flags and recursion are not JavaScript.")
    if piece.startswith(r"\u{"):
        return regex.escape(chr(int(piece[3:-1], 16)))
    if piece.startswith(r"\k<"):
        return f"(?P={piece[3:-1]})"
    return r"[\s\S]" if piece == "[^]" else _ASCII_ONLY.get(piece, piece)


class TimedSearch:
    """Runs the patterns of one scan within a shared allowance of processor time."""

    def __init__(self) -> None:
        self._deadline = time.thread_time() + SECONDS_FOR_ALL
        self._too_slow: set[Pattern] = set()

    @property
    def expired(self) -> bool:
        return time.thread_time() > self._deadline

    def finds(self, pattern: Pattern, text: str) -> bool:
        if pattern in self._too_slow or self.expired:
            return False
        try:
            return pattern.search(text, timeout=SECONDS_FOR_ONE) is not None
        except (TimeoutError, MemoryError):
            self._too_slow.add(pattern)
            return False


@dataclass(frozen=True, eq=False)
class Key:
    text: str
    case_sensitive: bool
    whole_word: bool
    pattern: Pattern | None
    has_macros: bool

    @classmethod
    def parse(cls, text: str, case_sensitive: bool, whole_word: bool) -> "Key":
        text = unicodedata.normalize("NFC", text.strip())
        has_macros = "{{" in text or any(
            tag in text.lower() for tag in ("<user>", "<bot>", "<char>")
        )
        return cls(text, case_sensitive, whole_word, compile_key(text), has_macros)

    @property
    def is_literal(self) -> bool:
        return self.pattern is None and not self.has_macros


class ScannedText:
    """A text to be searched, with its case folded once."""

    def __init__(self, text: str) -> None:
        self.text = unicodedata.normalize("NFC", text)
        self.folded = self.text.casefold()

    def holds(self, key: Key) -> bool:
        text, needle = (
            (self.text, key.text) if key.case_sensitive else (self.folded, key.text.casefold())
        )
        at = text.find(needle) if needle else -1
        if at < 0 or not key.whole_word:
            return at >= 0
        # In SillyTavern a phrase matches anywhere, so authors leave out its plural.
        ends = _PHRASE_END if " " in needle else _WORD_END
        while at >= 0:
            if _WORD_START.match(text, at) and ends.match(text, at + len(needle)):
                return True
            at = text.find(needle, at + 1)
        return False


@dataclass
class KeyMatcher:
    """Matches keys for one scan, and remembers the answers for its later passes."""

    macros: Macros
    _search: TimedSearch = field(default_factory=TimedSearch)
    _answers: dict[tuple[Key, ScannedText], bool] = field(default_factory=dict)
    _expanded: dict[tuple[str, bool, bool], Key] = field(default_factory=dict)

    def found(self, keys: Iterable[Key], passages: list[ScannedText]) -> list[Key]:
        hits = []
        for written in keys:
            key = self._expand(written) if written.has_macros else written
            for passage in passages:
                if self._holds(passage, key):
                    hits.append(key)
                    break
        return hits

    def _holds(self, passage: ScannedText, key: Key) -> bool:
        answer = self._answers.get((key, passage))
        if answer is None:
            answer = self._answers[key, passage] = (
                self._search.finds(key.pattern, passage.text) if key.pattern else passage.holds(key)
            )
        return answer

    def _expand(self, key: Key) -> Key:
        name = (key.text, key.case_sensitive, key.whole_word)
        if name not in self._expanded:
            macros = self.macros
            if key.pattern:  # a name is text, whatever characters it has
                macros = replace(
                    macros, char=regex.escape(macros.char), user=regex.escape(macros.user)
                )
            text = "" if self._search.expired else macros.expand(key.text).strip()
            pattern = compile_key(text) if key.pattern else None
            self._expanded[name] = replace(key, text=text, pattern=pattern, has_macros=False)
        return self._expanded[name]


class KeyTable:
    """Which entries' literal keys occur in a text, in time that does not grow with the keys.

    It ignores case and word edges, so it only narrows down the entries worth a proper look.
    """

    def __init__(self, keys: Iterable[tuple[Key, int]]) -> None:
        self._owners: dict[str, list[int]] = defaultdict(list)
        for key, owner in keys:
            self._owners[key.text.casefold()[:_INDEXED_LENGTH]].append(owner)
        self._automaton = ahocorasick.Automaton()
        for needle in self._owners:
            self._automaton.add_word(needle, needle)
        self._automaton.make_automaton()

    def owners(self, passage: ScannedText) -> set[int]:
        if not self._owners:
            return set()  # an empty automaton refuses to search
        needles = {needle for _, needle in self._automaton.iter(passage.folded)}
        return {owner for needle in needles for owner in self._owners[needle]}
