"""Tidies what a recogniser wrote."""

import re
from collections.abc import Iterable

_SOUNDS = re.compile(r"\[[^\]]*\]|\([^)]*\)|\*[^*]*\*|♪[^♪]*♪?")  # as in subtitles
_LOOP = re.compile(r"(\b.{8,}?)\W+\1|(.{2,}?)\2{3}", re.IGNORECASE)
_RUN = re.compile(r"(\D{1,40}?)\1{5,}")
_FILLER = re.compile(r"\W*(you|bye|thank you|thanks?( you)? for watching)\W*", re.IGNORECASE)
_MOST_HINT_CHARACTERS = 200
_MOST_CHARACTERS = 4000  # far more than can be said in one piece


def words_of(text: str) -> str:
    """Without notes of sounds, and with a run of one phrase cut to three."""
    text = " ".join(_RUN.sub(r"\1\1\1", _SOUNDS.sub(" ", text[:_MOST_CHARACTERS])).split())
    return text if any(each.isalnum() for each in text) else ""


def is_filler(text: str) -> bool:
    """What Whisper writes for noise. People say these too, so it is no proof alone."""
    return bool(_FILLER.fullmatch(text))


def repeats_itself(text: str) -> bool:
    return bool(_LOOP.search(text))


def hint_of(names: Iterable[str]) -> str:
    """Recognisers take a hint as what was said just before, and keep to its spelling."""
    tidy = (" ".join(re.findall(r"[\w'’-]+", name)) for name in names)
    listed = ", ".join(dict.fromkeys(filter(None, tidy)))[:_MOST_HINT_CHARACTERS]
    return f"{listed}." if listed else ""
