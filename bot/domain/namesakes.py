"""Tells a new version of a card or lorebook from a different one that has the same name.

Files carry no id, so this goes by who made them and by the words that they share.
"""

import hashlib
import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, pairwise

from bot.domain.cards import Card, World
from bot.domain.names import MAX_NAME, name_key

MAX_NAMESAKES = 50  # each is compared with every other
ALIKE = 0.35
ALMOST_EQUAL = 0.9

_READ = 20_000  # characters of each text
_TELLING = 12  # terms. Fewer, as in "Hello there!", could be anyone's
# A letter of a script without spaces, or a word. Short English words say nothing of a card.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]|[^\W\u0e00-\u0eff\u3040-\u9fff]+")
# What authors paste into all their cards.
_STOCK = re.compile(
    r"\[(?:system|author|ooc|note)[^\[\]]{0,2000}\]"
    r"|(?<![^.!\n])[^.!\n]{0,200}\b(?:for|as|behalf of) \{\{user\}\}[^.!\n]{0,200}"
)
_COMMON = {"char", "user", "that", "this", "with", "from", "they", "their", "your", "have", "when"}
_NOBODY = {"anonymous", "anon", "unknown", "me", "none", "n/a"}
_HANDLE = re.compile(r"\w[\w .'-]{0,23}")

Terms = frozenset[int]


@dataclass(frozen=True)
class Sketch:
    """Enough of a definition to know it again."""

    digest: str  # the same for one card in any kind of file
    about: Terms  # the description, or the lore
    opening: Terms  # the greeting, or the lore's keys
    creator: str = ""
    version: tuple[int, ...] = ()  # the numbers in its author's own version

    @property
    def says_little(self) -> bool:
        return len(self.about) < _TELLING


def sketch_of(definition: Card | World) -> Sketch:
    text = definition.model_dump_json(exclude_defaults=True, exclude={"unread"})
    digest, name = hashlib.sha256(text.encode()).hexdigest()[:32], definition.name
    if isinstance(definition, World):
        entries = definition.lore.entries if definition.lore else ()
        about = " ".join(each.content[:200] for each in entries[:_READ])
        keys = frozenset(hash(name_key(key)) for each in entries[:_READ] for key in each.keys[:5])
        return Sketch(digest, _terms(about, name), keys)
    creator = name_key(definition.creator[:200])
    version = str(definition.unread.get("character_version", ""))[:40]
    return Sketch(
        digest,
        _terms(
            f"{definition.description[:_READ]} {definition.personality}".strip()
            or definition.system_prompt,
            name,
        ),
        _terms(next(iter(definition.greetings), ""), name),
        "" if creator in _NOBODY else creator,
        tuple(map(int, re.findall(r"[0-9]+", version))),
    )


def _terms(text: str, name: str) -> Terms:
    """Its words, and each pair of neighbours."""
    skipped = _COMMON | set(name.casefold().split())
    every = _WORD.findall(_STOCK.sub(" ", text[:_READ].casefold()))
    words = [each for each in every if each not in skipped and not _is_slight(each)] or every
    return frozenset(map(hash, [*words, *pairwise(words)]))


def _is_slight(word: str) -> bool:
    return len(word) < 4 and word.isascii()


def _overlap(one: Terms, other: Terms) -> float:
    return len(one & other) / math.sqrt(len(one) * len(other)) if one and other else 0


def creators_differ(one: Sketch, other: Sketch) -> bool:
    return bool(one.creator and other.creator and one.creator != other.creator)


def likeness(new: Sketch, old: Sketch) -> float:
    """Up to 1 for versions of one thing, and 0 for different things."""
    pairs = [pair for pair in ((new.about, old.about), (new.opening, old.opening)) if all(pair)]
    overlaps = [_overlap(*pair) for pair in pairs]
    score = sum(overlaps) / len(overlaps) if overlaps else ALIKE
    if creators_differ(new, old):
        return score if score >= ALMOST_EQUAL else 0
    if not pairs:  # one that says nothing yet may become anything
        return 0 if (new.about or new.opening) and (old.about or old.opening) else score
    if _overlap(new.about, old.about) >= ALIKE:
        return score
    return max(score, 0.01) if _open_alike(new, old) or _numbered_later(new, old) else 0


def _open_alike(one: Sketch, other: Sketch) -> bool:
    overlap = _overlap(one.opening, other.opening)
    if len(one.opening) >= _TELLING:
        return overlap >= 0.5
    # A stock greeting is no sign, unless there is little else to go by.
    return overlap >= ALMOST_EQUAL and one.says_little and other.says_little


def _numbered_later(one: Sketch, other: Sketch) -> bool:
    same_creator = bool(one.creator) and one.creator == other.creator
    return same_creator and bool(one.version and other.version) and one.version > other.version


def supersedes(one: Sketch, other: Sketch) -> bool:
    """Of two that are offered together. Both are kept unless their creator has numbered them."""
    return _numbered_later(one, other) and _overlap(one.about, other.about) >= ALIKE


def paired(scores: Mapping[tuple[str, int], float]) -> dict[str, int]:
    """Gives each file at most one entry, and each entry one file. The likeliest choose first."""
    pairs: dict[str, int] = {}
    for (path, entry), score in sorted(scores.items(), key=lambda item: -item[1]):
        if score and path not in pairs and entry not in pairs.values():
            pairs[path] = entry
    return pairs


def free_name(definition: Card | World, taken: Collection[str]) -> str:
    """Its own name, or one such as "Mara (by Ode)" or "Mara (2)". `taken` has names' keys."""
    creator = definition.creator.strip() if isinstance(definition, Card) else ""
    credited = _HANDLE.fullmatch(creator) and name_key(creator) not in _NOBODY
    return next(
        name
        for name in _names(definition.name, [f"by {creator}"] if credited else [])
        if name_key(name) not in taken
    )


def _names(name: str, marks: Sequence[str]) -> Iterable[str]:
    yield name
    for each in (marks, map(str, count(2))):
        yield from (f"{name[: MAX_NAME - len(mark) - 3].rstrip()} ({mark})" for mark in each)


def listed_as(definition: Card | World, name: str) -> Card | World:
    """Under another name in the catalogue, while {{char}} stays what its author wrote."""
    if name_key(name) == name_key(definition.name):
        return definition
    if isinstance(definition, Card):
        return definition.but(name=name, nickname=definition.called)
    return definition.but(name=name)
