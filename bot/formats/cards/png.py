"""Reads a card out of a PNG's text chunks, or out of the EXIF comment of any picture."""

import re

from bot.errors import BadFile
from bot.formats import files, images
from bot.formats.cards.assets import FindAsset
from bot.formats.cards.other_programs import translate
from bot.formats.cards.read import card_file
from bot.formats.documents import decode, decode_base64, parse_json
from bot.formats.files import CardFile, TooLarge

_KEYWORDS = ("ccv3", "chara")  # the first wins
_DECIMAL_BYTES = re.compile(rb"123(?:, ?\d{1,3})++")  # 123 is "{"
_CARD_COMMENT = re.compile(rb'\{\s*"|ey[JA]|ew[o0]|123,')  # the same, plain or encoded
_CUT_OFF = "This picture is cut off or damaged, and its card with it. Download it again."


class NoCard(BadFile):
    def __init__(self) -> None:
        super().__init__(
            "This picture holds no character card. A preview, a screenshot or a picture saved "
            "again loses its card: download the original file, or use the card's JSON."
        )


def may_hold_card(data: bytes) -> bool:
    """A quick look, which reads neither the card nor the pixels."""
    if not data.startswith(images.PNG_SIGNATURE):
        return bool(_CARD_COMMENT.match(images.exif_comment(images.read_exif(data))))
    picture = images.Png(data)
    comment = images.exif_comment(picture.exif())
    return any(map(picture.text_chunk, _KEYWORDS)) or bool(_CARD_COMMENT.match(comment))


def read_picture_card(data: bytes, fallback_name: str) -> CardFile:
    if not data.startswith(images.PNG_SIGNATURE):
        carrier = "webp" if data.startswith(b"RIFF") else "jpeg"
        return _from_exif(images.read_exif(data), carrier, data, fallback_name)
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
    comment = images.exif_comment(block)
    if not _CARD_COMMENT.match(comment):
        raise NoCard
    return _from_payload(comment, f"{carrier}-exif", data, fallback_name, lambda path: None)


def _from_payload(
    payload: bytes, carrier: str, data: bytes, fallback_name: str, find_asset: FindAsset
) -> CardFile:
    text, warnings = decode(_unpacked(payload.strip()))
    if not text.strip():
        raise NoCard
    translation = translate(parse_json(text))
    if translation is None:
        raise NoCard
    format = f"{translation.dialect}-{carrier}"
    return card_file(translation, format, fallback_name, find_asset, data).warned(*warnings)


def _unpacked(payload: bytes) -> bytes:
    files.check_size(len(payload), files.MAX_TEXT_BYTES, "The card inside this picture")
    if payload.startswith(b"rcc||"):
        raise BadFile(
            "This card is encrypted by RisuAI. Ask its creator for an ordinary PNG, JSON or CHARX."
        )
    if payload.removeprefix(b"\xef\xbb\xbf").startswith(b"{"):
        return payload
    if _DECIMAL_BYTES.fullmatch(payload):
        files.check_count(payload.count(b","), files.MAX_VALUES, "values")
        return bytes(int(number[0]) % 256 for number in re.finditer(rb"\d{1,3}", payload))
    return decode_base64(payload)


def _assets_of(picture: images.Png) -> FindAsset:
    def find(name: str) -> bytes | None:
        chunk = picture.text_chunk(f"chara-ext-asset_:{name}")
        chunk = chunk or picture.text_chunk(f"chara-ext-asset_{name}")
        return decode_base64(chunk.text()) if chunk else None

    return find
