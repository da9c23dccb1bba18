"""Every reason to think that a row bears on a query, each as one number for every row."""

from dataclasses import dataclass

import numpy as np

from bot.providers.embeddings import Vectors, above
from bot.recall import words
from bot.recall.corpus_corpus import Column, Corpus
from bot.recall.ranking_query import Query

LEAD_IN_WORTH = 0.4  # of its keywords, beside the latest turn's
MAX_TERMS = 16  # of a long query, the rarest
DAY_SECONDS = 86400


@dataclass(frozen=True)
class Signals:
    enquiry: bool  # the query is an outright question about one of the speakers
    columns: dict[str, Column]  # mostly relative to the story's other rows: they give the order
    cosines: Column | None  # absolute, like the next: they tell whether anything matches at all
    keywords: Column  # about 1 for each shared term that is rare in the story


def signals(corpus: Corpus, query: Query, vectors: Vectors | None, floor: float) -> Signals:
    """`floor` is the cosine that the model gives unrelated texts."""
    columns, keywords = _wording(corpus, query.terms)
    columns |= corpus.traits | _circumstances(corpus, query)
    if query.lead_in:
        counts, rarity = _matches(corpus, words.topics(query.lead_in))
        shared = np.minimum(_weigh(rarity, counts > 0) / _rarest(corpus), 2)
        columns["keywords of the lead-in"] = shared
        keywords = keywords + LEAD_IN_WORTH * shared
    if vectors is None or vectors.shape[1] != corpus.sheet.vectors.shape[1]:
        return Signals(bool(query.named), columns, None, keywords)
    cosines = above(floor, np.max([corpus.cosines(vector) for vector in vectors], axis=0))
    meaning = _standard_where_embedded(corpus, cosines)
    columns |= {
        "meaning": meaning,
        "meaning of the question before": _later(meaning * corpus.rows["asks"], 1),
        "meaning two turns before": _later(meaning, 2),
        "best meaning in the sitting": corpus.over_sitting(
            np.maximum.reduceat(meaning, corpus.sitting_starts)
        ),
    }
    return Signals(bool(query.named), columns, cosines, keywords)


def _wording(corpus: Corpus, terms: set[int]) -> tuple[dict[str, Column], Column]:
    counts, rarity = _matches(corpus, terms)
    rarest = _rarest(corpus)
    whole = max(rarity.sum() + rarest * (min(len(terms), MAX_TERMS) - len(rarity)), 1e-6)
    matched = _weigh(rarity, counts > 0)
    nearby = _around(counts)
    by_sitting = np.add.reduceat(counts, corpus.sitting_starts, axis=1)
    sitting_rarity = _rarity((by_sitting > 0).sum(axis=1), by_sitting.shape[1])
    columns = {
        "share of keywords": matched / whole,
        "share of keywords nearby": _weigh(rarity, nearby > 0) / whole,
        "keywords nearby": _standard(_bm25(nearby, rarity, _around(corpus.lengths))),
        "keywords of the question before": _later(matched / whole * corpus.rows["asks"], 1),
        "keywords in the sitting": _standard(
            corpus.over_sitting(_weigh(sitting_rarity, by_sitting / (by_sitting + 1.2)))
        ),
    }
    return columns, matched / rarest


def _circumstances(corpus: Corpus, query: Query) -> dict[str, Column]:
    columns = {}
    if query.named:
        name = "the speaker named" if len(query.named) == 1 else "the first speaker named"
        columns[name] = (corpus.rows["speaker"] == query.named[0]).astype(np.float32)
    if query.date or query.asks_when:
        columns["tells when"] = corpus.rows["tells_time"].astype(np.float32)
    if query.date:
        # Things are mostly told in the days after they happen.
        days = np.floor((corpus.rows["at"] - query.date.start) / DAY_SECONDS).astype(np.float32)
        if query.date.whole_month:
            columns["the month named"] = ((days >= 0) & (days < 38)).astype(np.float32)
        else:
            columns["the day named"] = np.exp(-np.abs(days) / np.where(days < 0, 3, 7))
    return columns


def _matches(corpus: Corpus, terms: set[int]) -> tuple[Column, Column]:
    """The counts, row by row, of the rarest terms that the story has, and the rarity of each."""
    counts = corpus.counts(sorted(terms), MAX_TERMS)
    return counts, _rarity(np.count_nonzero(counts, axis=1), len(corpus))


def _rarity(holders: np.ndarray, among: int) -> Column:
    return np.asarray(np.log1p((among - holders + 0.5) / (holders + 0.5)), np.float32)


def _rarest(corpus: Corpus) -> float:
    return float(_rarity(np.ones(1), len(corpus))[0])


def _bm25(counts: Column, rarity: Column, lengths: Column) -> Column:
    damping = 0.6 + 0.6 * lengths / max(float(lengths.mean()), 1.0)
    return _weigh(rarity, counts / (counts + damping))


def _weigh(weights: Column, by_term: np.ndarray) -> Column:
    return np.asarray(np.einsum("i,ij->j", weights, by_term), np.float32)


def _around(values: Column) -> Column:
    """Adds to each row the two on either side."""
    total = values.copy()
    for step in (1, 2):
        total[..., step:] += values[..., :-step]
        total[..., :-step] += values[..., step:]
    return total


def _later(values: Column, steps: int) -> Column:
    moved = np.zeros_like(values)
    moved[steps:] = values[:-steps]
    return moved


def _standard(values: Column) -> Column:
    return np.asarray((values - values.mean()) / max(float(values.std()), 1e-3))


def _standard_where_embedded(corpus: Corpus, values: Column) -> Column:
    """Rows that await their vectors count as average."""
    if corpus.embedded.all():
        return _standard(values)
    standard = np.zeros_like(values)
    standard[corpus.embedded] = _standard(values[corpus.embedded])
    return standard
