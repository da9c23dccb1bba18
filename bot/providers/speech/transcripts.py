"""Tidies what a recogniser wrote."""

import re
from collections.abc import Iterable

_SOUNDS = re.compile(r"\[[^\]]*\]|\([^)]*\)|\*[^*]*\*|♪[^♪]*♪?")  # as in subtitles
_LOOP = re.compile(r"(\b.{8,}?)\W+\1|(.{2,}?)\2{3}", re.IGNORECASE)
_MOST_HINT_CHARACTERS = 200


def words_of(text: str) -> str:
    text = " ".join(_SOUNDS.sub(" ", text).split())
    return text if any(each.isalnum() for each in text) else ""


def repeats_itself(text: str) -> bool:
    return bool(_LOOP.search(text))


def hint_of(names: Iterable[str]) -> str:
    """Recognisers take a hint as what was said just before, and keep to its spelling."""
    tidy = (" ".join(re.findall(r"[\w'’-]+", name)) for name in names)
    listed = ", ".join(dict.fromkeys(filter(None, tidy)))[:_MOST_HINT_CHARACTERS]
    return f"{listed}." if listed else ""
