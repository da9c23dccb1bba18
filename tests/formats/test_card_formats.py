import base64
import json
import zlib

import pytest
import yaml
from PIL import Image

from bot.domain.cards import DepthPrompt
from bot.domain.chat import Sampling
from bot.formats.read import read_card
from tests.formats import builders as build
from tests.formats.builders import as_json, chunk, encoded, png_with, tavern, text_chunk

V1 = {"name": "Mirelle", "description": "Keeps the lighthouse.", "first_mes": "Come in."}
PYGMALION = {"char_name": "Mirelle", "char_persona": V1["description"], "char_greeting": "Come in."}
TEXTGEN = {"name": "Mirelle", "context": V1["description"], "greeting": "Come in."}
AGNAI = {
    "name": "Mirelle",
    "greeting": "Come in.",
    "persona": {"kind": "text", "attributes": {"text": [V1["description"]]}},
}
BACKYARD = {
    "version": 3,
    "character": {"aiName": "Mirelle", "aiPersona": V1["description"], "firstMessage": "Come in."},
}
DECIMAL = ",".join(map(str, as_json(V1))).encode()
PACKED = zlib.compress(encoded(tavern()))
APNG = build.picture(save_all=True, append_images=[Image.new("RGB", (8, 8), "blue")])


def with_comment(format, comment):
    return build.picture(format, exif=build.exif_comment(comment))


FORMATS = [
    ("v1-json", as_json(V1)),
    ("v2-json", as_json(tavern(2))),
    ("v2-json", as_json({"data": V1})),
    ("v2-json", as_json({"name": "Stale", "first_mes": "Stale."} | tavern(2))),
    ("v3-json", as_json(tavern(3))),
    ("v3-yaml", yaml.safe_dump(tavern(3)).encode()),
    ("v1-yaml", yaml.safe_dump(V1 | {"char_persona": "Stale."}).encode()),
    ("v1-png", build.card_png(V1)),
    ("v2-png", png_with(text_chunk("Chara", as_json(tavern())))),
    ("v2-png", png_with(text_chunk("chara", base64.encodebytes(as_json(tavern())).strip(b"=\n")))),
    ("v2-png", png_with(chunk(b"zTXt", b"chara\0\0" + PACKED))),
    ("v2-png", png_with(chunk(b"iTXt", b"chara\0\1\0en\0card\0" + PACKED))),
    ("v2-png", png_with(chunk(b"iTXt", b"chara\0\0\0\0\0" + encoded(tavern())))),
    ("v2-png", png_with(text_chunk("chara", encoded(tavern())), base=APNG)),
    ("v3-png", png_with(text_chunk("ccv3", encoded(tavern(3))))),
    ("v1-webp-exif", with_comment("WEBP", b"ASCII\0\0\0" + as_json(V1))),
    ("v1-webp-exif", with_comment("WEBP", DECIMAL)),
    ("v1-jpeg-exif", with_comment("JPEG", b"UNICODE\0" + json.dumps(V1).encode("utf-16-be"))),
    ("v3-charx", build.charx()),
    ("v3-charx", build.picture("JPEG") + build.charx()),
    ("pygmalion-json", as_json(PYGMALION)),
    ("pygmalion-yaml", yaml.safe_dump(PYGMALION).encode()),
    ("textgen-json", as_json(TEXTGEN)),
    ("textgen-yaml", yaml.safe_dump(TEXTGEN).encode()),
    ("agnai-json", as_json(AGNAI)),
    ("backyard-legacy-json", as_json(BACKYARD)),
    ("backyard-legacy-png-exif", with_comment("PNG", b"ASCII\0\0\0" + as_json(BACKYARD))),
    ("backyard-legacy-png-exif", with_comment("PNG", b"ASCII\0\0\0" + encoded(BACKYARD))),
]


def read(value, filename="card.dat"):
    return read_card(value if isinstance(value, bytes) else as_json(value), filename)


@pytest.mark.parametrize(("format", "data"), FORMATS, ids=[format for format, _ in FORMATS])
def test_every_format_is_told_by_its_content(format, data):
    file = read(data)
    assert file.format == format
    assert (file.card.name, file.card.description) == ("Mirelle", "Keeps the lighthouse.")
    assert file.card.greetings == ("Come in.",)
    assert bool(file.picture) == (not format.endswith(("json", "yaml")))


def test_every_tavern_field_arrives():
    ours = {"tagline": "Salt.", "model": "m", "sampling": {"temperature": 9, "top_p": "0.5"}}
    note = {"prompt": "Whisper.", "depth": "2", "role": "user"}
    texts = {"personality": "p", "scenario": "s", "system_prompt": "y", "nickname": "Miri"}
    card = read(
        tavern(
            3,
            **texts,
            mes_example="e",
            post_history_instructions="h",
            alternate_greetings=["Again?", " ", None],
            extensions={"depth_prompt": note, "greenroom": ours},
        )
    ).card
    assert card.model_dump(include=set(texts)) == texts
    assert (card.examples, card.post_history, card.tagline, card.model) == ("e", "h", "Salt.", "m")
    assert card.greetings == ("Come in.", "Again?")
    assert card.depth_prompt == DepthPrompt(text="Whisper.", depth=2, role="user")
    assert card.sampling == Sampling(temperature=2, top_p=0.5)
    assert card.unread == {}


