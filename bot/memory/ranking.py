"""Orders a story's old turns for a query, and leaves out those that have no bearing on it."""

import numpy as np

from bot.memory import words
from bot.memory.corpus import Column, Corpus
from bot.memory.query import Query
from bot.providers.embeddings import Vectors


def rank(
    corpus: Corpus, query: Query, vectors: Vectors | None, limit: int
) -> list[tuple[int, float]]:
    """Rows and their scores, best first, at most one for each turn."""
    counts = corpus.counts(sorted(set(words.terms(query.text)) - corpus.speakers))
    held = (counts > 0).sum(axis=1)
    rarity = np.log(1 + (len(corpus) - held + 0.5) / (held + 0.5))
    keywords = rarity @ (counts / (counts + 1.2))
    scores, relevant = _standard(keywords), keywords > 0
    if vectors is not None and corpus.embedded.any():
        meaning = np.max([corpus.cosines(vector)[1] for vector in vectors], axis=0)
        scores, relevant = scores + _standard(meaning), relevant | (meaning > 0.25)
    best: dict[int, tuple[int, float]] = {}
    for row in np.flatnonzero(relevant)[np.argsort(-scores[relevant])]:
        best.setdefault(corpus.rows["turn_id"][row], (int(row), float(scores[row])))
        if len(best) == limit:
            break
    return list(best.values())


def _standard(values: Column) -> Column:
    return np.asarray((values - values.mean()) / max(float(values.std()), 1e-6))
