"""Finds the answer in what a model wrote."""

import json
import re

from bot.providers.chat.request import Json

_TAG = r"(?:think|thinking|reasoning)"
_THOUGHT_END = re.compile(rf"</{_TAG}>", re.IGNORECASE)
_THOUGHT_START = re.compile(rf"\s*<{_TAG}>", re.IGNORECASE)
_OBJECT_START = re.compile(r'\{\s*["}]')


def without_thinking(text: str) -> str:
    """The opening tag may be missing, since some chat templates write it themselves."""
    answer = _THOUGHT_END.split(text)[-1]
    return "" if _THOUGHT_START.match(answer) else answer.strip()


def find_json(text: str) -> Json | None:
    """The first object, whatever fences or chatter surround it.

    If that one is broken there is none: an object nested in it must not pass for the answer.
    """
    if not text.lstrip().startswith("{"):
        text = without_thinking(text)
    if not (start := _OBJECT_START.search(text)):
        return None
    try:
        found: Json = json.JSONDecoder(strict=False).raw_decode(text, start.start())[0]
    except (ValueError, RecursionError):
        return None
    return found
