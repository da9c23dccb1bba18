"""Bytes to text that can be stored and shown."""

import base64
import json
import re
from pathlib import PureWindowsPath

import charset_normalizer

from bot.errors import BadFile
from bot.formats.files import MAX_NAME_CHARACTERS, MAX_TEXT_BYTES, check_size

# Not Korean cp949, which the guesser prefers for Japanese text.
_WINDOWS_ENCODINGS = ["cp1252", "cp1251", "cp932", "gb18030", "cp950"]
_SURROGATE = re.compile("[\ud800-\udfff]")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_URL_SAFE = bytes.maketrans(b"-_", b"+/")


def decode(data: bytes) -> tuple[str, tuple[str, ...]]:
    """The text, and a warning if its encoding had to be guessed."""
    check_size(len(data), MAX_TEXT_BYTES, "The text in this file")
    try:
        return data.decode(json.detect_encoding(data), "surrogatepass").lstrip("\ufeff"), ()
    except UnicodeDecodeError as error:
        if error.end >= len(data):  # cut mid-character; the parser will say where
            return data[: error.start].decode(error.encoding, "replace").lstrip("\ufeff"), ()
    guess = charset_normalizer.from_bytes(data, cp_isolation=_WINDOWS_ENCODINGS).best()
    if guess is None:
        raise BadFile(
            "This file is not a card, lorebook or chat log: it is not a picture, a zip or "
            "readable text. If it should be text, save it as UTF-8."
        )
    return str(guess), (
        f"The file is not UTF-8, so it was read as {guess.encoding}. "
        "If some letters look wrong, save it as UTF-8.",
    )


def decode_base64(data: bytes) -> bytes:
    """Forgives white space, missing padding and the URL-safe alphabet, as SillyTavern does."""
    letters = data.translate(_URL_SAFE, b" \t\r\n\0=")
    try:
        return base64.b64decode(letters + b"=" * (-len(letters) % 4), validate=True)
    except ValueError:
        raise BadFile("The data inside this file is damaged: it is not valid base64.") from None


def clean(text: str) -> str:
    """Without NULs and lone surrogates, which databases and UTF-8 refuse."""
    text = text.replace("\0", "")
    if text.isascii() or not _SURROGATE.search(text):
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def printable(text: str) -> str:
    """Without line breaks, terminal escapes or marks that reverse the text."""
    return _CONTROL.sub(" ", clean(text))


def one_line(text: str) -> str:
    """Fit to be a name."""
    words = printable(text.lstrip()[:1000]).split()
    if not any(char.isprintable() for word in words for char in word):
        return ""  # nothing of it could be seen, or typed
    return " ".join(words)[:MAX_NAME_CHARACTERS].rstrip()


def name_from(filename: str) -> str:
    return one_line(PureWindowsPath(filename).stem) or "Unnamed"
