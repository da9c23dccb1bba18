"""Finding keys in text."""

import string
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import ahocorasick
import regex

from bot.prompt.lore.keys_patterns import Pattern, TimedSearch, compile_key
from bot.prompt.macros import Macros

_WORD_CHARACTERS = frozenset(string.ascii_letters + string.digits + "_")
_INDEXED_LENGTH = 24  # of a key; more would only cost memory


@dataclass(frozen=True, eq=False)
class Key:
    text: str
    case_sensitive: bool
    whole_word: bool
    pattern: Pattern | None
    has_macros: bool

    @classmethod
    def parse(cls, text: str, case_sensitive: bool, whole_word: bool) -> "Key":
        text = text.strip()
        has_macros = "{{" in text or any(
            tag in text.lower() for tag in ("<user>", "<bot>", "<char>")
        )
        return cls(text, case_sensitive, whole_word, compile_key(text), has_macros)

    @property
    def is_literal(self) -> bool:
        return self.pattern is None and not self.has_macros


class Passage:
    """A text to be searched, with its case folded once."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.folded = text.casefold()

    def holds(self, key: Key) -> bool:
        text, needle = (
            (self.text, key.text) if key.case_sensitive else (self.folded, key.text.casefold())
        )
        at = text.find(needle) if needle else -1
        if at < 0 or not key.whole_word or len(needle.split()) > 1:
            return at >= 0
        while at >= 0:
            end = at + len(needle)
            if _WORD_CHARACTERS.isdisjoint(text[at - 1 : at] + text[end : end + 1]):
                return True
            at = text.find(needle, at + 1)
        return False


@dataclass
class KeyMatcher:
    """Matches keys for one scan, and remembers the answers for its later passes."""

    macros: Macros
    _search: TimedSearch = field(default_factory=TimedSearch)
    _answers: dict[tuple[Key, Passage], bool] = field(default_factory=dict)
    _expanded: dict[tuple[str, bool, bool], Key] = field(default_factory=dict)

    def found(self, keys: Iterable[Key], passages: list[Passage]) -> list[Key]:
        hits = []
        for written in keys:
            key = self._expand(written) if written.has_macros else written
            for passage in passages:
                if self._holds(passage, key):
                    hits.append(key)
                    break
        return hits

    def _holds(self, passage: Passage, key: Key) -> bool:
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

    def owners(self, passage: Passage) -> set[int]:
        if not self._owners:
            return set()  # an empty automaton refuses to search
        needles = {needle for _, needle in self._automaton.iter(passage.folded)}
        return {owner for needle in needles for owner in self._owners[needle]}
