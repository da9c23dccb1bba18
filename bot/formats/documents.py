"""JSON and YAML to plain, clean values, in bounded time and memory."""

import json
import math
import re
from typing import Any, ClassVar

import yaml

from bot.errors import BadFile
from bot.formats import files
from bot.formats.documents_text import clean

_OPENING = re.compile(r"(?:\s*+(?:```|//)[^\n]*+\n)++")
_JSON_START = re.compile(r'\s*(\{|\[\s*[\[{"\]\d])')
_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_YAML_START = re.compile(
    r"^[ \t]*[\"']?(char_name|name|first_mes|greeting|spec|entries)[\"']?:", re.MULTILINE
)
_TAG = "tag:yaml.org,2002:"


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


def check_values(json_text: str, limit: int) -> None:
    """Counts without parsing, since a parsed value takes far more memory than its text."""
    if _separators(json_text) > limit:  # only then is it worth leaving out the prose
        bare = _JSON_STRING.sub("", json_text, count=2 * limit + 2)
        files.check_count(_separators(bare), limit, "values")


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


def parse_yaml(text: str) -> Any:
    files.check_size(len(text), files.MAX_YAML_BYTES, "This YAML file")
    text = clean(text)
    try:
        _measure_yaml(text)
        return _plain(yaml.load(text, _Loader))
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 1}" if mark else ""
        problem = getattr(error, "problem", None) or "it holds a control character"
        raise BadFile(f"The YAML is damaged or cut off{where} ({problem[:100]}).") from None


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


def _measure_yaml(text: str) -> None:
    """Refuses what would be too deep or too large once built, before building any of it."""
    values = characters = 0
    opened: list[tuple[str | None, int, int]] = []
    anchors: dict[str | None, tuple[int, int]] = {}
    for event in yaml.parse(text, _Loader):
        if getattr(event, "tag", None) not in (None, "!", _TAG + "str"):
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


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """Knows only JSON's types, so that No, 007 and 12:30 stay the text that was written."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}


for _type, _pattern in {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|false|False",
    "int": r"0|-?[1-9][0-9]{0,17}",
    "float": r"-?[0-9]{1,18}\.[0-9]{0,17}[1-9]",
    "merge": r"<<",
}.items():
    _Loader.add_implicit_resolver(_TAG + _type, re.compile(rf"(?:{_pattern})\Z"), None)
