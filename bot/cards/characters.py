"""A parsed document to a card file, with its picture."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from bot.cards import backyard, dialects, tavern
from bot.cards.fields import Fields, as_list
from bot.cards.files import CardFile
from bot.cards.limits import TooLarge
from bot.cards.pictures import read_picture
from bot.cards.text import decode_base64
from bot.errors import BadFile

# Gives the bytes at a path inside the file that carried the card, or None.
FindAsset = Callable[[str], bytes | None]

_INSIDE = ("embeded://", "embedded://", "__asset:")
_REMOTE = ("http://", "https://")


def translate(document: Any) -> dialects.Translation | None:
    if not isinstance(document, dict):
        return None
    return backyard.translate_legacy(document) or dialects.translate(document)


def card_file(
    translation: dialects.Translation,
    format: str,
    fallback_name: str,
    find_asset: FindAsset = lambda path: None,
    carrier: bytes | None = None,
) -> CardFile:
    own = Fields(translation.data)
    assets = [asset for asset in as_list(own.take("assets")) if isinstance(asset, dict)]
    icons = [asset for asset in assets if asset.get("type") == "icon"]
    icon = next((each for each in icons if each.get("name") == "main"), icons[0] if icons else {})
    others = [asset for asset in assets if asset is not icon and _uri(asset) != "ccdefault:"]
    links = [asset for asset in others if _uri(asset).startswith(_REMOTE)]
    own.keep("assets", links)
    avatar = _uri({"uri": own.take("avatar")})
    uri = _uri(icon) or avatar

    card, ignored = tavern.read_data(own.rest, fallback_name)
    warnings = [*translation.warnings, *ignored]
    if extras := len(others) - len(links):
        warnings.append(f"Extra assets, such as expressions and sounds, are left out ({extras}).")
    if links or (uri.startswith(_REMOTE) and not carrier):
        warnings.append("Pictures and other assets at web addresses are never fetched.")
    file = CardFile(
        format=format, card=card, written_description=translation.written_description
    ).warned(*warnings)
    return with_picture(file, lambda: _picture(uri, find_asset, carrier))


def with_picture(file: CardFile, load: Callable[[], bytes | None]) -> CardFile:
    """A damaged picture costs the card only its picture."""
    try:
        data = load()
        return file if data is None else replace(file, picture=read_picture(data))
    except TooLarge:
        raise
    except BadFile as error:
        return file.warned(f"The card's picture is left out. {error}")


def _uri(asset: dict[str, Any]) -> str:
    uri = asset.get("uri")
    return uri if isinstance(uri, str) else ""


def _picture(uri: str, find_asset: FindAsset, carrier: bytes | None) -> bytes | None:
    if uri.startswith("data:"):
        return decode_base64(uri.partition(",")[2].encode())
    for scheme in _INSIDE:
        if uri.startswith(scheme):
            if found := find_asset(uri.removeprefix(scheme)) or carrier:
                return found
            raise BadFile("The file does not hold the picture that the card names.")
    return carrier
