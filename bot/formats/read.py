"""Reads a card, lorebook or chat log, telling them apart by content. Raises only BadFile."""

from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from bot.errors import BadFile
from bot.formats import chats, documents, lorebooks, other_chats, other_files
from bot.formats.archive import is_zip
from bot.formats.cards.other_programs import translate
from bot.formats.cards.png import read_picture_card
from bot.formats.cards.read import card_file, read_archive_card
from bot.formats.documents import decode, name_from, one_line
from bot.formats.files import MAX_FILE_BYTES, AnyFile, CardFile, ChatFile, LorebookFile, check_size
from bot.formats.images import is_picture
from bot.formats.stories.file import FORMAT as STORY_FORMAT

_Wanted = TypeVar("_Wanted", CardFile, LorebookFile, ChatFile)
_KINDS = {
    CardFile: ("a character card", "/character install"),
    LorebookFile: ("a lorebook", "/world install"),
    ChatFile: ("a chat log", "/story import"),
}
_UNKNOWN = "This file is not a character card, lorebook or chat log"


def read_file(data: bytes, filename: str, *, pictures: bool = True) -> AnyFile:
    """`filename` names a card or world that has no name of its own, or a file that is refused."""
    file = _read(data, filename)
    if isinstance(file, CardFile) and (add_pictures := file.add_pictures):
        file = replace(file, add_pictures=None)
        return add_pictures(file) if pictures else file
    return file


def _read(data: bytes, filename: str) -> AnyFile:
    check_size(len(data), MAX_FILE_BYTES, "This file")
    name = name_from(filename)
    if is_zip(data):
        return read_archive_card(data, name)
    if is_picture(data):
        return read_picture_card(data, name)
    if data.startswith(b"\x89PNG"):
        raise BadFile("This picture is cut off or damaged. Download it again.")
    if other := other_files.of_bytes(data, filename):
        raise other.refusal()
    text, warnings = decode(data)
    return _read_text(documents.unwrap(text), name).warned(*warnings)


def read_card(data: bytes, filename: str) -> CardFile:
    return _expect(CardFile, read_file(data, filename))


def read_world(data: bytes, filename: str) -> LorebookFile:
    return _expect(LorebookFile, read_file(data, filename))


def read_chat(data: bytes, filename: str) -> ChatFile:
    return _expect(ChatFile, read_file(data, filename))


def load(path: Path) -> bytes:
    """A file's bytes, unless there are too many."""
    try:
        size = path.stat().st_size
        check_size(size, MAX_FILE_BYTES, "This file")
        with path.open("rb") as file:
            return file.read(size or MAX_FILE_BYTES + 1)  # a pipe or a device reports no size
    except OSError as error:
        raise BadFile(f"Cannot open {one_line(path.name)}: {error.strerror}.") from None


def _expect(wanted: type[_Wanted], file: AnyFile) -> _Wanted:
    if isinstance(file, wanted):
        return file
    kind, command = _KINDS[type(file)]
    raise BadFile(f"This file is {kind}, not {_KINDS[wanted][0]}. Use {command} for it.")


def _read_text(text: str, name: str) -> AnyFile:
    if not text or text.isspace():
        raise BadFile("This file is empty. Download or export it again.")
    if documents.looks_like_json(text):
        try:
            document = documents.parse_json(text)
        except BadFile:
            if chats.looks_like_chat(text):
                return chats.read_lines(text)
            raise
        return _read_document(document, "json", name)
    if chats.looks_like_chat(text):
        return chats.read_lines(text)
    if text.lstrip()[:20].lower().startswith(("<!doctype html", "<html")):
        raise BadFile(f"{_UNKNOWN}: it is a web page. Use the site's download button.")
    if documents.looks_like_yaml(text):
        return _read_document(documents.parse_yaml(text), "yaml", name)
    if other := other_files.of_text(text):
        raise other.refusal()
    raise BadFile(f"{_UNKNOWN}. Cards come as PNG, JSON, YAML, CHARX or BYAF.")


def _read_document(document: object, carrier: str, name: str) -> AnyFile:
    if isinstance(document, list) and any(map(chats.is_chat_record, document[:2])):
        return chats.read_records(enumerate(document, 1), "item")
    if other := other_files.of_document(document):
        raise other.refusal()
    if isinstance(document, dict):
        if document.get("format") == STORY_FORMAT:
            raise BadFile("This file is an exported story. Use /story import for it.")
        if chat := other_chats.read_chat_document(document):
            return chat
        if format := lorebooks.lorebook_format(document):
            return lorebooks.read_lorebook_file(document, format, name)
        if translation := translate(document):
            return card_file(translation, f"{translation.dialect}-{carrier}", name)
        if chats.is_chat_record(document):
            return chats.read_records([(1, document)], "line")
    raise BadFile(f"{_UNKNOWN}: it is {carrier.upper()}, but has none of their fields.")
