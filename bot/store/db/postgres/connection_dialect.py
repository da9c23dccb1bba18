"""Makes PostgreSQL treat the store's SQL and values as SQLite does."""

import re
from functools import lru_cache
from itertools import count

_VERBATIM = r"""'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/"""
_PLACEHOLDER = re.compile(rf"{_VERBATIM}|\?", re.DOTALL)
_COLUMN_TYPE = re.compile(rf"{_VERBATIM}|\bINTEGER\b|(?<!AS )\bTEXT\b", re.DOTALL)
# SQLite's integers all have 64 bits, and its text sorts by code point in every locale.
_COLUMN_TYPES = {"INTEGER": "BIGINT", "TEXT": 'TEXT COLLATE "C"'}

# PostgreSQL's text cannot hold NUL, so a noncharacter escapes it, and itself.
_ESCAPE = "\uffff"
_SURROGATE = re.compile("[\ud800-\udfff]")


@lru_cache(maxsize=1024)
def numbered(sql: str) -> str:
    numbers = count(1)
    return _PLACEHOLDER.sub(lambda found: f"${next(numbers)}" if found[0] == "?" else found[0], sql)


def with_column_types(script: str) -> str:
    return _COLUMN_TYPE.sub(lambda found: _COLUMN_TYPES.get(found[0], found[0]), script)


def encode_text(text: str) -> bytes:
    escaped = text.replace(_ESCAPE, f"{_ESCAPE}1").replace("\0", f"{_ESCAPE}0")
    try:
        return escaped.encode()
    except UnicodeEncodeError:
        return _SURROGATE.sub("\ufffd", escaped).encode()


def decode_text(stored: bytes) -> str:
    return stored.decode().replace(f"{_ESCAPE}0", "\0").replace(f"{_ESCAPE}1", _ESCAPE)


def decode_number(stored: str) -> int | float:
    """SUM and AVG give `numeric`, which would otherwise arrive as a Decimal."""
    return int(stored) if stored.lstrip("-").isdigit() else float(stored)
