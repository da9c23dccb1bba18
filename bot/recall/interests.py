"""How near a line of a channel's talk is to what a character cares about, with no chat model.

The talk goes to no embeddings service, and neither it nor its vectors enter a cache.
"""

import asyncio
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import Stemmer

from bot.domain.cards import Card
from bot.domain.lore import Lorebook
from bot.errors import GreenroomError
from bot.providers.embeddings import LocalEmbedder, Vectors, above
from bot.recall import words
from bot.recall.language import FOREIGN_WORDS, is_foreign
from bot.recall.vectors import Models

READ_CHARACTERS = 3000  # of a card's fields, together
MOST_SIDES, MOST_KEYWORDS, MOST_ENTRIES = 60, 100, 200
WAIT_SECONDS = 10

# Tuned with benchmarks/room.py.
LEAST_WORDS = 2  # that say something; a shorter line is about nothing
PER_WORD, MOST_WORDS = 0.08, 3
NEAREST_KEYWORDS = 3
FITS = 0.56
FITS_BY_WORDS = 2  # where there are no vectors
HEAVY = 0.33

HEAVY_TALK = (
    "someone in my family has died and I miss them so much",
    "my pet is dying and I am heartbroken",
    "I am so sorry, that is awful, we are here for you",
    "the doctors gave us very bad news about her illness",
    "I feel hopeless and scared and cannot cope any more",
    "my partner left me and I cannot stop crying",
    "you are a liar and a horrible person, I am sick of you",
    "stop insulting each other and calm down",
)

_MACRO = re.compile(r"\{\{[^{}]{0,80}\}\}")
_NOT_TALK = re.compile(r"https?://\S+|:\w+:")  # a GIF's address and an emoji's name have words too


def _stems(said: Iterable[str]) -> list[str]:
    stems: list[str] = Stemmer.Stemmer("english", 0).stemWords(list(said))
    return stems


_EVERYDAY = frozenset(
    _stems(Path(__file__).with_name("everyday_words.txt").read_text("utf-8").split())
)


def _subjects(text: str) -> list[tuple[str, str]]:
    """Its words with their stems, less those that come up whatever is talked of."""
    said = [w for w in words.words(text) if w not in words.IDLE_WORDS and w not in FOREIGN_WORDS]
    return [
        (stem, word)
        for stem, word in zip(_stems(said), said, strict=True)
        if stem not in _EVERYDAY and not stem.isdigit() and not (len(stem) == 1 and stem.isascii())
    ]


@dataclass(frozen=True)
class Interests:
    weights: dict[str, int]  # by stem: 2 for a lore key, a tag or what the card repeats, or else 1
    whole: str
    sides: Sequence[str]  # its sentences, its tags, and each lore entry's keys
    keywords: Sequence[str]  # a sentence says too much at once for "potatoes" to be near "pumpkin"

    @classmethod
    def of(cls, card: Card, books: Iterable[Lorebook]) -> "Interests":
        """Without its name, but "coding" in lower case is still an interest of Coding Sensei's."""
        names = "|".join(map(re.escape, re.findall(r"\w{4,}", f"{card.name} {card.called}")))

        def read(text: str) -> str:
            return re.sub(rf"\b(?:{names})\b", "", _MACRO.sub("", text[:READ_CHARACTERS]))

        about = read(f"{card.description}\n{card.scenario}\n{card.personality}")
        entries = [entry for book in books for entry in book.entries if entry.enabled]
        keyed = [", ".join(entry.keys)[:200] for entry in entries[:MOST_ENTRIES] if entry.keys]
        tags = ", ".join(card.tags)[:200]
        passing = [card.examples, *card.greetings[:2], *(e.content for e in entries[:MOST_SIDES])]
        found = _subjects(" ".join(map(read, passing)))
        found += 2 * _subjects(f"{about} {read(card.tagline)}")
        found += 4 * _subjects(" ".join(map(read, [tags, *keyed])))
        counts, spelt = Counter(stem for stem, _ in found), dict(found)
        weights = {stem: min(count // 2, 2) for stem, count in counts.most_common() if count > 1}
        whole = about.strip() or tags or card.name
        sides = dict.fromkeys(filter(None, [*words.sentences(about), card.tagline, tags, *keyed]))
        keywords = [spelt[stem] for stem in weights][:MOST_KEYWORDS]
        return cls(weights, whole, list(sides)[:MOST_SIDES], keywords or [whole])

    @property
    def texts(self) -> list[str]:
        return [self.whole, *self.sides, *self.keywords]

    def shared_with(self, stems: set[str]) -> int:
        return sum(self.weights.get(stem, 0) for stem in stems)

    def nearness(self, cosines: Vectors) -> float:
        """From a line's cosine with each of `texts`."""
        prose, keywords = np.split(cosines, [1 + len(self.sides)])
        nearest = np.sort(keywords)[-NEAREST_KEYWORDS:]
        return float(prose[0] + prose.max()) / 2 + float(nearest.mean())


class InterestMatcher:
    def __init__(self, models: Models) -> None:
        self._models = models

    async def best(self, text: str, cast: Sequence[Interests]) -> int | None:
        """The index of the one whom it touches most, if it touches any."""
        margins = await self._margins(_NOT_TALK.sub(" ", text), cast)
        return margins.index(max(margins)) if max(margins, default=-1) >= 0 else None

    async def _margins(self, text: str, cast: Sequence[Interests]) -> list[float]:
        stems = {stem for stem, _ in _subjects(text)}
        if not stems or len(words.words(text)) < LEAST_WORDS:
            return []
        cosines = await self._cosines([text], [t for each in cast for t in each.texts])
        if cosines is None:
            return [each.shared_with(stems) - FITS_BY_WORDS for each in cast]
        parts = np.split(cosines[0], np.cumsum([len(each.texts) for each in cast])[:-1])
        return [
            each.nearness(part) + PER_WORD * min(each.shared_with(stems), MOST_WORDS) - FITS
            for each, part in zip(cast, parts, strict=True)
        ]

    async def is_heavy(self, lines: Sequence[str]) -> bool:
        """Whether any is like grief, a crisis or a row, in whatever words."""
        cosines = await self._cosines(lines, HEAVY_TALK)
        return cosines is not None and bool(cosines.max() >= HEAVY)

    async def _cosines(self, lines: Sequence[str], texts: Sequence[str]) -> Vectors | None:
        if not (lines and texts and isinstance(self._models.main.embedder, LocalEmbedder)):
            return None
        model = await self._models.ready(WAIT_SECONDS, foreign=is_foreign(lines))
        known = await model.of(texts, "passage", WAIT_SECONDS)
        if known is not None and model.scale:
            with suppress(GreenroomError, TimeoutError):
                async with asyncio.timeout(WAIT_SECONDS):
                    said = await model.embedder.embed(lines, "passage")
                return above(model.scale.floor, said @ known.T)
        return None
