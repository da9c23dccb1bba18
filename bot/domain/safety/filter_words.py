"""Text as a list of plain words, and phrases found in it in linear time."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product

STOP = "."

# Accents, invisible characters and variation selectors.
_UNSEEN = re.compile("[\u00ad\u0300-\u036f\u200b-\u200f\u202a-\u202e\u2060-\u2064\ufe0f\ufeff]")
_MARKUP_IN_A_WORD = re.compile(r"(?<=[^\W_])[*_~|`]{1,4}(?=[^\W_])")
_WORD = re.compile(r"[^\W_]+|\.")
_MARKS = (("'", ""), ("’", ""), ("!", STOP), ("?", STOP), ("\n", STOP))


def words_of(text: str) -> list[str]:
    """Lower case, without accents, apostrophes or markup. STOP ends each sentence."""
    if not text.isascii():
        text = _UNSEEN.sub("", unicodedata.normalize("NFKD", text))
    text = _MARKUP_IN_A_WORD.sub("", text).casefold()
    for mark, plain in _MARKS:
        text = text.replace(mark, plain)
    return _WORD.findall(text)


class Phrases:
    """Commas part the phrases. `a|b c` stands for `a c` and `b c`."""

    def __init__(self, listed: str) -> None:
        self._phrases: set[tuple[str, ...]] = set()
        self._lengths: dict[str, set[int]] = defaultdict(set)  # by first word
        for phrase in filter(str.strip, listed.split(",")):
            for words in product(*(word.split("|") for word in phrase.split())):
                self._phrases.add(words)
                self._lengths[words[0]].add(len(words))

    def spans(self, words: Sequence[str]) -> Iterator[tuple[int, int]]:
        for at in [at for at, word in enumerate(words) if word in self._lengths]:
            for length in self._lengths[words[at]]:
                if tuple(words[at : at + length]) in self._phrases:
                    yield at, at + length

    def found_in(self, words: Sequence[str]) -> bool:
        return any(self.spans(words))
