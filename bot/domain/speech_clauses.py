"""A reply cut into pieces that can be said while the rest is still being written."""

import re
from dataclasses import dataclass

from bot.domain.markup import close_markup
from bot.domain.speech import SILENT, voiced, words_of

# The fewest words before a comma ends the first, the second and any later clause. The first is
# short so that sound comes early, and each buys the time to make a longer one.
_FEWEST_WORDS = (1, 3, 10)
_MOST_WORDS = (8, 16, 40)
_WORD = re.compile(rf"[^\s{SILENT}—。！？，、]+[—。！？，、]*")
_TITLE = re.compile(r"(?:Mrs?|Ms|Dr|St|Mt|Prof|Capt|Sgt|Lt|vs|e\.g|i\.e|[A-HJ-Z])\.")
# Markup that has begun, and whose meaning waits on its end.
_UNDECIDED = re.compile(r"(?:\[[^\]\n]*\]?|\(\([^\n)]*\)?|<[^\s>]*|~~[^~\n]*~?|(?<!\w)_[^_\n]*)\Z")


@dataclass(frozen=True)
class Clause:
    words: str
    word_ends: tuple[int, ...]  # places in the reply
    start: int

    @property
    def end(self) -> int:
        return self.word_ends[-1]


def next_clause(
    text: str, start: int, number: int, *, narrate: bool, finished: bool
) -> Clause | None:
    """The one that follows `start`, counted from 0. None until it is whole, or if none is left."""
    if not finished:
        text = text[: _decided(text)]
    sounds, step = voiced(text, narrate), min(number, len(_FEWEST_WORDS) - 1)
    ends: list[int] = []
    for word in _WORD.finditer(sounds, start):
        ends.append(word.end())
        whole = finished or word.end() < len(sounds)
        full_stop = word[0][-1] in "!?。！？" or (
            whole and word[0][-1] in ".…" and not _TITLE.fullmatch(word[0])
        )
        comma = word[0][-1] in ",;:—，、" and (whole or word[0][-2:-1].isalpha())
        paused = comma and len(ends) >= _FEWEST_WORDS[step]
        long = whole and (len(ends) >= _MOST_WORDS[step] or sounds.startswith("\n", word.end()))
        if (full_stop or paused or long) and (words := words_of(sounds[start : word.end()])):
            return Clause(words, tuple(ends), start)
    words = words_of(sounds[start:]) if finished else ""
    return Clause(words, tuple(ends), start) if words else None


def _decided(text: str) -> int:
    """How much of an unfinished reply will sound the same whatever follows."""
    undecided = _UNDECIDED.search(text)
    return undecided.start() if undecided else len(text)


def reached(clause: Clause, share: float) -> int:
    """The place in the reply after the last word that was heard, with `share` of it played."""
    words = clause.words.split()
    letters = share * len(clause.words)
    heard = sum(len(" ".join(words[: count + 1])) <= letters + 1 for count in range(len(words)))
    count = round(heard / len(words) * len(clause.word_ends))
    return clause.word_ends[count - 1] if count else clause.start


def broken_off(text: str, end: int) -> str:
    """The reply up to that place, as one who is interrupted would have said it."""
    said = text[:end].rstrip()
    if not said:
        return ""
    if said[-1] not in ".!?…—。！？":
        said = said.rstrip(",;:，、") + "—"
    line = said.rpartition("\n")[2]
    closer = '"' if line.count('"') % 2 else "”" if line.count("“") > line.count("”") else ""
    return close_markup(said) + closer
