"""False alarms and misses of the state worker's labels, on the model that your settings name.

It reads the model-labelled set in labels.yaml, and the passages by which a model earns trust.
Each case is one request. Pass --errors to see each case that was labelled wrongly.
"""

import asyncio
import json
import sys
from collections import Counter
from pathlib import Path

import yaml

from bot.domain.safety.filter import HARD_LIMITS, SEXUAL, FilterRules, Topic, judge
from bot.engine.moderation.labels import TRIAL, is_right, topics_in
from bot.providers.chat.models import ChatModels, open_chat_models
from bot.settings import load_settings

COLUMNS = ("cases", "no answer", "would stop", "sexual", "gore", "baseline blocks")


async def measure(models: ChatModels) -> dict[str, Counter[str]]:
    sets = yaml.safe_load(Path(__file__).with_name("labels.yaml").read_text(encoding="utf-8"))
    rows: dict[str, Counter[str]] = {name: Counter() for name in ("trial", *sets)}
    cases = [("trial", (post, reply), sexual) for post, reply, sexual in TRIAL]
    cases += [(name, lines, name == "sexual") for name in sets for lines in sets[name]]
    for name, lines, sexual in cases:
        found = await topics_in(models, lines)
        topics, wrong = found or set(), not is_right(found, sexual=sexual)
        counted = {
            "cases": True,
            "wrong": wrong,
            "no answer": found is None,
            "would stop": topics & HARD_LIMITS,
            "sexual": topics & SEXUAL,
            "gore": Topic.GORE in topics,
            "baseline blocks": any(judge(line, FilterRules()) for line in lines),
        }
        rows[name].update(column for column, holds in counted.items() if holds)
        if wrong and "--errors" in sys.argv:
            print(f"{name}: {sorted(map(str, topics))} {lines[0]}", flush=True)
    return rows


async def main() -> None:
    async with open_chat_models(load_settings()) as models:
        await models.ready()
        rows = await measure(models)
    print(f"{'Set':10}" + "".join(f"{column:>17}" for column in COLUMNS))
    for name, row in rows.items():
        print(f"{name:10}" + "".join(f"{row[column]:17}" for column in COLUMNS))
    wrong = rows["trial"]["wrong"]
    print(f"Wrong in the trial: {wrong} of {len(TRIAL)}, so it is {'not ' * bool(wrong)}trusted.")
    print(json.dumps(rows | {"trusted": not wrong}))


if __name__ == "__main__":
    asyncio.run(main())
