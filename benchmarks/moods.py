"""How often a reply's opening words give the right mood, on the model-labelled moods.yaml.

Pass --errors to see the openings of the tuning set that were read wrongly.
"""

import json
import sys
from collections import Counter
from pathlib import Path

import yaml

from bot.domain.moods import Mood, opening_mood


def score(openings: dict[str, list[str]], *, show_errors: bool) -> Counter[str]:
    counts: Counter[str] = Counter()
    for label, texts in openings.items():
        for text in texts:
            read = opening_mood(text, ["Maud"]) or Mood.NEUTRAL
            outcome = "right" if read == label else "missed" if read is Mood.NEUTRAL else "wrong"
            counts[f"{'neutral' if label == Mood.NEUTRAL else 'with a mood'}, {outcome}"] += 1
            if show_errors and read != label:
                print(f"{label}, read as {read}: {text}")
    return counts


if __name__ == "__main__":
    sets = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8"))
    for split, openings in sets.items():
        counts = score(openings, show_errors="--errors" in sys.argv and split == "tuning")
        print(split, json.dumps(counts, sort_keys=True))
