"""The pictures that a card names besides its portrait: expressions, and those of its scenes."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from bot.domain import held_pictures, moods
from bot.domain.cards import EXPRESSION, REFERENCE, Card, Gallery
from bot.domain.held_pictures import SHOWN
from bot.domain.markup import pictures_in
from bot.errors import BadFile
from bot.formats import files
from bot.formats.documents import Fields, decode_base64, one_line
from bot.formats.files import CardFile
from bot.formats.images import read_picture

# Gives the bytes at a path inside the file that carried the card, or None.
FindAsset = Callable[[str], bytes | None]
Asset = dict[str, Any]

INSIDE = ("embeded://", "embedded://", "__asset:")
REFERENCE_TYPE = "x_greenroom_reference"  # V3 reserves `x_` for a program's own types
SHOWN_TYPE = "x_greenroom_shown"
MOST_SHOWN, SHOWN_SIDE = 16, 1024
_PICTURE_MACRO = re.compile(r"\{\{(?:img|image|asset|emotion|raw|path)::([^{}]+)\}\}", re.I)
_EXPRESSION_TYPES = ("emotion", "expression")
_NAMES_SEARCHED = 500


@dataclass(frozen=True)
class Packed:
    """A picture of the gallery, ready to be written."""

    type: str
    name: str
    png: bytes


def uri_of(asset: Asset) -> str:
    uri = asset.get("uri")
    return uri if isinstance(uri, str) else ""


def embedded(uri: str, find_asset: FindAsset) -> bytes | None:
    if uri.startswith("data:"):
        return decode_base64(uri.partition(",")[2].encode())
    scheme = next(filter(uri.startswith, INSIDE), None)
    return find_asset(uri.removeprefix(scheme)) if scheme else None


def take_risu_emotions(own: Fields) -> list[Asset]:
    """RisuAI's V2 cards list them as pairs of a name and either base64 or a chunk."""
    extensions = Fields(own.rest.get("extensions"))
    risu = extensions.child("risuai")
    pairs = risu.take("emotions")
    if not isinstance(pairs, list):
        return []
    own.rest["extensions"] = extensions.rest | {"risuai": risu.rest}
    return _risu_pairs(pairs, "emotion")


def _risu_pairs(pairs: list[Any], type: str) -> list[Asset]:
    found = []
    for pair in pairs:
        name, source = pair[:2] if isinstance(pair, list) and len(pair) > 1 else ("", "")
        is_uri = not isinstance(source, str) or ":" in source
        found.append({"type": type, "name": name, "uri": source if is_uri else f"data:,{source}"})
    return found


def with_gallery(file: CardFile, assets: Sequence[Asset], find_asset: FindAsset) -> CardFile:
    """A picture that is damaged or past a limit costs the card only that picture."""
    references = [asset for asset in assets if _type(asset) == REFERENCE_TYPE][:1]
    expressions = [asset for asset in assets if _type(asset) in _EXPRESSION_TYPES]
    gallery, warnings = _read_expressions(expressions, find_asset)
    for asset in references:
        try:
            gallery[REFERENCE] = _read(asset, find_asset, files.PICTURE_SIDE)
        except BadFile as error:
            warnings.append(f"The card's reference picture is left out. {error}")
    shown = _in_scenes(file.card, assets)
    for name, asset in list(shown.items())[:MOST_SHOWN]:
        try:
            gallery[SHOWN + name] = _read(asset, find_asset, SHOWN_SIDE)
        except BadFile as error:
            warnings.append(f"A picture in a greeting is left out. {error}")
    if len(shown) > MOST_SHOWN:
        warnings.append(f"Only the first {MOST_SHOWN} of the pictures in its greetings are kept.")
    used = {id(asset) for asset in (*references, *expressions, *shown.values())}
    if extras := sum(id(asset) not in used for asset in assets):
        warnings.append(f"Extra assets, such as backgrounds and sounds, are left out ({extras}).")
    return replace(file, gallery=gallery).warned(*warnings)


