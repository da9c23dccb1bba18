"""The words of a long story, drawn by chance from the model-written roleplay set."""

import json
import random
import re
from collections import Counter
from pathlib import Path

import roleplay_set
import yaml

from bot.domain.turns import Kind
from bot.engine.catalogue.bundled import bundled_folder

PLAYER = "Ann"
LORE_ENTRIES = 40
NOTE = "Keep the river present in each scene. Maud never explains what she can show by working."
PLACES = ("the inn's kitchen", "the landing", "the ferry, in midstream", "the north road", "Overy")
TIMES = ("dawn", "mid-morning", "a wet afternoon", "dusk", "after midnight")
PEOPLE = ("Bishop", "the carter", "Wenna", "a hedge wizard", "the miller's widow")
THINGS = ("lantern", "boathook", "key", "letter", "shawl", "coin", "knife", "map", "rope", "flask")
MAKES = ("brass", "borrowed", "cracked", "old", "mended", "stolen", "river-stained")


def _passages(kind: Kind) -> list[str]:
    """Each action or speech of the set, once."""
    texts = (line.text for each in roleplay_set.read() for line in each.lines if line.kind is kind)
    return sorted(
        {p.strip() for text in texts for p in re.findall(r'\*.+?\*|".+?"|[^*"]{9,}', text)}
    )


POSTS, REPLIES = _passages(Kind.POST), _passages(Kind.REPLY)


def prose(chance: random.Random, source: list[str], least: int, most: int) -> str:
    """Of between so many characters."""
    text, wanted = "", chance.randint(least, most)
    for passage in chance.choices(source, k=1000):
        if len(text) + len(passage) < wanted:
            text += f"{passage} "
    return text.strip()


def sentence(chance: random.Random, source: list[str], least: int, most: int) -> str:
    return re.sub(r'[*"]', "", prose(chance, source, least, most))


def reading(chance: random.Random) -> str:
    """What a model might report of two exchanges. More comes than goes, so the records fill up."""

    def some(one_in: int, item: object) -> list[object]:
        return [item] if chance.randrange(one_in) == 0 else []

    def thing() -> str:
        return f"{PLAYER}'s {chance.choice(MAKES)} {chance.choice(THINGS)}"

    steps = {name: chance.choice(("more", "same")) for name in ("warmth", "trust")}
    feeling = {"reason": sentence(chance, POSTS, 40, 80), **steps, "tension": "same"}
    feeling |= {"turning_point": chance.choice(("milestone", *["none"] * 4)), "kind": "open"}
    feeling |= {name: sentence(chance, REPLIES, 30, 70) for name in ("wants", "holds_back")}
    memory = {"text": f"{PLAYER} said: {sentence(chance, POSTS, 60, 120)}", "kind": "fact"}
    memory |= {"feeling": "wistful", "replaces": ""}
    return json.dumps(
        {
            "happened": sentence(chance, REPLIES, 120, 240),
            "location": chance.choice(PLACES),
            "time": chance.choice(TIMES),
            "present": [PLAYER, "Maud", *some(2, chance.choice(PEOPLE))],
            "gained": some(4, thing()),
            "lost": some(8, thing()),
            "new_threads": some(4, sentence(chance, REPLIES, 40, 80)),
            "closed_threads": [],
            "feelings": some(2, feeling),
            "memories": some(3, {**memory, "upcoming_in_days": None}),
            "flags": [],
        }
    )


def write_card_with_lore(folder: Path) -> None:
    """Maud, with a note at depth 4 and a book whose keys come and go in the story."""
    card = yaml.safe_load((bundled_folder() / "maud-ferrow.yaml").read_bytes())
    chance = random.Random(0)
    counts = Counter(re.findall(r"\b[a-z]{6,}\b", " ".join(POSTS + REPLIES)))
    keys = chance.sample([word for word, count in counts.items() if count <= 3], LORE_ENTRIES)
    entries = card["data"]["character_book"]["entries"]
    entries += [{"keys": [key], "content": sentence(chance, REPLIES, 300, 600)} for key in keys]
    for number, entry in enumerate(entries):
        entry["position"] = ("before_char", "after_char")[number % 2]
    card["data"]["extensions"]["depth_prompt"] = {"prompt": NOTE, "depth": 4, "role": "system"}
    (folder / "maud.json").write_text(json.dumps(card))
