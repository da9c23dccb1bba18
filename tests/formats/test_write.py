"""What other programs see in an export. Round trips are in test_properties.py."""

import base64
import io
import json
import zipfile

import pytest

from bot.domain.cards import Card
from bot.domain.chat_log import ChatLog, LoggedMessage
from bot.domain.lore import Lorebook, LoreEntry
from bot.formats.images import read_picture
from bot.formats.read import read_card, read_world
from bot.formats.write import write_card, write_chat, write_world
from tests.formats import builders as build

DECORATED = "@@depth 2\n@@@role user\nIt turns."
CARD = Card(
    name="Mirelle",
    description="Keeps the lighthouse.",
    speaking_style="Curt.",
    boundaries="No gore.",
    lore=Lorebook(entries=(LoreEntry(content=DECORATED),)),
)


def test_a_png_holds_v3_and_a_v2_without_decorators():
    texts = build.opened(write_card(CARD, None, "png", 1700.5)).text
    v2, v3 = (json.loads(base64.b64decode(texts[keyword])) for keyword in ("chara", "ccv3"))
    assert (v2["spec"], v3["spec"], v2["name"]) == ("chara_card_v2", "chara_card_v3", "Mirelle")
    assert v2["data"]["character_book"]["entries"][0]["content"] == "It turns."
    assert v3["data"]["character_book"]["entries"][0]["content"] == DECORATED
    assert v3["data"]["modification_date"] == 1700


def test_other_programs_get_style_and_boundaries_and_may_edit_around_them():
    document = json.loads(write_card(CARD, None, "json", 0))
    assert document["data"]["description"].endswith("Speaking style: Curt.\n\nBoundaries: No gore.")
    document["data"]["description"] += " Limps."
    edited = read_card(build.as_json(document), "a").card
    assert edited == CARD.but(description="Keeps the lighthouse. Limps.")


@pytest.mark.parametrize("format", ["png", "charx"])
def test_the_picture_travels(format):
    picture = read_picture(build.picture(colour="blue"))
    file = read_card(write_card(CARD, picture, format, 0), "a")
    assert (file.picture, file.warnings) == (picture, ())


def test_what_we_do_not_understand_is_kept_at_every_level():
    entry = {"content": "a", "id": 7, "name": "n", "extensions": {"entry/x": [1]}}
    book = {"entries": [entry], "extensions": {"book/x": None}}
    link = {"type": "background", "uri": "https://example.invalid/a.png"}
    kept = {"source": ["s"], "creation_date": 5, "extensions": {"card/x": {"y": 1}}}
    card = read_card(
        build.as_json(build.tavern(3, character_book=book, assets=[link], **kept)), "a"
    )

    archive = zipfile.ZipFile(io.BytesIO(write_card(card.card, None, "charx", 0)))
    data = json.loads(archive.read("card.json"))["data"]
    (written,) = data["character_book"]["entries"]
    assert {name: data[name] for name in kept} == kept
    assert link in data["assets"]
    assert data["character_book"]["extensions"] == {"book/x": None}
    assert (written["id"], written["name"], written["extensions"]["entry/x"]) == (7, "n", [1])


def test_world_info_settings_move_to_where_a_card_keeps_them():
    book = {"entries": {"3": {"uid": 3, "key": ["a"], "displayIndex": 9, "position": 4, "role": 1}}}
    written = json.loads(write_world(read_world(build.as_json(book), "a").world))
    (entry,) = written["data"]["entries"]
    assert (written["spec"], entry["id"], entry["position"]) == ("lorebook_v3", 3, "after_char")
    assert entry["extensions"].items() >= {"display_index": 9, "position": 4, "role": 1}.items()


def test_a_chat_has_a_header_and_swipes():
    log = ChatLog("Mirelle", "Ode", (LoggedMessage("Mirelle", False, ("a", "b"), 1, sent_at=1.5),))
    header, message = map(json.loads, write_chat(log).splitlines())
    assert (header["character_name"], header["user_name"]) == ("Mirelle", "Ode")
    assert (message["mes"], message["swipes"], message["swipe_id"]) == ("b", ["a", "b"], 1)
    assert message["send_date"] == "1970-01-01T00:00:01.500Z"
    assert len(message["swipe_info"]) == 2
