"""The definition of a character or a world, whatever file it came from, with its voice."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, Literal, get_args

from pydantic import Field, ValidationError

from bot.domain.arcs import Start
from bot.domain.base import Value
from bot.domain.chat import Role, Sampling
from bot.domain.lore import Lorebook
from bot.domain.story_settings import Style
from bot.errors import Refusal

VoiceEngine = Literal["piper", "remote"]

VOICE_RULES = {
    "engine": "piper, which is built in, or remote, for the bot's speech endpoint",
    "name": "one line of up to 80 characters, such as en_US-john-medium or alloy",
    "speaker": "a whole number from 0 to 9999, for a Piper voice that has several",
    "pace": "a number from 0.5 to 2, where 1 is the usual speed",
    "pitch": "a number of semitones from -6 to 6, where 0 is the usual pitch",
}
_PIPER_NAME = re.compile(r"[a-z]{2,3}_[A-Z]{2}-\w+-(x_low|low|medium|high)")

Gallery = Mapping[str, bytes]  # PNGs, by role
NO_GALLERY: Gallery = MappingProxyType({})

REFERENCE = "reference"  # the role of the picture that takes the portrait's place in the anchor
EXPRESSION = "emotion:"  # and then the card's own name for it, in lower case

MAX_APPEARANCE, MAX_ART_STYLE = 300, 200  # characters; a scene's prompt holds several of each


class Voice(Value):
    """How a character sounds."""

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


class DepthPrompt(Value):
    text: str
    depth: int = 4
    role: Role = "system"


class Card(Value):
    name: str
    nickname: str = ""
    tagline: str = ""  # one line for the catalogue; never in a prompt
    description: str = ""
    personality: str = ""
    speaking_style: str = ""
    boundaries: str = ""
    scenario: str = ""
    greetings: tuple[str, ...] = ()  # the first message, then the alternates; none is blank
    examples: str = ""
    system_prompt: str = ""
    post_history: str = ""
    depth_prompt: DepthPrompt | None = None
    lore: Lorebook | None = None
    relationship: Start | None = None  # with {{user}}; without one, a model reads it
    tags: tuple[str, ...] = ()
    creator: str = ""
    creator_notes: str = ""
    model: str | None = None
    preset: str | None = None
    style: Style | None = None  # read it through `styles.preferred_style`
    sampling: Sampling = Sampling()
    voice: Voice | None = None  # read it through `voice_of`, which has a default
    appearance: str = ""  # for pictures, like the next; never in a chat prompt
    art_style: str = ""
    unread: dict[str, Any] = {}  # what the file held besides, kept for export

    @property
    def called(self) -> str:
        """The name that stands for {{char}}."""
        return self.nickname or self.name


class World(Value):
    name: str
    tagline: str = ""
    rules: str = ""
    setting: str = ""  # where a story in this world opens
    lore: Lorebook | None = None


def style_from(written: object) -> Style | None:
    typed = " ".join(str(written or "").lower().split())
    found: Style | None = next((each for each in get_args(Style) if each == typed), None)
    if typed and not found:
        raise Refusal("A card's style is chat, scene, novel or “as written”, or is left empty.")
    return found


def voice_from(written: Mapping[str, object]) -> Voice:
    """A part that is missing or blank takes its usual value."""
    parts = {key: _tidied(key, written.get(key)) for key in VOICE_RULES}
    try:
        voice = Voice.model_validate({key: text for key, text in parts.items() if text})
    except ValidationError as error:
        raise _broken(str(error.errors()[0]["loc"][0])) from None
    if not voice.name.isprintable():
        raise _broken("name")
    if voice.engine == "piper" and not _PIPER_NAME.fullmatch(voice.name):
        raise Refusal(
            "A Piper voice has a name like en_US-john-medium. "
            "For a voice of the speech endpoint, set the engine to remote."
        )
    return voice


def voice_in_words(voice: Voice) -> str:
    """Such as "en_US-john-medium (Piper), 10% slower, 2 semitones lower"."""
    parts = [f"{voice.name} ({'Piper' if voice.engine == 'piper' else 'speech endpoint'})"]
    if voice.speaker:
        parts.append(f"speaker {voice.speaker}")
    if percent := round((voice.pace - 1) * 100):
        parts.append(f"{abs(percent)}% {'faster' if percent > 0 else 'slower'}")
    if steps := round(abs(voice.pitch), 2):
        unit = "semitone" if steps == 1 else "semitones"
        parts.append(f"{steps:g} {unit} {'higher' if voice.pitch > 0 else 'lower'}")
    return ", ".join(parts)


def _tidied(key: str, value: object) -> str:
    if not isinstance(value, str | int | float | None):
        raise _broken(key)
    text = "" if value is None else str(value).strip()
    return text if key == "name" else text.lower().replace(",", ".")


def _broken(key: str) -> Refusal:
    return Refusal(f"A voice's {key} is {VOICE_RULES[key]}.")


@dataclass(frozen=True)
class Anchor:
    """What every generated picture of one version of a character starts from."""

    name: str
    appearance: str
    art_style: str
    png: bytes | None
