import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from bot.cli.main import app
from bot.errors import BadFile
from tests.formats import builders as build

BOOK = {"entries": [{"content": "Wet."}, {"content": "Cold."}]}
SETUP = {"cast": [{"name": "Pip"}], "persona": {"name": "Wren"}}
STORY = {
    "format": "greenroom-story",
    "version": 1,
    "timelines": [{"title": "Pip & Wren", "head": 2}],
    "turns": [
        {"id": 1, "kind": "opening", "text": "Squeak.", "setup": SETUP},
        {"id": 2, "parent": 1, "kind": "post", "text": "Hello."},
        {"id": 3, "parent": 1, "kind": "post", "text": "Undone."},
    ],
}


@pytest.fixture
def run(tmp_path):
    def run(data, *options):
        if data is not None:
            (tmp_path / "file").write_bytes(data)
        arguments = ["inspect", str(tmp_path / "file"), *options]
        return CliRunner().invoke(app, arguments, catch_exceptions=False, color=True).stdout

    return run


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (
            build.card_png(build.tavern(character_book=BOOK)),
            {
                "kind": "card",
                "format": "v2-png",
                "warnings": [],
                "name": "Mirelle",
                "description": "Keeps the lighthouse.",
                "greetings": 1,
                "lore_entries": 2,
            },
        ),
        (build.byaf(), {"description": "{character} trusts {user}."}),
        (build.as_json(BOOK), {"kind": "lorebook", "entries": 2}),
        (build.lines({"mes": "a"}, {"mes": "b"}), {"kind": "chat", "messages": 2}),
        (build.as_json(STORY), {"kind": "chat", "character": "Pip", "messages": 2}),
    ],
    ids=["card", "as written", "lorebook", "chat", "story"],
)
def test_json_is_one_object(run, data, expected):
    assert json.loads(run(data, "--json")).items() >= expected.items()


def test_a_zip_lists_each_file(run):
    data = build.zipped({"a.json": build.tavern(), "b.png": build.picture()})
    good, bad = json.loads(run(data, "--json"))["files"]
    assert (good["name"], bad["file"]) == ("Mirelle", "b.png")
    assert "holds no character card" in run(data)


def test_a_cards_text_is_neither_markup_nor_escapes(run):
    data = build.as_json(build.tavern(4, name="[red]A[/nope]", description="\x1b[2J\x9b1m\x07Hi"))
    shown = run(data)
    assert "[red]A[/nope]" in shown
    assert "newer than V3" in shown
    assert not set(shown + run(data, "--json")) & set("\x1b\x9b\x07")


@pytest.mark.parametrize(
    ("data", "cause"),
    [(None, "Cannot open"), (b"", "empty"), (build.zipped({"a.txt": b"x"}), "Nothing in this zip")],
    ids=["missing", "empty", "zip"],
)
def test_an_unreadable_file_raises_its_cause(run, data, cause):
    with pytest.raises(BadFile, match=cause):
        run(data)


def test_light_commands_load_neither_settings_nor_providers():
    probe = "import sys, bot.cli.main, bot.cli.inspect; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", probe], text=True).split()
    assert not {"bot.settings", "bot.providers", "bot.store", "discord"} & set(loaded)
