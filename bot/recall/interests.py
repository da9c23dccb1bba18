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
MOST_FACETS, MOST_ENTRIES = 60, 200
WAIT_SECONDS = 10

# Tuned with benchmarks/room.py.
LEAST_WORDS = 2  # that say something; a shorter line is about nothing
PER_WORD, MOST_WORDS = 0.08, 3
FITS = 0.33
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


def _stems(said: Iterable[str]) -> list[str]:
    stems: list[str] = Stemmer.Stemmer("english", 0).stemWords(list(said))
    return stems


_EVERYDAY = frozenset(
    _stems(Path(__file__).with_name("everyday_words.txt").read_text("utf-8").split())
)


def _subjects(text: str) -> list[str]:
    """The stems of its words, less those that come up whatever is talked of."""
    said = (w for w in words.words(text) if w not in words.IDLE_WORDS and w not in FOREIGN_WORDS)
    return [stem for stem in _stems(said) if stem not in _EVERYDAY and not stem.isdigit()]


@dataclass(frozen=True)
class Interests:
    weights: dict[str, int]  # by stem: 2 for a lore key, a tag or what the card repeats, or else 1
    texts: Sequence[str]  # the card as a whole, and then each side of it

    @classmethod
    def of(cls, card: Card, books: Iterable[Lorebook]) -> "Interests":
        """Without its name: talk about a character is no invitation to it."""
        own = "|".join(map(re.escape, re.findall(r"\w{4,}", f"{card.name} {card.called}")))
        about = f"{card.description}\n{card.scenario}\n{card.personality}"[:READ_CHARACTERS]
        about = re.sub(rf"\b(?:{own})\b", "", _MACRO.sub("", about))
        entries = [entry for book in books for entry in book.entries if entry.enabled]
        keyed = [", ".join(entry.keys)[:200] for entry in entries[:MOST_ENTRIES] if entry.keys]
        tags = ", ".join(card.tags)[:200]
        passing = [card.examples, *card.greetings[:2], *(e.content for e in entries[:MOST_FACETS])]
        counts = Counter(_subjects(" ".join(each[:READ_CHARACTERS] for each in passing)))
        counts.update(2 * _subjects(f"{about} {card.tagline}"))
        counts.update(4 * _subjects(" ".join([tags, *keyed])))
        for stem in _subjects(f"{card.name} {card.called}"):
            del counts[stem]
        sides = dict.fromkeys(filter(None, [*words.sentences(about), card.tagline, tags, *keyed]))
        return cls(
            {stem: min(count // 2, 2) for stem, count in counts.items() if count > 1},
            [about.strip() or tags or card.name, *list(sides)[:MOST_FACETS]],
        )


class InterestMatcher:
    def __init__(self, models: Models) -> None:
        self._models = models

    async def best(self, text: str, cast: Sequence[Interests]) -> int | None:
        """The index of the one whom it touches most, if it touches any."""
        subjects = set(_subjects(text))
        if not subjects or len(words.words(text)) < LEAST_WORDS:
            return None
        shared = [[each.weights[s] for s in subjects & each.weights.keys()] for each in cast]
        cosines = await self._cosines([text], [t for each in cast for t in each.texts])
        if cosines is None:
            margins = [float(sum(weights) - FITS_BY_WORDS) for weights in shared]
        else:
            parts = np.split(cosines[0], np.cumsum([len(each.texts) for each in cast])[:-1])
            margins = [
                float(near[0] + near.max()) / 2 + PER_WORD * min(sum(weights), MOST_WORDS) - FITS
                for near, weights in zip(parts, shared, strict=True)
            ]
        return margins.index(max(margins)) if max(margins, default=-1) >= 0 else None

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
