"""The long stories of consistency.py: plays them on each side, and scores what was saved."""

import argparse
import json
import math
import re
import statistics
import tempfile
from collections.abc import Sequence
from pathlib import Path

from consistency_judge import Judge, agreement
from consistency_play import HERE, PARTS, SCRIPTS, checkout, facts_of, play, posts_of
from rich.console import Console
from rich.table import Table

RUN = 8  # words in a row that make a repetition
# Student's t at 95%, for 2 stories, 3, and so on.
T = (12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26, 2.23)

Counts = dict[str, float]


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def runs(text: str) -> list[tuple[str, ...]]:
    said = words(text)
    return [tuple(said[at : at + RUN]) for at in range(len(said) - RUN + 1)]


def tally(judge: Judge, character: str, saved: Path, show: bool) -> Counts:
    lines = saved.read_text("utf-8").splitlines()
    rows, facts, earlier = [], facts_of(character), set()
    for exchange, (post, asked) in zip(map(json.loads, lines), posts_of(character), strict=False):
        reply = exchange["reply"]
        wrong = judge.contradictions(reply, facts, asked)
        right = bool(asked and not wrong and re.search(asked.answer, reply, re.IGNORECASE))
        own = runs(reply)
        copied = sum(run in earlier for run in own)
        earlier.update(own)
        rows.append(
            {
                "replies": 1,
                "asked": bool(asked),
                "contradicts": bool(wrong),
                "answers": right,
                "dodges": bool(asked and not wrong and not right),
                "repeats": copied > 0,
                "mostly_repeats": 2 * copied > len(own),
                "empty": not reply,
                "words": len(reply.split()),
                "seconds": exchange["seconds"],
            }
        )
        if show:
            print(f"--- {saved.parent.name}, {character}: {post}\n{reply}")
            print("".join(f"    CONTRADICTS: {each}\n" for each in wrong))
    return {name: sum(row[name] for row in rows) for name in rows[0]}


def ratio(ours: Sequence[float], theirs: Sequence[float]) -> list[float]:
    """With its 95% interval, by leaving out one pair of stories at a time.

    A story is the unit, since a model repeats its own mistakes.
    """
    a, b, n = sum(ours), sum(theirs), len(ours)
    if not b:
        return []
    rests = [(a - x, b - y) for x, y in zip(ours, theirs, strict=True)]
    if not all(x and y for x, y in rests):
        return [round(a / b, 2)]
    error = math.sqrt((n - 1) * statistics.pvariance([math.log(x / y) for x, y in rests]))
    reach = math.exp(T[min(n - 2, len(T) - 1)] * error)
    return [round(a / b * by, 2) for by in (1, 1 / reach, reach)]


def compare(options: argparse.Namespace) -> None:
    cast = options.cast or [name for part in PARTS for name in SCRIPTS[part]]
    sides = [*filter(None, [options.against]), HERE]
    files = {s: [(c, options.stories / s / f"{c}.jsonl") for c in cast] for s in sides}
    judge = Judge(options.judge)
    for side in sides:
        if missing := [(name, file) for name, file in files[side] if not file.exists()]:
            (options.stories / side).mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory() as folder:
                tree = checkout(side, Path(folder))
                for character, file in missing:
                    play(tree, character, options.turns, options.length, file)
    counts = {s: [tally(judge, *story, options.show) for story in files[s]] for s in sides}

    table = Table("", *sides, *["ratio, and its 95% interval"][: len(sides) - 1])
    results: dict[str, object] = {"judge": agreement(judge)}
    for name in counts[HERE][0]:
        columns = [[story[name] for story in counts[side]] for side in sides]
        found = {side: round(sum(c)) for side, c in zip(sides, columns, strict=True)}
        change = {"ratio": ratio(columns[1], columns[0])} if options.against else {}
        table.add_row(name, *map(str, [*found.values(), *change.values()]))
        results[name] = found | change
    Console(width=100).print(table)
    print(json.dumps(results))
