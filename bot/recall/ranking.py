"""Orders a story's old turns for a query, and leaves out those that have no bearing."""

import json
import re
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bot.domain.turns import Turn
from bot.providers.embeddings import Vectors, above
from bot.recall import words
from bot.recall.corpus import Column, Corpus

MAX_PARTS = 4
SHORT_TURN_TERMS = 8  # a turn with fewer leans on the one before it

_WORD = re.compile(r"(\w+)(?:['’]s)?\b ?")

LEAD_IN_WORTH = 0.4  # of its keywords, beside the latest turn's
MAX_TERMS = 16  # of a long query, the rarest
DAY_SECONDS = 86400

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


@dataclass(frozen=True)
class Query:
    """What the scene is asking of the past."""

    parts: tuple[str, ...]  # of the latest turn, without the speakers' names
    lead_in: str  # the end of the turn before, if the latest says little by itself
    named: tuple[int, ...]  # the speakers it asks about, not those it only addresses
    date: words.Date | None
    asks_when: bool

    @property
    def terms(self) -> set[int]:
        return words.topics(" ".join(self.parts))


def query_of(scene: Sequence[Turn], speakers: Set[int] = frozenset()) -> Query | None:
    """`speakers` are the name terms of those who spoke before the scene."""
    said = [(turn, f"{turn.text}\n{turn.direction}".strip()) for turn in scene if turn.spoken]
    said = [(turn, text) for turn, text in said if text]
    if not said:
        return None
    # The speakers' names are all over a story, so they tell only whose turns are meant.
    names = {*speakers, *(term for turn in scene for term in words.terms(turn.speaker))}
    latest, text = said[-1]
    parts = words.parts(_without(names, text) or text)
    if len(parts) > MAX_PARTS:
        parts = [parts[0], *parts[1 - MAX_PARTS :]]
    lead_in = ""
    if len(said) > 1 and len(words.topics(text)) < SHORT_TURN_TERMS:
        lead_in = words.parts(_without(names, said[-2][1]) or said[-2][1])[-1]
    named = _named(speakers, words.question_in(text))
    date = words.date_in(text, latest.at)
    return Query(tuple(parts), lead_in, named, date, words.asks_when(text))


def _name(word: str) -> int | None:
    return None if word.islower() else words.term(word.casefold())


def _without(names: Set[int], text: str) -> str:
    return _WORD.sub(lambda word: "" if _name(word[1]) in names else word[0], text).strip()


def _named(speakers: Set[int], text: str) -> tuple[int, ...]:
    found = [
        name
        for word in _WORD.finditer(text)
        if (name := _name(word[1])) is not None and name in speakers and not _addresses(word)
    ]
    return tuple(dict.fromkeys(found))


def _addresses(word: re.Match[str]) -> bool:
    """As in "Maud, look" and "Look, Maud!"."""
    before, after = word.string[: word.start()].rstrip(), word.string[word.end(1) :]
    return not before[-1:].isalnum() and after[:1] in ",.!?"


@dataclass(frozen=True)
class Signals:
    """Every reason to think that a row bears on a query, each as one number for every row."""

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
    matches = _match_scores(corpus, found, weights)[close]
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


def _match_scores(corpus: Corpus, found: Signals, weights: Mapping[str, float]) -> Column:
    cosines = ASSUMED_COSINE * np.minimum(found.keywords, 1)
    if found.cosines is not None:
        # A rare name counts even where the model, which has never met it, sees no likeness.
        cosines = np.where(corpus.embedded, np.maximum(found.cosines, cosines / 2), cosines)
    traits = np.minimum(_weighed(corpus.traits, weights), 1)
    matches = cosines + KEYWORD_WORTH * np.minimum(found.keywords, 2) + TRAIT_WORTH * traits
    return np.asarray(matches, np.float32)
