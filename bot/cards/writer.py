"""Cards, worlds and chats as files that other programs read, and that read back the same."""

import base64
import io
import json
import zipfile
from typing import Any, Literal

from bot.cards import chats, lorebooks, pictures, png, tavern
from bot.cards.dialects import V1_FIELDS
from bot.domain.card import Card, World
from bot.domain.chat_log import ChatLog

CardFormat = Literal["png", "json", "charx"]

_ICON_PATH = "assets/icon/images/main.png"


def write_card(card: Card, picture: bytes | None, format: CardFormat, now: float) -> bytes:
    """`picture` is a PNG, as `read_picture` gives. JSON leaves it out."""
    if format == "json":
        return _json(_v3(card, "ccdefault:", now), indent=2)
    if format == "charx":
        return _charx(card, picture, now)
    documents = {"chara": _v2(card), "ccv3": _v3(card, "ccdefault:", now)}
    texts = {keyword: base64.b64encode(_json(each)) for keyword, each in documents.items()}
    return png.Png(picture or pictures.placeholder()).pixels_with(texts)


def write_world(world: World) -> bytes:
    return _json(lorebooks.world_document(world), indent=2)


def write_chat(log: ChatLog) -> bytes:
    return b"".join(_json(record) + b"\n" for record in chats.write_records(log))


def _v3(card: Card, icon_uri: str, now: float) -> dict[str, Any]:
    data = tavern.write_data(card)
    icon = {"type": "icon", "uri": icon_uri, "name": "main", "ext": "png"}
    data |= {"assets": [icon, *data.get("assets", ())], "modification_date": int(now)}
    return {"spec": "chara_card_v3", "spec_version": "3.0", "data": data}


def _v2(card: Card) -> dict[str, Any]:
    data = tavern.write_data(card, decorators=False)
    v1 = {name: data[name] for name in V1_FIELDS}
    return {**v1, "spec": "chara_card_v2", "spec_version": "2.0", "data": data}


def _charx(card: Card, picture: bytes | None, now: float) -> bytes:
    document = _v3(card, f"embeded://{_ICON_PATH}" if picture else "ccdefault:", now)
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, content in (("card.json", _json(document, indent=2)), (_ICON_PATH, picture)):
            if content:
                member = zipfile.ZipInfo(name)  # a fixed date, so the same card gives the same file
                member.external_attr = 0o644 << 16
                archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return out.getvalue()


def _json(document: Any, indent: int | None = None) -> bytes:
    return json.dumps(document, ensure_ascii=False, indent=indent).encode("utf-8", "replace")
