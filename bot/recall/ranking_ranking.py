"""Orders a story's old turns for a query, and leaves out those that have no bearing on it."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from bot.providers.embeddings import Vectors
from bot.recall.corpus_corpus import Column, Corpus
from bot.recall.ranking import Signals, signals
from bot.recall.ranking_query import Query

# Written by benchmarks/recall_fit.py: one set for use with vectors, and one for keywords alone.
WEIGHTS_FILE = Path(__file__).with_name("weights.json")
WEIGHTS: dict[str, dict[str, float]] = json.loads(WEIGHTS_FILE.read_bytes())

# A row's match is its cosine, and what its keywords and its traits are worth in cosine.
KEYWORD_WORTH = 0.2
TRAIT_WORTH = 0.15
LEAST_MATCH = 0.4
LEAST_MATCH_OF_AN_ENQUIRY = 0.25
ASSUMED_COSINE = 0.28  # of a row that has no vector and shares a keyword
MARGIN = 8.0  # scores are log odds: a row this far behind the best has next to no chance


def rank(
    corpus: Corpus,
    query: Query,
    vectors: Vectors | None,
    floor: float,
    limit: int,
    spans: Sequence[range] | None = None,
) -> list[tuple[int, float]]:
    """Rows and their scores, best first, at most one for each turn, at depths within `spans`."""
    found = signals(corpus, query, vectors, floor)
    return choose(
        corpus, found, WEIGHTS["keywords" if found.cosines is None else "vectors"], limit, spans
    )


def choose(
    corpus: Corpus,
    found: Signals,
    weights: Mapping[str, float],
    limit: int,
    spans: Sequence[range] | None = None,
) -> list[tuple[int, float]]:
    scores = _weighed(found.columns, weights)
    allowed, depths = np.full(len(corpus), spans is None), corpus.rows["depth"]
    for span in spans or ():
        allowed |= (span.start <= depths) & (depths < span.stop)
    if not allowed.any():
        return []
    close = np.flatnonzero(allowed & (scores >= scores[allowed].max() - MARGIN))
    matches = _matches(corpus, found, weights)[close]
    if not found.enquiry:
        close = close[matches >= LEAST_MATCH]
    elif matches.max() < LEAST_MATCH_OF_AN_ENQUIRY:
        return []
    # An enquiry keeps rows that do not match in their own right: its answer may be "Yes, twice."
    best: dict[int, tuple[int, float]] = {}
    for row in close[np.argsort(-scores[close], kind="stable")]:
        best.setdefault(corpus.rows["turn_id"][row], (int(row), float(scores[row])))
        if len(best) == limit:
            break
    return list(best.values())


def _weighed(columns: Mapping[str, Column], weights: Mapping[str, float]) -> Column:
    return np.asarray(sum(weights[name] * column for name, column in columns.items()))


def _matches(corpus: Corpus, found: Signals, weights: Mapping[str, float]) -> Column:
    cosines = ASSUMED_COSINE * np.minimum(found.keywords, 1)
    if found.cosines is not None:
        # A rare name counts even where the model, which has never met it, sees no likeness.
        cosines = np.where(corpus.embedded, np.maximum(found.cosines, cosines / 2), cosines)
    traits = np.minimum(_weighed(corpus.traits, weights), 1)
    matches = cosines + KEYWORD_WORTH * np.minimum(found.keywords, 2) + TRAIT_WORTH * traits
    return np.asarray(matches, np.float32)
