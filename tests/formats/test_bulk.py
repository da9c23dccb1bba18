"""Zips and folders of many files."""

import pytest

from bot.errors import BadFile
from bot.formats.bulk import count_members, is_bundle, read_bundle, read_folder
from bot.formats.files import CardFile, ChatFile, LorebookFile
from tests.formats import builders as build
from tests.formats.builders import as_json, tavern

FILES = {
    "cast/Tom.yaml": b"name: Tom\ngreeting: Hi",
    "cast/tom.JPG": build.picture("JPEG", colour="blue"),
    "cast/twin.json": as_json(tavern(name="One")),
    "cast/twin.png": build.card_png(tavern(name="Other")),
    "coast.json": as_json({"entries": [{"content": "Wet."}]}),
    "lost.png": build.picture(),
    "one.charx": build.charx(),
    "talk.jsonl": as_json({"mes": "Hi"}),
    "more.zip": build.zipped({"a.json": tavern()}),
    "README.md": b"My cards",
    "__MACOSX/cast/._Tom.yaml": b"\0",
    ".DS_Store": b"\0",
    "cast/Thumbs.db": b"\0",
}


@pytest.fixture(params=["zip", "folder"])
def results(request, tmp_path):
    if request.param == "zip":
        return dict(read_bundle(build.zipped(FILES)))
    for name, data in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data)
    return dict(read_folder(tmp_path))


def test_each_file_has_its_own_result(results):
    assert [(name, type(file)) for name, file in results.items()] == [
        ("cast/Tom.yaml", CardFile),
        ("cast/twin.json", CardFile),
        ("cast/twin.png", CardFile),
        ("coast.json", LorebookFile),
        ("lost.png", BadFile),
        ("more.zip", BadFile),
        ("one.charx", CardFile),
        ("talk.jsonl", ChatFile),
    ]
    assert count_members(build.zipped(FILES)) == len(results)


def test_a_picture_goes_to_the_card_of_its_name_without_hiding_its_own(results):
    assert build.colour_of(results["cast/Tom.yaml"].picture) == "blue"
    assert results["cast/twin.json"].picture
    assert results["cast/twin.png"].card.name == "Other"


def test_only_a_zip_of_many_is_a_bundle():
    assert is_bundle(build.zipped(FILES))
    assert is_bundle(build.zipped({"manifest.json": b"not JSON", "a.json": tavern()}))
    for data in (build.charx(), build.byaf(), build.card_png(), build.zipped(FILES)[:-30], b""):
        assert not is_bundle(data)


def test_paths_in_a_zip_are_only_labels(tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    ((name, file),) = read_bundle(build.zipped({"..\\Tom\n.json": tavern(name="")}))
    assert (name, file.card.name) == ("../Tom .json", "Tom")
    assert list(tmp_path.rglob("*")) == [tmp_path / "here"]


def test_an_empty_zip_and_a_missing_folder_are_reported(tmp_path):
    with pytest.raises(BadFile, match="empty"):
        read_bundle(build.zipped({".DS_Store": b""}))
    ((_, error),) = read_folder(tmp_path / "gone")
    assert "no folder" in str(error)
