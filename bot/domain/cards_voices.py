"""How a character sounds."""

import hashlib
import re
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from bot.domain.base_value import Value

if TYPE_CHECKING:
    from bot.domain.cards_card import Card

VoiceEngine = Literal["piper", "remote"]


class Voice(Value):
    engine: VoiceEngine = "piper"
    name: str = Field(min_length=1, max_length=80)  # such as en_US-john-medium, or alloy
    speaker: int = Field(default=0, ge=0, le=9999)  # in a Piper voice that has several
    pace: float = Field(default=1, ge=0.5, le=2)  # 2 is twice as fast
    pitch: float = Field(default=0, ge=-6, le=6)  # semitones


def voice_of(card: "Card") -> Voice:
    return card.voice or _default_voice(card)


# Never change anything below. Versions stored without a voice get theirs from it each time.
_MALE = ("en_US-john-medium", "en_US-norman-medium", "en_US-bryce-medium")
_FEMALE = ("en_US-kristin-medium", "en_US-ljspeech-medium")
_PITCHES = (-2, -1, 0, 1, 2)
_PACES = (0.95, 1, 1.05, 1.1)
_MALE_TAGS = frozenset({"male", "man", "boy", "he/him"})
_FEMALE_TAGS = frozenset({"female", "woman", "girl", "she/her"})
_HE = frozenset({"he", "him", "his", "himself", "male"})
_SHE = frozenset({"she", "her", "hers", "herself", "female"})
_READ = 4000  # characters of each field


def _default_voice(card: "Card") -> Voice:
    names = _fitting(card)
    digest = hashlib.sha256(card.name.lower().encode(errors="replace")).digest()
    return Voice(
        name=names[digest[0] % len(names)],
        pitch=_PITCHES[digest[1] % len(_PITCHES)],
        pace=_PACES[digest[2] % len(_PACES)],
    )


def _fitting(card: "Card") -> tuple[str, ...]:
    """By its tags, or else by the pronouns that its description uses most."""
    tags = {tag.strip().lower() for tag in card.tags}
    lean = bool(tags & _MALE_TAGS) - bool(tags & _FEMALE_TAGS)
    if not lean:
        about = f"{card.description[:_READ]} {card.personality[:_READ]}"
        lean = sum((word in _HE) - (word in _SHE) for word in re.findall(r"\w+", about.lower()))
    return _MALE if lean > 0 else _FEMALE if lean < 0 else _MALE + _FEMALE
