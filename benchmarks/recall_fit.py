"""Fits the weights of recall's signals, and tests them on conversations left out of the fit.

Usage: python benchmarks/recall_fit.py LOCOMO_FILE [--write]
"""

import argparse
import asyncio
import json
from dataclasses import dataclass
from pathlib import Path

import locomo
import numpy as np
import roleplay_set
from recall_support import scratch_installation, write_story
from rich.console import Console
from rich.table import Table

from bot.domain.turns import Turn
from bot.providers.embeddings import Embedder
from bot.recall import ranking
from bot.recall.corpus import Corpus, Sheet, embedded_texts
from bot.recall.index import cosine_floor, make_embedder
from bot.recall.ranking import Signals, query_of, signals
from bot.store.recall_index import RecallableTurn

ROLEPLAY = -1  # the group of the roleplay set's tuning half, which is in every fit
ROLEPLAY_WEIGHT = 3.0
RIDGE = 1.0


@dataclass(frozen=True)
class Case:
    group: int
    corpus: Corpus
    signals: dict[str, Signals]  # with vectors, and with keywords alone
    evidence: frozenset[int]  # depths


async def make_cases(
    embedder: Embedder, group: int, path: list[Turn], asked: list[tuple[list[Turn], frozenset[int]]]
) -> list[Case]:
    said = [RecallableTurn(turn.id, turn.depth, turn.speaker, turn.text, turn.at) for turn in path]
    vectors = {turn.id: await embedder.embed(embedded_texts(turn), "passage") for turn in said}
    corpus = Corpus(Sheet.of(said, vectors[said[0].id].shape[1]).with_vectors(vectors))
    cases, floor = [], await cosine_floor(embedder)
    for scene, evidence in asked:
        if query := query_of(scene, corpus.speakers):
            modes = {"vectors": await embedder.embed(query.parts, "query"), "keywords": None}
            found = {mode: signals(corpus, query, given, floor) for mode, given in modes.items()}
            cases.append(Case(group, corpus, found, evidence))
    return cases


async def gather(file: Path) -> list[Case]:
    cases = []
    async with scratch_installation() as (settings, db):
        embedder = make_embedder(settings)
        for group, conversation in enumerate(locomo.read(file)):
            story = await write_story(db, conversation.lines)
            asked = [(story.scene(q.text), q.evidence) for q in conversation.questions]
            cases += await make_cases(embedder, group, story.path, asked)
        for script in roleplay_set.read():
            if script.split == "tuning":
                story = await write_story(db, script.lines)
                asked = [(script.scene(story, p), p.evidence) for p in script.probes]
                cases += await make_cases(embedder, ROLEPLAY, story.path, asked)
        await embedder.aclose()
    return cases


def fit(cases: list[Case], mode: str) -> dict[str, float]:
    """Makes the evidence as likely as can be under a softmax over rows, by Newton's method."""
    cases = [case for case in cases if case.evidence]
    names = sorted({name for case in cases for name in case.signals[mode].columns})
    problems = [_problem(case, mode, names) for case in cases]
    weights = np.zeros(len(names))
    for _ in range(40):
        slope, curve = RIDGE * weights, RIDGE * np.eye(len(names))
        for rows, wanted in problems:
            odds = np.exp((scores := rows @ weights) - scores.max())
            chances, total = odds / odds.sum(), wanted.sum()
            mean = chances @ rows
            slope += total * mean - wanted @ rows
            curve += total * ((rows.T * chances) @ rows - np.outer(mean, mean))
        step = np.linalg.solve(curve, slope)
        # Far from the answer, a whole step overshoots.
        weights -= step / max(1.0, np.sqrt(step @ slope / len(problems)))
        if np.abs(step).max() < 0.005:
            break
    return {name: round(float(weight), 2) for name, weight in zip(names, weights, strict=True)}


def _problem(case: Case, mode: str, names: list[str]) -> tuple[np.ndarray, np.ndarray]:
    columns, absent = case.signals[mode].columns, np.zeros(len(case.corpus))
    wanted = np.isin(case.corpus.rows["depth"], list(case.evidence))
    weight = ROLEPLAY_WEIGHT if case.group == ROLEPLAY else 1.0
    rows = np.stack([columns.get(name, absent) for name in names], axis=1)
    return rows, weight * wanted / wanted.sum()


def recall_at_10(case: Case, mode: str, weights: dict[str, float]) -> float:
    known = dict.fromkeys(case.signals[mode].columns, 0.0) | weights
    chosen = ranking.choose(case.corpus, case.signals[mode], known, 10)
    depths = {case.corpus.rows["depth"][row] for row, _ in chosen}
    return len(depths & case.evidence) / len(case.evidence)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--write", action="store_true", help="replace the product's weights")
    arguments = parser.parse_args()
    cases = asyncio.run(gather(arguments.file))
    quiz = [case for case in cases if case.group != ROLEPLAY]
    table = Table("Recall@10", "Fitted on all", "Its conversation left out")
    weights, results = {}, {}
    for mode in ("vectors", "keywords"):
        weights[mode] = fit(cases, mode)
        groups = {case.group for case in quiz}
        without = {g: fit([case for case in cases if case.group != g], mode) for g in groups}
        fitted = np.mean([recall_at_10(case, mode, weights[mode]) for case in quiz])
        left_out = np.mean([recall_at_10(case, mode, without[case.group]) for case in quiz])
        table.add_row(mode, f"{fitted:.3f}", f"{left_out:.3f}")
        results[mode] = {"fitted": round(fitted, 4), "left_out": round(left_out, 4)}
    if arguments.write:
        ranking.WEIGHTS_FILE.write_text(json.dumps(weights, indent=2) + "\n", encoding="utf-8")
    Console().print(table)
    print(json.dumps(results))


if __name__ == "__main__":
    main()
