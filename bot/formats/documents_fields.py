"""Loosely typed values, read as their author meant them."""

import math
import re
from typing import Any

from bot.domain.chat import Role
from bot.formats.files import MAX_FIELD_CHARACTERS, MAX_LIST_ITEMS, check_count

ROLES: tuple[Role, ...] = ("system", "user", "assistant")
_LARGEST = 2**31 - 1
_YES, _NO = ("true", "yes", "on", "1"), ("false", "no", "off", "0")
_COMMA_SEPARATED = re.compile(r"/(?:[^/\\]|\\.){1,500}+/[a-z]*+(?=\s*+(?:,|$))|[^,\s][^,]*")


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


def as_integer(value: Any, low: int = 0, high: int = _LARGEST) -> int | None:
    number = as_number(value)
    return None if number is None else max(low, min(high, round(number)))


def as_rank(value: Any) -> int | None:
    return as_integer(value, low=-_LARGEST)


def as_role(value: Any) -> Role:
    for number, role in enumerate(ROLES):
        if value in (number, str(number)) or (isinstance(value, str) and value.lower() == role):
            return role
    return "system"
