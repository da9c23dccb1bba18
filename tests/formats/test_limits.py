import struct
import zlib

import pytest

from bot.errors import BadFile
from bot.formats import files
from bot.formats.bulk import read_bundle
from bot.formats.read import load, read_card, read_file, read_world
from tests.formats import builders as build
from tests.formats.builders import as_json, chunk, png_with, tavern


def claiming_size(data, size):
    """A zip whose members all say that they inflate to `size`."""
    first, *records = data.split(b"PK\x01\x02")
    patched = [record[:20] + struct.pack("<I", size) + record[24:] for record in records]
    return b"PK\x01\x02".join([first, *patched])


def claiming_side(side):
    data = build.card_png()
    return data[:8] + chunk(b"IHDR", struct.pack(">II", side, side) + data[24:29]) + data[33:]


def alias_bomb(seed):
    rows = [f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]" for n in range(20)]
    return "\n".join(["name: A", f"a0: &a0 {seed}", *rows]).encode()


def inflating_png():
    packed = zlib.compress(bytes(files.MAX_TEXT_BYTES + 1), 1)
    return png_with(chunk(b"zTXt", b"chara\0\0" + packed))


PAST_A_LIMIT = {
    "text in this file is too large": lambda: b" " * (files.MAX_TEXT_BYTES + 1),
    "too many values": lambda: b'{"a":[' + b"[]," * files.MAX_VALUES + b"0]}",
    "nested too deeply": lambda: b"[" * 100_000,
    "64 levels": lambda: b'{"a":' * 65 + b"1" + b"}" * 65,
    "file is nested": lambda: b"name: " + b"[" * 65 + b"]" * 65,
    "nest(ed|ing)": lambda: b"name: " + b"[" * 100_000,
    "4,000,000": lambda: build.lines({"mes": "", "extra": [0] * 2_000}, {"mes": ""}, {}) * 2_000,
    "counting aliases": lambda: alias_bomb("x"),
    "With its aliases": lambda: alias_bomb("x" * 10_000),
    "too long to read": lambda: b'{"name":' + b"9" * 10_000 + b"}",
    "characters in one field": lambda: as_json(tavern(description="x" * 1_000_001)),
    "items in one list": lambda: as_json(tavern(alternate_greetings=["x"] * 2_001)),
    "lore entries": lambda: as_json({"entries": [{"content": ""}] * 20_001}),
    "too many lines": lambda: b'{"mes":""}\n' * (3 * files.MAX_MESSAGES + 1),
    "pixels": lambda: claiming_side(7_100),
    "Scale it down": lambda: claiming_side(100_000),
    "PNG chunks": lambda: png_with(chunk(b"abCd", b"") * files.MAX_PNG_CHUNKS),
    "Once inflated, the data": inflating_png,
    "Once inflated, card.json": lambda: claiming_size(build.charx(), 2**30),
    "damaged at card.json": lambda: claiming_size(build.charx(), 10),
    "zipped files": lambda: b"PK\x03\x04" + b"PK\x01\x02" * 50_001,
}


@pytest.mark.parametrize("cause", PAST_A_LIMIT)
def test_past_a_limit_the_refusal_says_which(cause):
    with pytest.raises(BadFile, match=cause):
        read_file(PAST_A_LIMIT[cause](), "a")


def test_a_bundle_past_a_limit_is_refused_before_any_of_it_is_read():
    with pytest.raises(BadFile, match="5,000"):
        read_bundle(build.zipped({f"{n}.json": b"" for n in range(5_001)}))
    with pytest.raises(BadFile, match="2,048 MB"):
        read_bundle(claiming_size(build.zipped({"a": b"", "b": b"", "c": b""}), 2**30))


def test_a_file_too_large_is_not_loaded(tmp_path):
    with (tmp_path / "a").open("wb") as file:
        file.truncate(files.MAX_FILE_BYTES + 1)
    with pytest.raises(BadFile, match="500 MB"):
        load(tmp_path / "a")


def test_commas_in_prose_are_not_counted_as_values():
    book = {"entries": [{"content": "," * 900_000}] * 2}
    assert len(read_world(as_json(book), "a").world.lore.entries) == 2


def test_a_compressed_card_longer_than_pillow_allows_keeps_its_picture():
    packed = zlib.compress(build.encoded(tavern(description="x" * 900_000)))
    assert read_card(png_with(chunk(b"zTXt", b"chara\0\0" + packed)), "a").picture
