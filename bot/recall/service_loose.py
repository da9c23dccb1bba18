"""Which loose texts, such as lore entries and memories, bear on a scene."""

import functools
from collections import Counter
from collections.abc import Sequence

import numpy as np

from bot.providers.embeddings import Vectors
from bot.recall import words
from bot.recall.ranking_query import Query

LEAST_SCORE = 0.3
KEYWORD_WEIGHT = 0.12


@functools.lru_cache(maxsize=4096)
def _terms(text: str) -> frozenset[int]:
    return frozenset(words.terms(text))


def clear() -> None:
    _terms.cache_clear()


def bearing(
    texts: Sequence[str], query: Query, cosines: Vectors | None, limit: int
) -> list[tuple[int, float]]:
    """Indexes and scores, best first. Without cosines, one word that few texts share will do."""
    asked = query.terms
    shared = [asked & _terms(text) for text in texts]
    holders = Counter(term for terms in shared for term in terms)
    keywords = np.array([sum(holders[term] ** -0.5 for term in terms) for terms in shared])
    if cosines is None:
        scores = 2 * LEAST_SCORE * keywords / (keywords + 0.55)
    else:
        scores = cosines + KEYWORD_WEIGHT * np.minimum(keywords, 2)
    order = np.argsort(-scores, kind="stable")[:limit]
    return [(int(at), float(scores[at])) for at in order if scores[at] >= LEAST_SCORE]
