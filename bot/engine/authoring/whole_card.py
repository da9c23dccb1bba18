"""All that one version of a character holds, laid out for an admin who must judge it."""

import asyncio
import io
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from PIL import Image

from bot.domain.cards import Card
from bot.domain.catalogue import part_name
from bot.domain.unofficial import links_in
from bot.store import catalogue
from bot.store.db.interface import Database

THUMBNAIL = 256
ACROSS = 6


@dataclass(frozen=True)
class WholeCard:
    card: Card
    text: str  # every field, the lorebook's too
    links: list[str]
    portrait: bytes | None
    pictures: bytes | None  # the others, on one JPEG


async def whole_card(db: Database, version_id: int) -> WholeCard:
    async with db.read() as tx:
        _, definition, picture = await catalogue.stored_version(tx, version_id)
        portrait = await catalogue.picture(tx, picture)
        gallery = await catalogue.gallery(tx, version_id)

    def lay_out() -> WholeCard:
        card = Card.model_validate_json(definition)
        text = "\n\n".join(_sections(card.model_dump(mode="json", exclude_defaults=True)))
        sheet = _contact_sheet([*gallery.values()]) if gallery else None
        return WholeCard(card, text, links_in(text), portrait, sheet)

    return await asyncio.to_thread(lay_out)


def _sections(value: object, *path: str) -> Iterator[str]:
    """Only words: the numbers and switches of a lorebook would bury them."""
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _sections(each, *path, part_name(key))
    elif isinstance(value, list) and path[-1].endswith(("tags", "keys")):
        yield from _sections(", ".join(map(str, value)), *path)
    elif isinstance(value, list):
        for number, each in enumerate(value, 1):
            yield from _sections(each, *path, str(number))
    elif isinstance(value, str) and value.strip():
        yield f"## {' › '.join(path)}\n{value}"


def _contact_sheet(pngs: Sequence[bytes]) -> bytes:
    across, down = min(len(pngs), ACROSS), math.ceil(len(pngs) / ACROSS)
    sheet, out = Image.new("RGB", (across * THUMBNAIL, down * THUMBNAIL), "grey"), io.BytesIO()
    for at, png in enumerate(pngs):
        picture = Image.open(io.BytesIO(png)).convert("RGBA")
        picture.thumbnail((THUMBNAIL, THUMBNAIL))
        sheet.paste(picture, (at % ACROSS * THUMBNAIL, at // ACROSS * THUMBNAIL), picture)
    sheet.save(out, "JPEG")
    return out.getvalue()
