"""Files as people really save them read like clean ones; broken ones are refused by cause."""

import json
import zipfile

import pytest

from bot.errors import BadFile
from bot.formats.read import read_card, read_chat, read_file, read_world
from tests.formats import builders as build
from tests.formats.builders import as_json, png_with, tavern, text_chunk

CARD = tavern(description="Her café’s closed — “come back tomorrow”, she says. Très bien.")
ENCODINGS = ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_encodings_and_crlf_change_nothing(encoding):
    text = json.dumps(CARD, ensure_ascii=False, indent=2).replace("\n", "\r\n")
    file = read_card(text.encode(encoding), "a.png")
    assert file.card == read_card(as_json(CARD), "a.json").card
    assert bool(file.warnings) == (encoding == "cp1252")


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "Zoë"),
        ("cp1252", "El niño está en el faro."),
        ("cp1251", "Она живёт на маяке и каждую ночь зажигает огонь для кораблей."),
        ("cp932", "彼女は灯台に住んでいて、毎晩船のために明かりをともします。"),
        ("gbk", "她住在灯塔里，每天晚上都为过往的船只点亮灯火。"),
    ],
)
def test_windows_code_pages_are_guessed(encoding, text):
    data = json.dumps(tavern(description=text), ensure_ascii=False).encode(encoding)
    assert read_card(data, "a").card.description == text


def test_a_code_pages_letter_at_the_very_end_is_not_taken_for_a_cut():
    file = read_card("name: Mia\ngreeting: Welcome to the café".encode("cp1252"), "a")
    assert file.card.greetings[0] == "Welcome to the café" and "not UTF-8" in file.warnings[0]


@pytest.mark.parametrize("name", ["→", "✧･ﾟ: *✧･ﾟ:* Mia *:･ﾟ✧"])
def test_valid_utf8_is_never_taken_for_a_code_page(name):
    file = read_card(f"name: '{name}'\ngreeting: Hi\n".encode(), "a")
    assert (file.card.name, file.warnings) == (name, ())


@pytest.mark.parametrize("wrapping", [b"```json\r\n%s\r\n```\r\n", b"// mine\n%s", b"\n %s\0\0"])
def test_pasted_json_is_unwrapped(wrapping):
    assert read_card(wrapping % as_json(CARD), "a") == read_card(as_json(CARD), "a")


def test_yaml_without_a_name_takes_the_files():
    assert read_card(b"greeting: Hi\ncontext: A sailor.", "Tom.yaml").card.name == "Tom"


def test_wrong_types_are_read_as_meant():
    data = tavern(
        name=47,
        description=["One.", "Two."],
        personality=None,
        alternate_greetings="Well, again?",
        tags="sea, night",
        character_book=None,
        extensions="",
    )
    card = read_card(as_json(data), "a").card
    assert (card.name, card.description, card.personality) == ("47", "One.\nTwo.", "")
    assert (card.greetings, card.tags) == (("Come in.", "Well, again?"), ("sea", "night"))
    assert (card.lore, card.unread) == (None, {})


@pytest.mark.parametrize(
    ("name", "expected"),
    [(" ", "Old Tom"), (None, "Old Tom"), ("A\r\nB\x1b\u202e", "A B"), ("x" * 99, "x" * 80)],
)
def test_a_name_is_one_short_line(name, expected):
    assert read_card(as_json(tavern(name=name)), "C:\\cards\\Old Tom.json").card.name == expected


def test_nuls_surrogates_and_nan_do_not_get_through():
    data = rb'{"first_mes": "a\u0000b\ud83d", "extensions": {"k\u0000": [NaN, 1e999]}}'
    card = read_card(data, "a").card
    assert card.greetings == ("ab\ufffd",)
    assert card.unread == {"extensions": {"k": [None, None]}}


@pytest.mark.parametrize("word", ["No", "007", "12:30", "2024-13-45", "1.10"])
def test_yaml_keeps_text_that_looks_like_another_type(word):
    assert read_card(f"name: {word}\ngreeting: Hi".encode(), "a").card.name == word


def test_yaml_aliases_work():
    card = read_card(b"name: &n Tom\nfirst_mes: *n\n<<: {scenario: Rain}", "a").card
    assert (card.greetings, card.scenario) == (("Tom",), "Rain")


def encrypted_zip():
    data = bytearray(build.zipped({"card.json": tavern(3)}))
    data[data.index(b"PK\x01\x02") + 8] |= 1
    return bytes(data)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"Dear diary", "not a character card"),
        (bytes(range(256)) * 4, "not a"),
        (b"<!DOCTYPE html><html>", "web page"),
        (b'{"name": "app", "description": "A package", "version": "1"}', "none of their fields"),
        (b"[1, 2]", "none of their fields"),
        (b'{\n"name": "A"\n"first_mes": ""}', "damaged at line 3"),
        (as_json(CARD)[:-20], "cut off"),
        (as_json(CARD).split(b"\xa9")[0], "cut off"),
        (b"name: A\ngreeting: [", "YAML is damaged"),
        (b"name: A\ngreeting: *waves", "Put quotes"),
        (b"name: !!python/name:print A", "type tag"),
        (build.picture(), "holds no character card"),
        (build.picture("JPEG"), "holds no character card"),
        (build.picture("WEBP"), "holds no character card"),
        (build.card_png()[:-40], "cut off"),
        (png_with(text_chunk("chara", b"rcc||abc")), "encrypted"),
        (png_with(text_chunk("chara", b"%%%")), "base64"),
        (build.charx()[:-30], "cut off"),
        (build.picture("JPEG") + build.charx()[:-30], "cut off"),
        (encrypted_zip(), "password"),
        (build.zipped({"card.json": tavern()}, zipfile.ZIP_BZIP2), "compression"),
        (build.zipped({"card.json": [1]}), "not a character card"),
        (build.zipped({"manifest.json": {"characters": ["c.json"]}}), "has no c.json"),
        (build.zipped({"a.json": tavern()}), "not one card"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_the_cause(data, cause):
    with pytest.raises(BadFile, match=cause):
        read_file(data, "card.png")


@pytest.mark.parametrize(
    ("read", "content", "advice"),
    [
        (read_world, tavern(), "is a character card.*/character install"),
        (read_chat, {"entries": {}}, "is a lorebook.*/world install"),
        (read_card, {"mes": "Hello."}, "is a chat log.*/story import"),
    ],
)
def test_the_wrong_kind_of_file_is_sent_to_its_command(read, content, advice):
    with pytest.raises(BadFile, match=advice):
        read(as_json(content), "a.json")
