import base64
import io
import json

import pytest

from bot.cli.inspect import inspect
from bot.domain.cards import Card
from bot.formats import files
from bot.formats.images import as_avatar, read_picture
from bot.formats.read import read_card
from bot.formats.write import write_card
from tests.formats import builders as build

RED, GREEN, BLUE = (build.picture(colour=colour) for colour in ("red", "green", "blue"))


def colours(file):
    return {role: build.colour_of(png) for role, png in file.gallery.items()}


@pytest.mark.parametrize("format", ["png", "charx"])
@pytest.mark.parametrize("portrait", [None, RED])
def test_the_anchor_and_the_expressions_come_back_from_an_export(format, portrait):
    card = Card(name="Pell", appearance="Tall.", art_style="Ink.")
    roles = {"reference": BLUE, "emotion:joy": GREEN, "emotion:../怒り": RED}
    gallery = {role: read_picture(png) for role, png in roles.items()}
    file = read_card(write_card(card, portrait, format, 0, gallery), "a")
    assert (file.card, file.gallery, file.warnings) == (card, gallery, ())


def test_expressions_may_be_data_uris_chunks_or_risu_pairs():
    green, blue = (base64.b64encode(png).decode() for png in (GREEN, BLUE))
    chunk = build.text_chunk("chara-ext-asset_:7", blue.encode())
    assets = [
        {"type": "emotion", "name": "Joy", "uri": f"data:image/png;base64,{green}"},
        {"type": "emotion", "name": "joy", "uri": "__asset:7"},
    ]
    risu = {"risuai": {"emotions": [["Joy", green], ["joy", "__asset:7"]], "bias": []}}
    for card in (build.tavern(3, assets=assets), build.tavern(extensions=risu)):
        file = read_card(build.png_with(chunk, base=build.card_png(card)), "a")
        assert colours(file) == {"emotion:joy": "green", "emotion:joy 2": "blue"}
        assert not file.warnings and green not in file.card.to_json()


@pytest.mark.parametrize("bad", [b"", b"words", RED[:40], build.picture(size=(200, 200))])
def test_a_damaged_or_oversized_expression_costs_only_itself(bad, monkeypatch):
    monkeypatch.setattr("bot.formats.images.MAX_PIXELS", 100)
    file = read_card(build.expressive({"sad": bad, "joy": GREEN}), "a")
    assert colours(file) == {"emotion:joy": "green"} and file.picture
    (warning,) = file.warnings
    assert 'left out (1), such as "sad"' in warning


@pytest.mark.parametrize("pairs", [[None, [], ["a"], [1, 2], ["a", "?"], ["a", {}]], [0] * 3000])
def test_nonsense_in_place_of_risu_emotions_still_installs(pairs):
    card = build.tavern(extensions={"risuai": {"emotions": pairs}})
    file = read_card(build.as_json(card), "a")
    assert not file.gallery and "cannot be read" in file.warnings[0]


def test_past_the_limit_each_mood_keeps_its_picture():
    pictures = {f"smile_{number}": GREEN for number in range(60)} | {"angry": RED}
    file = read_card(build.expressive(pictures), "a")
    assert len(file.gallery) == 40 and "emotion:angry" in file.gallery
    assert file.warnings == ("Some expressions are left out (21): they are past the limit of 40.",)


def test_reading_expressions_stops_when_its_time_is_spent(monkeypatch):
    monkeypatch.setattr(files, "EXPRESSION_SECONDS", -1)
    file = read_card(build.expressive({"joy": GREEN}), "a")
    assert file.picture and not file.gallery and "too long" in file.warnings[0]


def test_the_avatar_of_a_standing_figure_is_its_top():
    figure = build.opened(build.picture(size=(200, 600), colour="blue"))
    figure.paste("green", (0, 0, 200, 200))
    figure.save(out := io.BytesIO(), "PNG")
    avatar = build.opened(as_avatar(out.getvalue()))
    assert avatar.getcolors() == [(128 * 128, (0, 128, 0))]


def test_inspect_counts_them(tmp_path, capsys):
    (path := tmp_path / "a.charx").write_bytes(build.expressive({"joy": GREEN, "sad": BLUE}))
    inspect(path, json=True)
    assert json.loads(capsys.readouterr().out)["expressions"] == 2
