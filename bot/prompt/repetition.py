"""The phrases and openings that a character's latest replies have in common.

A model that is only told not to repeat itself goes on doing so, so they are named to it.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from bot.domain.turns import Kind
from bot.prompt.story import Story

REPLIES, OPENINGS_READ = 8, 5
FIRST_READ, LAST_READ = 900, 400  # bytes of each reply, where habits show most
CARD_READ = 20_000  # characters of each field
MOST_PHRASES, MOST_OPENINGS = 5, 2
LEAST_CONTEXT = 2000  # tokens; in less, the story needs the room
# In so many replies, a phrase of so many words is a habit.
HABITS = ((3, 3), (2, 6))
LONGEST_PHRASE, LONGEST_OPENING = 9, 5  # words

Words = tuple[str, ...]

# In any language, a word of under four letters is taken for one of these.
_SMALL_WORDS = frozenset(
    """about after again been before could didn't does doesn't don't down from have here into isn't
    it's just more only other over should some than that that's their them then there they this
    through want were what when where which while will with would you'll you're you've your
    i'll i've going know like""".split()  # noqa: SIM905
)

# Where words have no spaces between them, each letter stands for part of one.
_SYLLABIC, _ALPHABETIC = "\u3040-\u30ff\u3400-\u9fff", "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_UNSPACED = re.compile(f"[{_SYLLABIC}{_ALPHABETIC}]")
_BREAKS = frozenset('.,;:!?…—–*"“”„«»()[]{}<>|~_`\\/#=\n\0。、，！？：；「」『』（）،؟।')
_ALONE = re.escape("".join(sorted(_BREAKS))) + _SYLLABIC + _ALPHABETIC
_TOKEN = re.compile(rf"[^\s{_ALONE}]+|[{_ALONE}]")
# A status block says the same in every reply, as its author means it to.
_BLOCK = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_ROW = re.compile(
    r"""^(?:[ *_]{0,4}[\[【|>#`].*|[^\n.,"“「]{1,30}[:：][^"“「«\n]*)$""", re.MULTILINE
)


@dataclass(frozen=True)
class Repeated:
    phrases: Sequence[str] = ()
    openings: Sequence[str] = ()


def repeated_in(story: Story) -> Repeated:
    own = [t.text for t in story.conversation if t.kind is Kind.REPLY and story.is_own(t)]
    if len(own) < 2 or story.context_tokens < LEAST_CONTEXT:
        return Repeated()
    card = story.card
    names = {card.name, card.called, *story.others}
    names.update(turn.speaker for turn in story.conversation[-4 * REPLIES :])
    written = (card.description, card.personality, card.speaking_style, card.examples)
    written_too = (card.system_prompt, card.post_history, *card.greetings[:1])
    meant = [_authors_words(text[:CARD_READ]) for text in (*written, *written_too) if text]
    meant += [_in_a_row(text) for text in (story.setup.standing_note, story.hint) if text]
    return repeated(own[-REPLIES:], names, meant)


def repeated(replies: Sequence[str], names: Iterable[str], meant: Sequence[str] = ()) -> Repeated:
    """Oldest first. What a text of `meant` has too, such as a catchphrase, is no fault."""
    naming = _naming(names)
    said = [_TOKEN.findall(naming.sub("\0", _read(reply))) for reply in reversed(replies)]
    lowered = [[word.lower() for word in words] for words in said]

    def is_meant(words: Words) -> bool:
        return any(f" {' '.join(words)} " in text for text in meant)

    phrases: list[str] = []
    for reply, start, end in _habits(lowered):
        words, shown = tuple(lowered[reply][start:end]), said[reply][start:end]
        if _says_something(shown) and not any(map(is_meant, _halves(words))):
            phrases.append(_joined(_first(shown, LONGEST_PHRASE)))
            if len(phrases) == MOST_PHRASES:
                break
    openings = [
        "…" * (words[0] == "\0") + _joined([word for word in words if word != "\0"])
        for words in _openings(said[:OPENINGS_READ])
        if words[0] == "\0" or _size(words) < 3 or not is_meant(tuple(map(str.lower, words)))
    ]
    return Repeated(phrases, openings[:MOST_OPENINGS])


def _read(reply: str) -> str:
    data = _ROW.sub("", _BLOCK.sub("", reply[:8000])).replace("’", "'").encode(errors="replace")
    if len(data) > FIRST_READ + LAST_READ:
        data = data[:FIRST_READ] + b"\n" + data[-LAST_READ:]
    return data.decode(errors="ignore")


def _naming(names: Iterable[str]) -> re.Pattern[str]:
    parts = {part for name in names for part in (name, *name.split())}
    parts = {part for part in parts if len(part) > 1 and part.lower() not in ("the", "of")}
    # Only a name in Latin letters surely ends where its word does.
    forms = [
        rf"\b{re.escape(part)}(?:'s)?\b" if part.isascii() else re.escape(part)
        for part in sorted(parts, key=lambda part: (-len(part), part))
    ]
    return re.compile("|".join(forms) or "(?!)", re.ASCII)


def _in_a_row(text: str) -> str:
    words = _TOKEN.findall(text.lower().replace("’", "'"))
    return f" {' '.join(word for word in words if word not in _BREAKS)} "


_authors_words = lru_cache(maxsize=512)(_in_a_row)


def _habits(replies: Sequence[Sequence[str]]) -> Iterator[tuple[int, int, int]]:
    """The reply, start and end of each stretch that others have too. No two share three words."""
    triples = [list(zip(words, words[1:], words[2:], strict=False)) for words in replies]
    distinct = [set(each) for each in triples]
    seen: set[Words] = set()
    again: set[Words] = set()
    for each in distinct:
        again |= seen & each
        seen |= each
    # For each, one bit for every reply that has it.
    holders = {
        triple: sum(1 << number for number, each in enumerate(distinct) if triple in each)
        for triple in again
        if _BREAKS.isdisjoint(triple)
    }
    for often, size in HABITS:
        for number, found in enumerate(triples if holders else ()):
            for start, end in _stretches([holders.get(triple, 0) for triple in found], often):
                fresh = all(triple in holders for triple in found[start:end])
                if fresh and _size(replies[number][start : end + 2]) >= size:
                    yield number, start, end + 2
                    for triple in found[start:end]:
                        holders.pop(triple, None)


def _stretches(holders: Sequence[int], often: int) -> Iterator[tuple[int, int]]:
    start = shared = 0
    for at, bits in enumerate([*holders, 0]):
        if not (shared or bits):
            continue
        if (shared & bits).bit_count() >= often:
            shared &= bits
            continue
        if shared:
            yield start, at
        start, shared = at, bits if bits.bit_count() >= often else 0


def _openings(replies: Sequence[Sequence[str]]) -> Iterator[Words]:
    """The longest that three of them begin with, where that is two words or more."""
    beginnings = [_beginning(words) for words in replies]
    counts = Counter(words[:end] for words in beginnings for end in range(1, len(words) + 1))
    habits = [words for words, count in counts.items() if count >= 3 and _size(words) >= 2]
    return (words for words in habits if not any(other[:-1] == words for other in habits))


def _beginning(words: Sequence[str]) -> Words:
    """Up to the first full stop, or the first name but for one that it opens with."""
    found: list[str] = []
    for word in words[: 6 * LONGEST_OPENING]:
        if word not in _BREAKS or (word == "\0" and not found):
            found.append(word)
        elif found and word != "," and (found, word) != (["\0"], "\0"):
            break
    return tuple(_first(found, LONGEST_OPENING))


def _halves(words: Words) -> Iterator[Words]:
    """A catchphrase is still one with a word more at either end."""
    most = max(3, (2 * len(words) + 2) // 3)
    return (words[at : at + most] for at in range(len(words) - most + 1))


def _says_something(words: Sequence[str]) -> bool:
    """Unlike "out of the", or the name of a place."""
    if _UNSPACED.match(words[0]):
        return True
    telling = [word for word in words if word.lower() not in _SMALL_WORDS and len(word) > 3]
    common = [word for word in telling if not word[0].isupper()]
    return len(common) >= (2 if len(words) < 5 else 1) and 2 * len(common) >= len(telling)


def _size(words: Sequence[str]) -> float:
    return sum(map(_share, words))


def _share(word: str) -> float:
    if len(word) > 1 or not _UNSPACED.match(word):
        return 1
    return 0.5 if word >= "\u3040" else 0.25


def _first(words: Sequence[str], most: int) -> Sequence[str]:
    size = 0.0
    for at, word in enumerate(words):
        if (size := size + _share(word)) > most:
            return words[:at]
    return words


def _joined(words: Sequence[str]) -> str:
    spaced = (word if _UNSPACED.match(word) else f" {word[:30]} " for word in words)
    return " ".join("".join(spaced).split())
