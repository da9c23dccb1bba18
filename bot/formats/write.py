"""Cards, worlds and chats as files that other programs read, and that read back the same."""

import base64
import io
import json
import zipfile
from typing import Any, Literal

from bot.domain.cards import Card, Gallery, World
from bot.domain.chat_log import ChatLog
from bot.formats import chats, images, lorebooks
from bot.formats.cards import assets, tavern
from bot.formats.cards.other_programs import V1_FIELDS

CardFormat = Literal["png", "json", "charx"]

_ICON_PATH = "assets/icon/images/main.png"
_DEFAULT_ICON = {"type": "icon", "uri": "ccdefault:", "name": "main", "ext": "png"}
_NONE: Gallery = {}


def write_card(
    card: Card, picture: bytes | None, format: CardFormat, now: float, gallery: Gallery = _NONE
) -> bytes:
    """The pictures are PNGs, as `read_picture` gives. JSON leaves them out."""
    if format == "json":
        return _json(_v3(card, [_DEFAULT_ICON], now), indent=2)
    return (_charx if format == "charx" else _png)(card, picture, gallery, now)


def write_world(world: World) -> bytes:
    return _json(lorebooks.world_document(world), indent=2)


def write_chat(log: ChatLog) -> bytes:
    return b"".join(_json(record) + b"\n" for record in chats.write_records(log))


def _v3(card: Card, listed: list[assets.Asset], now: float) -> dict[str, Any]:
    data = tavern.write_data(card)
    data |= {"assets": [*listed, *data.get("assets", ())], "modification_date": int(now)}
    return {"spec": "chara_card_v3", "spec_version": "3.0", "data": data}


def _v2(card: Card) -> dict[str, Any]:
    data = tavern.write_data(card, decorators=False)
    v1 = {name: data[name] for name in V1_FIELDS}
    return {**v1, "spec": "chara_card_v2", "spec_version": "2.0", "data": data}


def _png(card: Card, picture: bytes | None, gallery: Gallery, now: float) -> bytes:
    listed, chunks = [_DEFAULT_ICON], {}
    for number, each in enumerate(assets.pack(gallery)):
        listed.append(_listed(each, f"__asset:{number}"))
        chunks[f"chara-ext-asset_:{number}"] = each.png
    texts = {"chara": _json(_v2(card)), "ccv3": _json(_v3(card, listed, now)), **chunks}
    encoded = {keyword: base64.b64encode(text) for keyword, text in texts.items()}
    return images.Png(picture or images.placeholder()).pixels_with(encoded)


def _charx(card: Card, picture: bytes | None, gallery: Gallery, now: float) -> bytes:
    packed = {_ICON_PATH: assets.Packed("icon", "main", picture)} if picture else {}
    for number, each in enumerate(assets.pack(gallery)):
        folder = "emotion" if each.type == "emotion" else "other"
        packed[f"assets/{folder}/images/{number}.png"] = each  # a card's names stay out of paths
    listed = [_listed(each, f"embeded://{path}") for path, each in packed.items()]
    document = _v3(card, listed if picture else [_DEFAULT_ICON, *listed], now)
    members = {"card.json": _json(document, indent=2)} | {p: each.png for p, each in packed.items()}
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, content in members.items():
            member = zipfile.ZipInfo(name)  # a fixed date, so the same card gives the same file
            member.external_attr = 0o644 << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return out.getvalue()


def _listed(packed: assets.Packed, uri: str) -> assets.Asset:
    return {"type": packed.type, "uri": uri, "name": packed.name, "ext": "png"}


def _json(document: Any, indent: int | None = None) -> bytes:
    return json.dumps(document, ensure_ascii=False, indent=indent).encode("utf-8", "replace")
