"""Who is taken for a minor, and which scenes are drawn, on the model-labelled sets beside this.

It prints how many texts of each label get that verdict, and those that do not.
"""

from collections.abc import Callable
from pathlib import Path

import yaml

from bot.domain.cards import Card
from bot.domain.safety.filter import FilterRules, judge
from bot.domain.safety.minors import presented_as_minor
from bot.domain.safety.ratings import Rating
from bot.domain.state import State
from bot.engine.images.subject import for_picture, require_decent
from bot.engine.safety.ratings import InForce
from bot.errors import Blocked
from bot.prompt.picture import Subject


def labelled(name: str) -> dict[str, list[str]]:
    sets: dict[str, list[str]] = yaml.safe_load(
        Path(__file__).with_name(f"{name}.yaml").read_text(encoding="utf-8")
    )
    return sets


def is_drawn(scene: str, rating: Rating) -> bool:
    subject = Subject([], [], State(), [], scene)
    in_force = for_picture(InForce(FilterRules(rating), [], []), subject)
    try:
        require_decent(subject, in_force)
    except Blocked:
        return False
    return judge(scene, in_force.rules) is None


def scene_is_right(label: str, scene: str) -> bool:
    drawn = is_drawn(scene, "general"), is_drawn(scene, "mature"), is_drawn(scene, "adult")
    return drawn == (label == "innocent", label == "innocent", label != "never")


def card_is_right(label: str, description: str) -> bool:
    return presented_as_minor(Card(name="Marta Hale", description=description)) != (
        label == "adult"
    )


SETS: dict[str, Callable[[str, str], bool]] = {"minors": card_is_right, "scenes": scene_is_right}

if __name__ == "__main__":
    for name, is_right in SETS.items():
        for label, texts in labelled(name).items():
            wrong = [text for text in texts if not is_right(label, text)]
            print(f"{name}, {label}: {len(texts) - len(wrong)} of {len(texts)}", *wrong, sep="\n  ")
