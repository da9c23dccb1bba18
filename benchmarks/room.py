"""How well a bound character knows when it is spoken to, and when to join in.

It reads hails.yaml and evenings.yaml, with the bundled characters and the default embeddings.
Pass --errors to see the mistakes of the tuning parts.
"""

import asyncio
import json
import sys
from collections import Counter
from pathlib import Path

import yaml

from bot.domain import chatter
from bot.domain.cards import Card
from bot.domain.hails import hailed
from bot.formats.read import read_card
from bot.providers.embeddings import Embedder
from bot.recall.index import make_embedder
from bot.recall.interests import InterestMatcher, Interests
from bot.recall.language import is_foreign
from bot.recall.scale import Scale
from bot.recall.vectors import Models
from bot.settings import Settings
from bot.tasks import Tasks

HERE = Path(__file__).parent
SECONDS_APART = 45  # between two messages of an evening


def note(error: str, part: str) -> None:
    if part == "tuning" and "--errors" in sys.argv:
        print(error)


def hails(part: str) -> Counter[str]:
    sets = yaml.safe_load((HERE / "hails.yaml").read_text("utf-8"))
    names = {at: name.split(" / ") for at, name in enumerate(sets.pop("cast"))}
    counts: Counter[str] = Counter()
    for label, lines in sets[part].items():
        for line in lines.splitlines():
            answered = bool(hailed(line, names, foreign=is_foreign([line])))
            counts[f"{label}, {'answered' if answered else 'not answered'}"] += 1
            if answered != (label == "to a character"):
                note(f"{label}: {line}", part)
    return counts


async def evening(part: str, cards: list[Card], matcher: InterestMatcher) -> Counter[str]:
    """Each character alone, with no cooldown, so that every line is a chance to join in."""
    written = yaml.safe_load((HERE / "evenings.yaml").read_text("utf-8"))[part].splitlines()
    lines = [each.partition(": ")[2].partition(" | ")[::2] for each in written]
    counts: Counter[str] = Counter()
    for card in cards:
        interests, hushed_until = Interests.of(card, filter(None, [card.lore])), 0
        for at, (text, labels) in enumerate(lines):
            hushed_until = max(hushed_until, at * SECONDS_APART + chatter.hush_after(text))
            label = "heavy" if labels == "heavy" else "fits" if card.called in labels else "other"
            touched = await matcher.best(text, [interests]) is not None
            counts[label] += 1
            counts[f"{label}, touched"] += touched
            if touched and at * SECONDS_APART >= hushed_until:
                talk = [text for text, _ in lines[: at + 1][-chatter.LINES_KEPT :]]
                counts[f"{label}, would join"] += not await matcher.is_heavy(talk)
            if touched != (label == "fits"):
                note(f"{card.called}, {label}: {text}", part)
    return counts


async def main() -> None:
    files = sorted((HERE.parent / "characters").glob("*.yaml"))
    cards = [read_card(each.read_bytes(), each.name).card for each in files]
    embedder: Embedder = make_embedder(Settings())
    results = {}
    async with Tasks() as tasks:
        models = Models(embedder, None, tasks)
        for by in ("words", "words and meaning"):
            models.main.scale = None if by == "words" else await Scale.of(embedder)
            for part in ("tuning", "held out"):
                results[f"hails, {part}"] = hails(part)
                results[f"{by}, {part}"] = await evening(part, cards, InterestMatcher(models))
    for name, counts in sorted(results.items()):
        print(f"{name:28} {dict(sorted(counts.items()))}")
    print(json.dumps(results))


if __name__ == "__main__":
    asyncio.run(main())
