"""A card and its pictures from a parsed document, and from a zip (CHARX or BYAF)."""

import posixpath
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from bot.errors import BadFile
from bot.formats import files, other_files
from bot.formats.archive import Archive
from bot.formats.cards import other_programs, tavern
from bot.formats.cards.assets import (
    INSIDE,
    FindAsset,
    embedded,
    take_risu_emotions,
    uri_of,
    with_gallery,
)
from bot.formats.documents import Fields, as_list, as_texts, decode, parse_json
from bot.formats.files import CardFile, TooLarge
from bot.formats.images import is_picture, read_picture

_REMOTE = ("http://", "https://")


def card_file(
    translation: other_programs.Translation,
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
    held = [asset for asset in others if not uri_of(asset).startswith(_REMOTE)]

    def add_pictures(file: CardFile) -> CardFile:
        file = with_picture(file, lambda: _picture(uri, find_asset, carrier))
        return with_gallery(file, held, find_asset)

    return CardFile(
        format=format,
        card=card,
        written_description=translation.written_description,
        stated=tavern.stated_parts(translation.data),
        add_pictures=add_pictures,
    ).warned(*warnings)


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


def holds_one_card(archive: Archive) -> bool:
    if "card.json" in archive:
        return True
    try:
        return bool(_manifest_paths(_member_json(archive, "manifest.json"), "characters"))
    except BadFile:  # it has no manifest, another program's, or a BYAF's that is damaged
        return "manifest.json" in archive and any(n.startswith("scenarios/") for n in archive.names)


def read_archive_card(data: bytes, fallback_name: str) -> CardFile:
    archive = Archive(data)
    if other := other_files.of_zip(archive.names):
        raise other.refusal()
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
    translation = other_programs.translate(parse_json(text))
    if translation is None:
        raise BadFile("The card.json in this archive is not a character card.")
    format = f"{translation.dialect}-charx"
    file = card_file(translation, format, fallback_name, archive.find, jpeg).warned(*warnings)
    if "module.risum" in archive:
        return file.warned("The RisuAI module, with its scripts and its own lore, is left out.")
    return file


def _read_byaf(archive: Archive, fallback_name: str) -> CardFile:
    manifest = _member_json(archive, "manifest.json")
    path, *more_characters = _manifest_paths(manifest, "characters")
    scenario_paths = _manifest_paths(manifest, "scenarios")
    size = sum(archive.size(each) for each in (path, *scenario_paths) if each in archive)
    files.check_size(size, files.MAX_TEXT_BYTES, "Once inflated, the text in this archive")
    # Parsed as one document, so that the limit on values covers them all.
    texts = [decode(archive.read(each))[0] for each in (path, *scenario_paths)]
    try:
        character, *scenarios = parse_json(f"[{','.join(texts)}]") or [None]
    except TooLarge:
        raise
    except BadFile:
        character = None
    if not isinstance(character, dict):
        raise BadFile("A character or scenario in this archive is damaged. Export it again.")
    file = card_file(
        other_programs.translate_byaf(manifest, character, scenarios), "byaf", fallback_name
    )
    if more_characters:
        file = file.warned("Only the first character in the archive is read.")
    images = [Fields(image).text("path") for image in as_list(character.get("images"))]
    if len(images) > 1:
        file = file.warned(f"Pictures after the first are left out ({len(images) - 1}).")
    if not images:
        return file
    picture = posixpath.normpath(posixpath.join(posixpath.dirname(path), images[0]))
    return replace(
        file, add_pictures=lambda file: with_picture(file, lambda: archive.read(picture))
    )


def _member_json(archive: Archive, name: str) -> Any:
    return parse_json(decode(archive.read(name, files.MAX_TEXT_BYTES))[0])


def _manifest_paths(manifest: Any, name: str) -> tuple[str, ...]:
    return tuple(path for path in as_texts(Fields(manifest).take(name)) if path.endswith(".json"))
