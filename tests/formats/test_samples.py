"""Files that other programs really wrote. They are not ours to ship, so these may be skipped."""

import json
from pathlib import Path

import pytest

from bot.formats.files import CardFile, LorebookFile
from bot.formats.read import read_card, read_chat, read_file, read_world
from bot.formats.write import write_card, write_chat, write_world

SAMPLES = Path(__file__).parents[3] / "shared" / "samples"
MANIFEST = SAMPLES / "manifest.json"
LISTED = json.loads(MANIFEST.read_text("utf-8")) if MANIFEST.exists() else []


@pytest.mark.parametrize("sample", LISTED, ids=lambda sample: sample["file"])
def test_a_sample_gives_its_manifest_values_and_survives_export(sample):
    file = read_file((SAMPLES / "files" / sample["file"]).read_bytes(), "misnamed.txt")

    assert file.format == sample["format"]
    if isinstance(file, CardFile):
        card = file.card
        assert sample["expect"] == {
            "name": card.name,
            "greetings": len(card.greetings),
            "lore_entries": len(card.lore.entries) if card.lore else 0,
            "description_chars": len(file.written_description or card.description),
        }
        assert bool(file.picture) == sample["file"].endswith((".png", ".charx", ".byaf"))
        assert read_card(write_card(card, None, "json", 0), "x").card == card
    elif isinstance(file, LorebookFile):
        assert sample["expect"] == {"entries": len(file.world.lore.entries)}
        assert read_world(write_world(file.world), "x").world == file.world
    else:
        assert sample["expect"] == {"messages": len(file.log.messages)}
        assert all(message.sent_at for message in file.log.messages)
        assert read_chat(write_chat(file.log), "x").log == file.log
