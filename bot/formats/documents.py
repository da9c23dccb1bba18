"""Bytes to text, JSON and YAML to plain values, and loosely typed fields as they were meant.

Each step takes bounded time and memory.
"""

import base64
import json
import math
import re
from pathlib import PureWindowsPath
from typing import Any, ClassVar

import charset_normalizer
import yaml

from bot.domain.chat import Role
from bot.errors import BadFile
from bot.formats import files
from bot.formats.files import (
    MAX_FIELD_CHARACTERS,
    MAX_LIST_ITEMS,
    MAX_NAME_CHARACTERS,
    MAX_TEXT_BYTES,
    check_count,
    check_size,
)

# Not Korean cp949, which the guesser prefers for Japanese text.
_WINDOWS_ENCODINGS = ["cp1252", "cp1251", "cp932", "gb18030", "cp950"]
_SURROGATE = re.compile("[\ud800-\udfff]")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_URL_SAFE = bytes.maketrans(b"-_", b"+/")

_OPENING = re.compile(r"(?:\s*+(?:```|//)[^\n]*+\n)++")
_JSON_START = re.compile(r'\s*(\{|\[\s*[\[{"\]\d])')
_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_YAML_START = re.compile(
    r"^[ \t]*[\"']?(char_name|name|first_mes|greeting|spec|entries)[\"']?:", re.MULTILINE
)
_YAML_TAG = "tag:yaml.org,2002:"

ROLES: tuple[Role, ...] = ("system", "user", "assistant")
_LARGEST_INTEGER = 2**31 - 1
_YES, _NO = ("true", "yes", "on", "1"), ("false", "no", "off", "0")
_COMMA_SEPARATED = re.compile(r"/(?:[^/\\]|\\.){1,500}+/[a-z]*+(?=\s*+(?:,|$))|[^,\s][^,]*")


def decode(data: bytes) -> tuple[str, tuple[str, ...]]:
    """The text, and a warning if its encoding had to be guessed."""
    check_size(len(data), MAX_TEXT_BYTES, "The text in this file")
    try:  # not left to the guesser, which takes valid UTF-8 rich in symbols for a code page
        return data.decode(json.detect_encoding(data), "surrogatepass").lstrip("\ufeff"), ()
    except UnicodeDecodeError as error:
        # Cut mid-character, and the parser will say where. After plain ASCII it may be a letter.
        if error.end >= len(data) and not data[: error.start].isascii():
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


def looks_like_json(text: str) -> bool:
    return _JSON_START.match(text) is not None


def looks_like_yaml(text: str) -> bool:
    return _YAML_START.search(text, endpos=files.MAX_YAML_BYTES) is not None


def unwrap(text: str) -> str:
    """Without the code fence or opening comment of pasted text. Line numbers stay the same."""
    text = text.rstrip("\0\x1a")
    if opening := _OPENING.match(text):
        text = "\n" * opening[0].count("\n") + text[opening.end() :]
        if "```" in opening[0]:
            return text.rstrip().removesuffix("```")
    return text


def parse_json(text: str, first_line: int = 1) -> Any:
    check_values(text, files.MAX_VALUES)
    try:
        return _plain(json.loads(text, strict=False))
    except RecursionError:
        files.check_nesting(files.MAX_NESTING + 1)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        if error.msg.startswith("Unterminated") or error.pos >= len(text.rstrip()):
            raise BadFile(
                f"The JSON is cut off at line {line}. Download or export the file again."
            ) from None
        raise BadFile(
            f"The JSON is damaged at line {line}, column {error.colno} ({error.msg}). "
            "Mend it there, or export the file again."
        ) from None
    except ValueError:
        raise BadFile(f"A number at or after line {first_line} is too long to read.") from None


def check_values(json_text: str, limit: int) -> None:
    """Counts without parsing, since a parsed value takes far more memory than its text."""
    if _separators(json_text) > limit:  # only then is it worth leaving out the prose
        bare = _JSON_STRING.sub("", json_text, count=2 * limit + 2)
        files.check_count(_separators(bare), limit, "values")


def _separators(text: str) -> int:
    return text.count(",") + text.count("[") + text.count("{")


