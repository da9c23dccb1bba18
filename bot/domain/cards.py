"""A voice as people write it, in a form or a file, and as they are told of it."""

import re
from collections.abc import Mapping

from pydantic import ValidationError

from bot.domain.cards_voices import Voice
from bot.errors import Refusal

RULES = {
    "engine": "piper, which is built in, or remote, for the bot's speech endpoint",
    "name": "one line of up to 80 characters, such as en_US-john-medium or alloy",
    "speaker": "a whole number from 0 to 9999, for a Piper voice that has several",
    "pace": "a number from 0.5 to 2, where 1 is the usual speed",
    "pitch": "a number of semitones from -6 to 6, where 0 is the usual pitch",
}
_PIPER_NAME = re.compile(r"[a-z]{2,3}_[A-Z]{2}-\w+-(x_low|low|medium|high)")


def voice_from(written: Mapping[str, object]) -> Voice:
    """A part that is missing or blank takes its usual value."""
    parts = {key: _tidied(key, written.get(key)) for key in RULES}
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


def in_words(voice: Voice) -> str:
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
    return Refusal(f"A voice's {key} is {RULES[key]}.")