def test_ccv3_wins_and_then_the_first_chara():
    first, second = (text_chunk("chara", encoded(tavern(name=name))) for name in "AB")
    v3 = text_chunk("ccv3", encoded(tavern(3, name="C")))
    assert read(png_with(first, second)).card.name == "A"
    assert read(png_with(first, second, v3)).card.name == "C"


def test_url_safe_base64_is_read():
    payload = base64.urlsafe_b64encode(as_json(tavern(name="??????>>>>>>")))
    assert b"_" in payload
    assert read(png_with(text_chunk("chara", payload))).card.name == "??????>>>>>>"


@pytest.mark.parametrize("scheme", ["embeded://", "embedded://", "__asset:"])
def test_a_charx_gives_its_main_icon(scheme):
    file = read(build.charx(scheme + "art/face.png"))
    assert build.colour_of(file.picture) == "blue"
    assert file.warnings == ("Extra assets, such as backgrounds and sounds, are left out (1).",)


def test_the_picture_may_be_the_carrier_a_data_uri_or_a_risu_chunk():
    green = base64.b64encode(build.picture(colour="green"))
    inline = tavern(3, assets=[{"type": "icon", "uri": "data:image/png;base64," + green.decode()}])
    risu = encoded(tavern(3, assets=[{"type": "icon", "uri": "__asset:0"}]))
    chunks = text_chunk("ccv3", risu), text_chunk("chara-ext-asset_:0", green)

    assert build.colour_of(read(build.picture("JPEG") + build.charx("ccdefault:")).picture) == "red"
    assert build.colour_of(read(inline).picture) == "green"
    assert build.colour_of(read(png_with(*chunks)).picture) == "green"


def test_agnai_fields_have_their_own_meanings():
    card = read(
        AGNAI
        | {
            "description": "My first card.",
            "persona": {"kind": "wpp", "attributes": {"mind": ["dry", "kind"], "age": ["40"]}},
            "sampleChat": "{{char}}: Hm.",
            "alternateGreetings": ["Again?"],
            "insert": {"depth": 1, "prompt": "Whisper."},
            "characterBook": {"kind": "memory", "entries": [{"keywords": ["a"], "entry": "b"}]},
        }
    ).card
    assert (card.description, card.creator_notes) == ("mind: dry, kind\nage: 40", "My first card.")
    assert (card.examples, card.greetings) == ("{{char}}: Hm.", ("Come in.", "Again?"))
    assert card.depth_prompt == DepthPrompt(text="Whisper.", depth=1)
    assert card.lore.entries[0].content == "b"


def test_a_byaf_gets_tavern_placeholders_and_a_greeting_from_each_scenario():
    file = read(build.byaf())
    card = file.card
    assert (file.format, card.description) == ("byaf", "{{char}} trusts {{user}}.")
    assert card.greetings == ("Come in, {{user}}.", "Fine weather.")
    assert card.examples == "{{user}}: Cold?\n{{char}}: Always."
    assert (card.scenario, card.system_prompt, card.creator) == ("A storm.", "Be brief.", "Ode")
    assert card.lore.entries[0].keys == ("lamp", "lens")
    assert build.colour_of(file.picture) == "blue"
    assert "The chat history in the file is left out." in file.warnings


@pytest.mark.parametrize(
    ("file", "words"),
    [
        (tavern(extensions={"regex_scripts": [{"findRegex": "a"}]}), "never run"),
        (tavern(extensions={"risuai": {"triggerscript": [{}]}}), "never run"),
        (tavern(extensions={"world": "Coast"}), "does not hold: Coast"),
        (tavern(3, assets=[{"type": "icon", "uri": "https://example.invalid/a"}]), "never fetched"),
        (tavern(3, group_only_greetings=["All of you?"]), "group chats"),
        (tavern(4), "newer than V3"),
        (build.charx(**{"module.risum": b"x"}), "RisuAI module"),
        (build.charx("embeded://missing.png"), "does not hold the picture"),
        (build.charx(**{"art/face.png": build.picture()[:50]}), "damaged"),
        (png_with(text_chunk("ccv3", b"%%"), text_chunk("chara", encoded(V1))), "V2 copy"),
        (png_with(text_chunk("chara", encoded(V1))[:-4] + bytes(4)), "checksum"),
        (build.card_png()[:-6], "cut off"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_ignored_is_said(file, words):
    assert any(words in warning for warning in read(file).warnings)


def test_a_clean_card_has_no_warnings():
    assert read(build.card_png()).warnings == ()