def _plain(value: Any, depth: int = 1) -> Any:
    if isinstance(value, str):
        return clean(value)
    if isinstance(value, dict):
        files.check_nesting(depth)
        return {clean(str(key)): _plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        files.check_nesting(depth)
        return [_plain(item, depth + 1) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def parse_yaml(text: str) -> Any:
    files.check_size(len(text), files.MAX_YAML_BYTES, "This YAML file")
    text = clean(text)
    try:
        _measure_yaml(text)
        return _plain(yaml.load(text, _YamlLoader))
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 1}" if mark else ""
        problem = getattr(error, "problem", None) or "it holds a control character"
        raise BadFile(f"The YAML is damaged or cut off{where} ({problem[:100]}).") from None


def _measure_yaml(text: str) -> None:
    """Refuses what would be too deep or too large once built, before building any of it."""
    values = characters = 0
    opened: list[tuple[str | None, int, int]] = []
    anchors: dict[str | None, tuple[int, int]] = {}
    for event in yaml.parse(text, _YamlLoader):
        if getattr(event, "tag", None) not in (None, "!", _YAML_TAG + "str"):
            raise BadFile("The YAML uses a type tag (!...), which a card has no use for.")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise BadFile(
                    "The YAML has an alias that points nowhere. Put quotes around text that "
                    "begins with *."
                )
            values += anchors[event.anchor][0]
            characters += anchors[event.anchor][1]
        elif isinstance(event, yaml.ScalarEvent):
            anchors[event.anchor] = (1, len(event.value))
            values += 1
            characters += len(event.value)
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values, characters))
            values += 1
            files.check_nesting(len(opened))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, values_before, characters_before = opened.pop()
            anchors[anchor] = (values - values_before, characters - characters_before)
        files.check_count(values, files.MAX_YAML_VALUES, "YAML values, counting aliases")
        files.check_size(characters, files.MAX_YAML_BYTES, "With its aliases, this YAML file")


class _YamlLoader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """Knows only JSON's types, so that No, 007 and 12:30 stay the text that was written."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}


for _type, _pattern in {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|false|False",
    "int": r"0|-?[1-9][0-9]{0,17}",
    "float": r"-?[0-9]{1,18}\.[0-9]{0,17}[1-9]",
    "merge": r"<<",
}.items():
    _YamlLoader.add_implicit_resolver(_YAML_TAG + _type, re.compile(rf"(?:{_pattern})\Z"), None)


class Fields:
    """An object whose fields are taken one by one, so that the unread ones remain in `rest`."""

    def __init__(self, value: Any) -> None:
        self.rest: dict[str, Any] = dict(value) if isinstance(value, dict) else {}

    def take(self, *names: str) -> Any:
        """Removes all these spellings of a field and gives the first that has a value."""
        return first(*[self.rest.pop(name, None) for name in names])

    def text(self, *names: str) -> str:
        return as_text(self.take(*names))

    def child(self, *names: str) -> "Fields":
        return Fields(self.take(*names))

    def keep(self, name: str, value: Any) -> None:
        if value:
            self.rest[name] = value


def first(*values: Any) -> Any:
    return next((value for value in values if value not in (None, "", [])), None)


def as_text(value: Any) -> str:
    if isinstance(value, list):
        value = "\n".join(as_texts(value))
    elif isinstance(value, dict):
        value = "\n".join(f"{key}: {', '.join(as_texts(item))}" for key, item in value.items())
    text = "" if value is None else str(value)
    check_count(len(text), MAX_FIELD_CHARACTERS, "characters in one field")
    return text


def numbered(items: dict[str, Any]) -> list[Any]:
    """The values in JavaScript's order: numbered keys ascending, then the rest as written."""
    keys = sorted(items, key=lambda key: (0, len(key), key) if key.isdigit() else (1, 0, ""))
    return [items[key] for key in keys]


def as_list(value: Any) -> list[Any]:
    """A list, whether it was saved as one, as an object with numbered keys or as a lone item."""
    if isinstance(value, dict) and all(key.isdigit() for key in value):
        value = numbered(value)
    if not isinstance(value, list):
        return [] if value in (None, "") else [value]
    check_count(len(value), MAX_LIST_ITEMS, "items in one list")
    return value


def as_texts(value: Any) -> tuple[str, ...]:
    return tuple(text for item in as_list(value) if (text := as_text(item)).strip())


def as_words(value: Any) -> tuple[str, ...]:
    """Keys or tags. One string is split at the commas that lie outside a /regex/."""
    if isinstance(value, str):
        value = [word.strip() for word in _COMMA_SEPARATED.findall(as_text(value))]
    return as_texts(value)


def as_flag(value: Any) -> bool | None:
    if isinstance(value, str):
        word = value.strip().lower()
        return True if word in _YES else False if word in _NO else None
    return bool(value) if isinstance(value, int | float) else None


def as_number(value: Any) -> float | None:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def as_integer(value: Any, low: int = 0, high: int = _LARGEST_INTEGER) -> int | None:
    number = as_number(value)
    return None if number is None else max(low, min(high, round(number)))


def as_rank(value: Any) -> int | None:
    return as_integer(value, low=-_LARGEST_INTEGER)


def as_role(value: Any) -> Role:
    for number, role in enumerate(ROLES):
        if value in (number, str(number)) or (isinstance(value, str) and value.lower() == role):
            return role
    return "system"
