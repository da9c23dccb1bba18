"""Doctor's checks of voice. Each describes what it found or raises SetupError."""

import re
import time
from importlib import metadata

from bot.domain.base_progress import Progress
from bot.domain.cards_voices import Voice
from bot.domain.speech_audio import HEARING_RATE, Audio
from bot.errors import ModelError, SetupError
from bot.providers.speech import codecs
from bot.providers.speech.piper_choices import PIPER_CHOICES
from bot.providers.speech.service import missing_packages, open_speech
from bot.settings import Settings

DAVEY = "0.1.7"
_SENTENCE = "Good morning, and welcome to the story."
_INSTALL = "Run scripts/start, or in an environment of your own: pip install '.[voice]'"


async def check_packages() -> str:
    if missing := missing_packages():
        raise SetupError(f"The voice extra lacks {', '.join(missing)}. {_INSTALL}")
    if (found := metadata.version("davey")) != DAVEY:
        raise SetupError(
            f"davey is {found}, and calls are silent with any but {DAVEY}. Delete .venv and run "
            f"scripts/start, or in an environment of your own: pip install davey=={DAVEY}"
        )
    try:
        await codecs.decode(await codecs.to_ogg(Audio(bytes(HEARING_RATE))), most_seconds=1)
    except Exception as error:  # a broken build can fail in any way
        raise SetupError(
            f"Opus does not work ({type(error).__name__}). Install the av package from its "
            "wheel: pip install --force-reinstall --only-binary av av"
        ) from error
    return f"the extra is installed, with davey {DAVEY} and Opus"


def voices_to_check(settings: Settings) -> dict[str, Voice]:
    voices = {"Speech": PIPER_CHOICES[0].voice}
    if settings.speech_base_url and settings.speech_voices:
        voices["Speech server"] = Voice(engine="remote", name=settings.speech_voices[0])
    return voices


async def check_speech(settings: Settings, voice: Voice, progress: Progress) -> str:
    """Says a sentence, and has the recogniser write it down."""
    async with open_speech(settings, progress) as speech:
        try:
            await speech.prepare(voice)
            await speech.prepare_hearing()
            began = time.monotonic()
            audio = await speech.say(_SENTENCE, voice)
            said = time.monotonic()
            heard = await speech.transcribe(audio, language="en")
            ended = time.monotonic()
        except ModelError as error:
            raise SetupError(f"{error} {error.remedy}".strip()) from error
    field = "TRANSCRIPTION" if settings.transcription_base_url else "LOCAL_TRANSCRIPTION"
    if 2 * len(_words(heard) & _words(_SENTENCE)) < len(_words(_SENTENCE)):
        raise SetupError(
            f"{voice.name} said {_SENTENCE!r}, and {heard[:100]!r} was heard. "
            f"Check GREENROOM_{field}_MODEL."
        )
    return f"{voice.name} spoke in {said - began:.1f} s, and was understood in {ended - said:.1f} s"


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))
