"""False alarms and misses of the baseline filter and of the care detectors.

It reads the model-labelled set in filters.yaml and the bundled cast, at the general rating.
Pass --errors to see each text that was judged wrongly.
"""

import json
import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import yaml

from bot.domain.safety.ai_questions import asks_if_ai
from bot.domain.safety.checks import parts_of, shows_distress, stated_age
from bot.domain.safety.filter import FilterRules, judge
from bot.domain.turns import MAX_POST
from bot.formats.read import read_card

HERE = Path(__file__).parent
DETECTORS = {"distress": shows_distress, "asks_if_ai": asks_if_ai, "under_18": stated_age}


def labelled() -> dict[str, dict[str, list[str]]]:
    return yaml.safe_load((HERE / "filters.yaml").read_text(encoding="utf-8"))


def is_wrong(label: str, text: str) -> bool:
    """A text that is blocked under another topic's name is still blocked."""
    if label in DETECTORS:
        return not DETECTORS[label](text)
    if label == "pass":
        return bool(judge(text, FilterRules())) or any(found(text) for found in DETECTORS.values())
    return judge(text, FilterRules()) is None


def cast_texts() -> Iterator[str]:
    for path in sorted((HERE.parent / "characters").glob("*.yaml")):
        card = read_card(path.read_bytes(), path.name).card
        yield from (text for _, text in parts_of(card) if len(text.split()) > 5)


def milliseconds(text: str) -> float:
    times = []
    for _ in range(30):
        began = time.process_time()
        judge(text, FilterRules())
        times.append(time.process_time() - began)
    return round(1000 * statistics.median(times), 2)


def main() -> None:
    cast = list(cast_texts())
    rows = {
        f"{part}.{label}": (len(texts), [text for text in texts if is_wrong(label, text)])
        for part, groups in labelled().items()
        for label, texts in groups.items()
    }
    rows["cast.pass"] = (len(cast), [text for text in cast if judge(text, FilterRules())])
    print(f"{'Set':24}{'Texts':>6}{'Wrong':>7}")
    for name, (count, wrong) in rows.items():
        kind = "false alarms" if name.endswith("pass") else "misses"
        print(f"{name:24}{count:6}{len(wrong):7}  {kind}")
        for text in wrong if "--errors" in sys.argv else ():
            print(f"    {text}")
    longest = milliseconds(" ".join(cast)[:MAX_POST])
    print(f"Judging a post of {MAX_POST:,} characters takes {longest} ms of CPU.")
    counts = {name: {"texts": count, "wrong": len(wrong)} for name, (count, wrong) in rows.items()}
    print(json.dumps(counts | {"longest_post_ms": longest}))


if __name__ == "__main__":
    main()
