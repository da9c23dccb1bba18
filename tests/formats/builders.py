"""Files built by the formats' own rules, without the code under test."""

import base64
import io
import json
import struct
import zipfile
import zlib

from PIL import Image


def as_json(value):
    return json.dumps(value, ensure_ascii=False).encode()


def encoded(value):
    return base64.b64encode(as_json(value))


def tavern(version=2, **data):
    fields = {"name": "Mirelle", "description": "Keeps the lighthouse.", "first_mes": "Come in."}
    return {"spec": f"chara_card_v{version}", "spec_version": f"{version}.0", "data": fields | data}


def picture(format="PNG", size=(8, 8), colour="red", mode="RGB", **options):
    out = io.BytesIO()
    Image.new(mode, size, colour).save(out, format, **options)
    return out.getvalue()


def opened(data):
    return Image.open(io.BytesIO(data))


def colour_of(data):
    """Which of red, green and blue a picture is, whatever compression did to it."""
    pixel = opened(data).convert("RGB").getpixel((0, 0))
    return ("red", "green", "blue")[pixel.index(max(pixel))]


def chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def text_chunk(keyword, text):
    return chunk(b"tEXt", keyword.encode() + b"\0" + text)


def png_with(*chunks, base=None):
    base = base or picture()
    return base[:-12] + b"".join(chunks) + base[-12:]


def card_png(card=None):
    return png_with(text_chunk("chara", encoded(card or tavern())))


def exif_comment(comment):
    exif = Image.Exif()
    exif.get_ifd(0x8769)[0x9286] = comment
    return exif.tobytes()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, content in members.items():
            data = content if isinstance(content, bytes) else as_json(content)
            archive.writestr(zipfile.ZipInfo(name), data, method)
    return out.getvalue()


def charx(uri="embeded://art/face.png", **members):
    assets = [
        {"type": "icon", "name": "spare", "uri": "embeded://art/spare.png", "ext": "png"},
        {"type": "icon", "name": "main", "uri": uri, "ext": "png"},
    ]
    art = {"art/face.png": picture(colour="blue"), "art/spare.png": picture(colour="green")}
    return zipped({"card.json": tavern(3, assets=assets), **art, **members})


def byaf():
    return zipped(
        {
            "manifest.json": {
                "characters": ["characters/m/character.json"],
                "scenarios": ["scenarios/storm.json", "scenarios/calm.json"],
                "author": {"name": "Ode"},
            },
            "characters/m/character.json": {
                "name": "Mirelle",
                "persona": "{character} trusts {user}.",
                "loreItems": [{"key": "lamp, lens", "value": "{character} lights it."}],
                "images": [{"path": "images/face.jpg", "label": ""}],
            },
            "characters/m/images/face.jpg": picture("JPEG", colour="blue"),
            "scenarios/storm.json": {
                "narrative": "A storm.",
                "formattingInstructions": "Be brief.",
                "firstMessages": [{"text": "Come in, {user}."}],
                "exampleMessages": [{"text": "#{user}: Cold?"}, {"text": "Always."}],
                "messages": [{"type": "human", "text": "Hello."}],
            },
            "scenarios/calm.json": {"firstMessages": [{"text": "Fine weather."}]},
        }
    )


def lines(*records):
    return b"\n".join(map(as_json, records))


def expressive(pictures, **data):
    """A CHARX with these emotion pictures by name, and a grey portrait."""
    members = {f"{number}.png": each for number, each in enumerate(pictures.values())}
    assets = [
        {"type": "emotion", "name": name, "uri": f"embeded://{path}", "ext": "png"}
        for name, path in zip(pictures, members, strict=True)
    ]
    assets.append({"type": "icon", "name": "main", "uri": "embeded://main.png", "ext": "png"})
    card = tavern(3, assets=assets, **data)
    return zipped({"card.json": card, "main.png": picture(colour="grey"), **members})
