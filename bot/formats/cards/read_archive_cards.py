"""Cards that are zips: CHARX and Backyard's BYAF."""

import posixpath
from typing import Any

from bot.errors import BadFile
from bot.formats import files
from bot.formats.archive import Archive
from bot.formats.cards.foreign_backyard import translate_byaf
from bot.formats.cards.read_characters import card_file, translate, with_picture
from bot.formats.documents import parse_json
from bot.formats.documents_fields import Fields, as_list, as_texts
from bot.formats.documents_text import decode
from bot.formats.files_files import CardFile
from bot.formats.images import is_picture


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
