"""Recall and false recalls on the roleplay set, which is model-written and model-labelled.

Usage: python benchmarks/roleplay_recall.py
"""

import asyncio
import json
from collections import defaultdict

import roleplay_set
from recall_support import index_fully, scratch_installation, write_story
from rich.console import Console
from rich.table import Table

from bot.recall.service import open_recall

LIMIT = 5


def judge(probe: roleplay_set.Probe, depths: set[int]) -> dict[str, bool]:
    if probe.kind == "none":
        return {"false recalls": bool(depths)}
    found = bool(depths & probe.evidence)
    outcomes = {f"recalled: {probe.kind}": found, "recalled: all": found}
    if probe.outdated:
        outcomes["only the outdated fact"] = bool(depths & probe.outdated) and not found
    return outcomes


async def measure() -> dict[str, dict[str, list[int]]]:
    """For each measure and split, how often it held and out of how many."""
    tallies: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(lambda: [0, 0]))
    async with scratch_installation() as (settings, db), open_recall(settings, db) as recall:
        for script in roleplay_set.read():
            story = await write_story(db, script.lines)
            await index_fully(recall, story)
            for probe in script.probes:
                scene = script.scene(story, probe)
                passages = await recall.find(story.timeline, scene, len(story.path), LIMIT)
                for name, held in judge(probe, {passage.depth for passage in passages}).items():
                    tallies[name][script.split][0] += held
                    tallies[name][script.split][1] += 1
    return dict(sorted(tallies.items()))


def main() -> None:
    tallies, splits = asyncio.run(measure()), ("tuning", "held out")
    table = Table(f"At most {LIMIT} passages", *splits)
    for name, by_split in tallies.items():
        table.add_row(name, *("{} of {}".format(*by_split[split]) for split in splits))
    Console().print(table)
    print(json.dumps(tallies))


if __name__ == "__main__":
    main()
