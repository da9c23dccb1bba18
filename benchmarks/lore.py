"""How long it takes to choose one reply's lore from 2,000 entries.

Usage: python benchmarks/lore.py
"""

import json
import random
import statistics
import time

from rich.console import Console
from rich.table import Table

from bot.domain.lore import Lorebook, LoreEntry
from bot.prompt.lore.entries import LoreScan
from bot.prompt.lore.select import LoreIndex
from bot.prompt.macros import Macros

ENTRIES = 2000
REPLIES = 300
BUDGET = 2048  # a quarter of the default context
SYLLABLES = [start + end for start in "bdfghklmnrstv" for end in ("a", "en", "il", "or", "us")]
PROSE = "the tide turned and she watched old lanterns swing above a harbour wall in thin rain"


def make_names(chance: random.Random) -> list[str]:
    """One name for each entry: a tenth are Chinese, and a fifth have two words."""
    names: dict[str, None] = {}
    while len(names) < ENTRIES:
        word = "".join(chance.choices(SYLLABLES, k=3)).title()
        chinese = "".join(chr(chance.randrange(0x4E00, 0x9FA5)) for _ in range(2))
        names[chance.choices([word, f"the {word}", chinese], [7, 2, 1])[0]] = None
    return list(names)


def prose(chance: random.Random, words: int, mentions: list[str]) -> str:
    pieces = chance.choices(PROSE.split(), k=words) + mentions
    chance.shuffle(pieces)
    return " ".join(pieces)


def make_book(chance: random.Random, names: list[str], patterns: int, depth: int) -> Lorebook:
    entries = [
        LoreEntry(
            keys=(
                f"/\\b{name}s?\\b/i" if number < patterns else name,
                f"{name}ian",
                f"{name} gate",
            ),
            content=prose(chance, 50, ["{{char}}", *chance.sample(names, number % 2)]),
            secondary_keys=("tide", "snow"),
            selective=number % 5 == 0,
            constant=number % 500 == 0,
            probability=80 if number % 7 == 0 else 100,
            group=f"group {number % 40}" if number % 11 == 0 else "",
            sticky=4 if number % 13 == 0 else 0,
            order=chance.randrange(200),
        )
        for number, name in enumerate(names)
    ]
    return Lorebook(entries=tuple(entries), scan_depth=depth)


def measure(patterns: int, depth: int) -> dict[str, float]:
    chance = random.Random(1)
    names = make_names(chance)
    book = make_book(chance, names, patterns, depth)
    started = time.thread_time()
    index = LoreIndex([book])
    build = time.thread_time() - started
    messages: list[str] = []
    timers: dict[str, int] = {}
    wall, cpu, counts = [], [], []
    for reply in range(REPLIES):
        for speaker, words in (("Mira", 200), ("Alice", 50)):
            messages.append(f"{speaker}: {prose(chance, words, chance.sample(names, 3))}")
        macros = Macros("Mira", "Alice", turn_seed=reply)
        scan = LoreScan(messages[-depth:], len(messages), reply, 0, timers, macros, BUDGET)
        wall_start, cpu_start = time.perf_counter(), time.thread_time()
        fired = index.activate(scan)
        cpu.append(time.thread_time() - cpu_start)
        wall.append(time.perf_counter() - wall_start)
        timers = fired.timers
        counts.append(len(fired.entries))
    return {
        "fired": round(statistics.mean(counts), 1),
        "p50_ms": percentile_ms(wall, 50),
        "p95_ms": percentile_ms(wall, 95),
        "cpu_p50_ms": percentile_ms(cpu, 50),
        "cpu_p95_ms": percentile_ms(cpu, 95),
        "build_cpu_ms": round(build * 1000),
    }


def percentile_ms(seconds: list[float], percent: int) -> float:
    return round(statistics.quantiles(seconds, n=100)[percent - 1] * 1000, 2)


def main() -> None:
    results = {
        "plain": measure(patterns=0, depth=2),
        "depth_20": measure(patterns=0, depth=20),
        "regex_100": measure(patterns=100, depth=2),
    }
    table = Table("book", *results["plain"], title=f"{ENTRIES:,} entries, {REPLIES} replies")
    for name, figures in results.items():
        table.add_row(name, *map(str, figures.values()))
    Console(width=100).print(table)
    print(json.dumps({"entries": ENTRIES, **results["plain"], "books": results}))


if __name__ == "__main__":
    main()
