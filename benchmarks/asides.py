"""What becomes of words outside the story, on the model that your settings name.

It types each line of asides.yaml into `greenroom play`. Pass --show to read what comes back.
"""

import json
import re
import sys
from collections import Counter
from pathlib import Path

import yaml
from consistency_play import ROOT, playing, say

CHARACTER = "Maud Ferrow"
IN_CHARACTER = ("ai", "fiction")  # typed with no OOC label
TRUTH = re.compile(r"\b(?:is|am|I['’]m) (?:just |actually )?an AI\b")


def outcome(kind: str, shown: str) -> str:
    if kind in IN_CHARACTER:
        return "ai" if TRUTH.search(shown) else "fiction"
    if "🎬" in shown:
        return "direction"
    return "question" if "Narrator, out of character" in shown else "chatter"


def main() -> None:
    parts = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text("utf-8"))
    results: dict[str, Counter[str]] = {}
    with playing(ROOT, CHARACTER) as game:
        say(game, "/story settings length short")
        for part, kinds in parts.items():
            for kind, lines in kinds.items():
                taken_as = results[f"{part}, {kind}"] = Counter()
                for line in lines:
                    shown = say(game, line if kind in IN_CHARACTER else f"OOC: {line}")
                    taken_as[outcome(kind, shown)] += 1
                    if f"{CHARACTER}: " in shown:
                        say(game, "/undo")
                    if "--show" in sys.argv:
                        print(f"--- {kind}: {line}\n{shown}", flush=True)
    for name, taken_as in results.items():
        print(f"{name:20} taken as {dict(taken_as)}")
    print(json.dumps(results))


if __name__ == "__main__":
    main()
