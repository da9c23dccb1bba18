"""A parsed document to a card file, with its picture."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from bot.errors import BadFile
from bot.formats.cards import foreign, tavern
from bot.formats.cards import foreign_backyard as backyard
from bot.formats.cards.assets import (
    INSIDE,
    FindAsset,
    embedded,
    take_risu_emotions,
    uri_of,
    with_gallery,
)
from bot.formats.documents_fields import Fields, as_list
from bot.formats.files import TooLarge
from bot.formats.files_files import CardFile
from bot.formats.images import read_picture

_REMOTE = ("http://", "https://")


def translate(document: Any) -> foreign.Translation | None:
    if not isinstance(document, dict):
        return None
    return backyard.translate_legacy(document) or foreign.translate(document)


def card_file(
    translation: foreign.Translation,
    format: str,
    fallback_name: str,
    find_asset: FindAsset = lambda path: None,
    carrier: bytes | None = None,
) -> CardFile:
    own = Fields(translation.data)
    assets = [asset for asset in as_list(own.take("assets")) if isinstance(asset, dict)]
    assets += take_risu_emotions(own)
    icons = [asset for asset in assets if asset.get("type") == "icon"]
    icon = next((each for each in icons if each.get("name") == "main"), icons[0] if icons else {})
    others = [asset for asset in assets if asset is not icon and uri_of(asset) != "ccdefault:"]
    links = [asset for asset in others if uri_of(asset).startswith(_REMOTE)]
    own.keep("assets", links)
    avatar = uri_of({"uri": own.take("avatar")})
    uri = uri_of(icon) or avatar

    card, ignored = tavern.read_data(own.rest, fallback_name)
    warnings = [*translation.warnings, *ignored]
    if links or (uri.startswith(_REMOTE) and not carrier):
        warnings.append("Pictures and other assets at web addresses are never fetched.")
    file = CardFile(
        format=format, card=card, written_description=translation.written_description
    ).warned(*warnings)
    file = with_picture(file, lambda: _picture(uri, find_asset, carrier))
    held = [asset for asset in others if not uri_of(asset).startswith(_REMOTE)]
    return with_gallery(file, held, find_asset)


def with_picture(file: CardFile, load: Callable[[], bytes | None]) -> CardFile:
    """A damaged picture costs the card only its picture."""
    try:
        data = load()
        return file if data is None else replace(file, picture=read_picture(data))
    except TooLarge:
        raise
    except BadFile as error:
        return file.warned(f"The card's picture is left out. {error}")


def _picture(uri: str, find_asset: FindAsset, carrier: bytes | None) -> bytes | None:
    found = embedded(uri, find_asset)
    if uri.startswith("data:"):
        return found
    if uri.startswith(INSIDE) and not (found or carrier):
        raise BadFile("The file does not hold the picture that the card names.")
    return found or carrier