def pack(gallery: Gallery) -> Iterator[Packed]:
    for role, png in sorted(gallery.items()):
        if role == REFERENCE:
            yield Packed(REFERENCE_TYPE, "main", png)
        elif role.startswith(EXPRESSION):
            yield Packed("emotion", role.removeprefix(EXPRESSION), png)
        elif role.startswith(SHOWN):
            yield Packed(SHOWN_TYPE, role.removeprefix(SHOWN), png)


def _in_scenes(card: Card, assets: Sequence[Asset]) -> dict[str, Asset]:
    """The pictures that its greetings show and that it holds, by what the greetings call them."""
    written = "\n".join(card.greetings)
    held: dict[str, Asset] = {
        held_pictures.short_name(uri): {"uri": uri}
        for uri in held_pictures.DATA_URI.findall(written)
    }
    for asset in (*_risu_assets(card), *assets):
        name, ending = str(asset.get("name")).lower(), str(asset.get("ext")).lower()
        held |= dict.fromkeys((name, f"{name}.{ending}", uri_of(asset).lower()), asset)
    found = {}
    for greeting in map(held_pictures.with_short_names, card.greetings):
        for source in (*pictures_in(greeting), *_PICTURE_MACRO.findall(greeting)):
            if (name := source.strip().lower()) in held or source.startswith(INSIDE):
                found[name] = held.get(name, {"uri": source})
    return found


def _risu_assets(card: Card) -> list[Asset]:
    match card.unread:
        case {"extensions": {"risuai": {"additionalAssets": list(pairs)}}}:
            return _risu_pairs(pairs, "other")
    return []


def _read_expressions(
    assets: Sequence[Asset], find_asset: FindAsset
) -> tuple[dict[str, bytes], list[str]]:
    gallery: dict[str, bytes] = {}
    unread: list[tuple[str, BadFile]] = []
    # This thread's own time, so that a busy machine reads as many as an idle one.
    deadline = time.thread_time() + files.EXPRESSION_SECONDS
    for asset in _within_limit(assets):
        if time.thread_time() > deadline:
            break
        try:
            png = _read(asset, find_asset, files.EXPRESSION_SIDE)
            gallery[_free_role(_name(asset), gallery)] = png
        except BadFile as error:
            unread.append((_name(asset), BadFile(str(error))))  # without the picture's bytes
    warnings = []
    if unread:
        warnings.append(
            f"Expressions that cannot be read are left out ({len(unread)}), "
            f'such as "{unread[0][0]}". {unread[0][1]}'
        )
    if skipped := len(assets) - len(gallery) - len(unread):
        cause = (
            "take too long to read. Scale them down"
            if len(gallery) + len(unread) < files.MAX_EXPRESSIONS
            else f"are past the limit of {files.MAX_EXPRESSIONS}"
        )
        warnings.append(f"Some expressions are left out ({skipped}): they {cause}.")
    return gallery, warnings


def _within_limit(assets: Sequence[Asset]) -> Sequence[Asset]:
    """Forty smiles at the head of the list must not cost a card its other moods."""
    if len(assets) <= files.MAX_EXPRESSIONS:
        return assets
    named = {_name(asset): asset for asset in assets[:_NAMES_SEARCHED]}
    worn = {id(named[name]) for name in moods.choose({name: name for name in named}).values()}
    return sorted(assets, key=lambda asset: id(asset) not in worn)[: files.MAX_EXPRESSIONS]


def _read(asset: Asset, find_asset: FindAsset, side: int) -> bytes:
    if not (data := embedded(uri_of(asset), find_asset)):
        raise BadFile("The file does not hold that picture.")
    return read_picture(data, side)


def _type(asset: Asset) -> str:
    type = asset.get("type")
    return type.strip().lower() if isinstance(type, str) else ""


def _name(asset: Asset) -> str:
    name = asset.get("name")
    return (one_line(name.lower()) if isinstance(name, str) else "") or "unnamed"


def _free_role(name: str, gallery: Gallery) -> str:
    roles = (EXPRESSION + (name if n == 1 else f"{name} {n}") for n in count(1))
    return next(role for role in roles if role not in gallery)
