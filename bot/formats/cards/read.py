"""Reads a card out of its file: a document, a PNG or other picture, or a zip (CHARX, BYAF)."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from bot.errors import BadFile
from bot.formats import files, images
from bot.formats.archive import Archive
from bot.formats.cards import foreign, tavern
from bot.formats.cards.assets import (
    INSIDE,
    FindAsset,
    embedded,
    take_risu_emotions,
    uri_of,
    with_gallery,
)
from bot.formats.cards.foreign import translate_byaf
from bot.formats.documents import Fields, as_list, as_texts, decode, decode_base64, parse_json
from bot.formats.files import (
    MAX_TEXT_BYTES,
    MAX_VALUES,
    CardFile,
    TooLarge,
    check_count,
    check_size,
)
from bot.formats.images import is_picture, read_exif, read_picture

_REMOTE = ("http://", "https://")

_KEYWORDS = ("ccv3", "chara")  # the first wins
_DECIMAL_BYTES = re.compile(rb"123(?:, ?\d{1,3})++")  # 123 is "{"
_CARD_COMMENT = re.compile(rb'\{\s*"|ey[JA]|ew[o0]|123,')  # the same, plain or encoded
_CUT_OFF = "This picture is cut off or damaged, and its card with it. Download it again."


def translate(document: Any) -> foreign.Translation | None:
    if not isinstance(document, dict):
        return None
    return foreign.translate_legacy(document) or foreign.translate(document)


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


# Cards hidden in pictures: in PNG text chunks, or in the EXIF comment.


class NoCard(BadFile):
    def __init__(self) -> None:
        super().__init__(
            "This picture holds no character card. A preview, a screenshot or a picture saved "
            "again loses its card: download the original file, or use the card's JSON."
        )


def may_hold_card(data: bytes) -> bool:
    """A quick look, which reads neither the card nor the pixels."""
    if not data.startswith(images.SIGNATURE):
        return bool(_CARD_COMMENT.match(images.user_comment(read_exif(data))))
    picture = images.Png(data)
    comment = images.user_comment(picture.exif())
    return any(map(picture.text_chunk, _KEYWORDS)) or bool(_CARD_COMMENT.match(comment))


def read_picture_card(data: bytes, fallback_name: str) -> CardFile:
    if not data.startswith(images.SIGNATURE):
        carrier = "webp" if data.startswith(b"RIFF") else "jpeg"
        return _from_exif(read_exif(data), carrier, data, fallback_name)
    picture = images.Png(data)
    failure: BadFile | None = None
    for chunk in filter(None, map(picture.text_chunk, _KEYWORDS)):
        try:
            file = _from_payload(chunk.text(), "png", data, fallback_name, _assets_of(picture))
        except TooLarge:
            raise
        except BadFile as error:
            failure = failure or error
            continue
        if failure:
            file = file.warned("The V3 card in this picture is damaged, so its V2 copy was read.")
        if not chunk.intact:
            file = file.warned("The card's checksum is wrong, so its text may be damaged.")
        if not picture.complete:
            file = file.warned("The file is cut off, so a part of the card may be missing.")
        return file
    if failure:
        raise failure
    if not picture.complete and not may_hold_card(data):
        raise BadFile(_CUT_OFF)
    return _from_exif(picture.exif(), "png", data, fallback_name)


def _from_exif(block: bytes, carrier: str, data: bytes, fallback_name: str) -> CardFile:
    comment = images.user_comment(block)
    if not _CARD_COMMENT.match(comment):
        raise NoCard
    return _from_payload(comment, f"{carrier}-exif", data, fallback_name, lambda path: None)


def _from_payload(
    payload: bytes, carrier: str, data: bytes, fallback_name: str, find_asset: FindAsset
) -> CardFile:
    text, warnings = decode(_unwrap(payload.strip()))
    if not text.strip():
        raise NoCard
    translation = translate(parse_json(text))
    if translation is None:
        raise NoCard
    format = f"{translation.dialect}-{carrier}"
    return card_file(translation, format, fallback_name, find_asset, data).warned(*warnings)


def _unwrap(payload: bytes) -> bytes:
    check_size(len(payload), MAX_TEXT_BYTES, "The card inside this picture")
    if payload.startswith(b"rcc||"):
        raise BadFile(
            "This card is encrypted by RisuAI. Ask its creator for an ordinary PNG, JSON or CHARX."
        )
    if payload.removeprefix(b"\xef\xbb\xbf").startswith(b"{"):
        return payload
    if _DECIMAL_BYTES.fullmatch(payload):
        check_count(payload.count(b","), MAX_VALUES, "values")
        return bytes(int(number[0]) % 256 for number in re.finditer(rb"\d{1,3}", payload))
    return decode_base64(payload)


def _assets_of(picture: images.Png) -> FindAsset:
    def find(name: str) -> bytes | None:
        chunk = picture.text_chunk(f"chara-ext-asset_:{name}")
        chunk = chunk or picture.text_chunk(f"chara-ext-asset_{name}")
        return decode_base64(chunk.text()) if chunk else None

    return find


# Cards that are zips: CHARX and Backyard's BYAF.


def holds_one_card(archive: Archive) -> bool:
    if "card.json" in archive:
        return True
    try:
        return bool(_paths(_json(archive, "manifest.json"), "characters"))
    except BadFile:  # it has no manifest, another program's, or a BYAF's that is damaged
        return "manifest.json" in archive and any(n.startswith("scenarios/") for n in archive.names)


def read_archive_card(data: bytes, fallback_name: str) -> CardFile:
    archive = Archive(data)
    if not holds_one_card(archive):
        raise BadFile(
            "This zip is not one card: it has no card.json (CHARX) or manifest.json (BYAF). "
            "Unpack it, or give a zip of many cards to /character install."
        )
    if "card.json" in archive:
        return _read_charx(archive, data if is_picture(data) else None, fallback_name)
    return _read_byaf(archive, fallback_name)


def _read_charx(archive: Archive, jpeg: bytes | None, fallback_name: str) -> CardFile:
    text, warnings = decode(archive.read("card.json", files.MAX_TEXT_BYTES))
    translation = translate(parse_json(text))
    if translation is None:
        raise BadFile("The card.json in this archive is not a character card.")
    format = f"{translation.dialect}-charx"
    file = card_file(translation, format, fallback_name, archive.find, jpeg).warned(*warnings)
    if "module.risum" in archive:
        return file.warned("The RisuAI module, with its scripts and its own lore, is left out.")
    return file


def _read_byaf(archive: Archive, fallback_name: str) -> CardFile:
    manifest = _json(archive, "manifest.json")
    path, *more_characters = _paths(manifest, "characters")
    scenario_paths = _paths(manifest, "scenarios")
    size = sum(archive.size(each) for each in (path, *scenario_paths) if each in archive)
    files.check_size(size, files.MAX_TEXT_BYTES, "Once inflated, the text in this archive")
    # Parsed as one document, so that the limit on values covers them all.
    texts = [decode(archive.read(each))[0] for each in (path, *scenario_paths)]
    try:
        character, *scenarios = parse_json(f"[{','.join(texts)}]") or [None]
    except files.TooLarge:
        raise
    except BadFile:
        character = None
    if not isinstance(character, dict):
        raise BadFile("A character or scenario in this archive is damaged. Export it again.")
    file = card_file(translate_byaf(manifest, character, scenarios), "byaf", fallback_name)
    if more_characters:
        file = file.warned("Only the first character in the archive is read.")
    images = [Fields(image).text("path") for image in as_list(character.get("images"))]
    if len(images) > 1:
        file = file.warned(f"Pictures after the first are left out ({len(images) - 1}).")
    if not images:
        return file
    picture = posixpath.normpath(posixpath.join(posixpath.dirname(path), images[0]))
    return with_picture(file, lambda: archive.read(picture))


def _json(archive: Archive, name: str) -> Any:
    return parse_json(decode(archive.read(name, files.MAX_TEXT_BYTES))[0])


def _paths(manifest: Any, name: str) -> tuple[str, ...]:
    return tuple(path for path in as_texts(Fields(manifest).take(name)) if path.endswith(".json"))
