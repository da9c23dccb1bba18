"""Speaking and hearing, by whichever engines are set up."""

import asyncio
import importlib.util
import logging
import os
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import aclosing, asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any

from bot.domain.base import Progress, no_progress
from bot.domain.budgets import UNMETERED, Meter
from bot.domain.cards import Voice
from bot.domain.speech import HEARING_RATE, Audio
from bot.errors import BadFile, LanguageUnspoken, ModelError, Refusal, SetupError, VoiceUnavailable
from bot.providers.speech import languages, piper, remote, voices, whisper, whisper_files
from bot.providers.speech.codecs import resample
from bot.providers.speech.detector import Detector, load_silero, spoken_pieces, text_pieces
from bot.providers.speech.piper import PIPER_CHOICES, Choice
from bot.providers.speech.threads import Downloads, Lane
from bot.providers.speech.whisper import hint_of, language_code, words_of
from bot.settings import Settings
from bot.tasks import Tasks

log = logging.getLogger(__name__)

MOST_SECONDS = 300
MOST_CHARACTERS = 12_000
_EXTRA = ("av", "davey", "faster_whisper", "nacl", "piper")
_PIPER_CHARACTERS = 240
URGENT_WAIT_SECONDS = 5  # for a stand-in to be made ready
_THREADS = min(4, os.cpu_count() or 1)


def missing_packages() -> list[str]:
    return [name for name in _EXTRA if not importlib.util.find_spec(name)]


class Speech:
    """`urgent` marks a live call's work, which has threads of its own and is given way to."""

    def __init__(
        self, settings: Settings, progress: Progress = no_progress, meter: Meter = UNMETERED
    ) -> None:
        self.enabled = settings.voice and not missing_packages()
        self._settings, self._progress = settings, progress
        self._closed = False
        self._downloads = Downloads[Path]()
        self._detecting, self._loading = Lane("detecting"), Lane("loading")
        self._hearing, self._speaking = Lane("hearing"), Lane("speaking")
        self._patient = Lane("patient", gives_way_to=(self._hearing, self._speaking))
        self._whisper: whisper.Whisper | None = None
        self._speaker = self._scribe = None
        if url := settings.speech_base_url:
            key, model = settings.speech_api_key, settings.speech_model
            self._speaker = remote.SpeechEndpoint(url, key, model, meter)
        if url := settings.transcription_base_url:
            key, model = settings.transcription_api_key, settings.transcription_model_name
            self._scribe = remote.TranscriptionEndpoint(url, key, model, meter)

    def require(self) -> None:
        if not self._settings.voice:
            raise Refusal(
                "Voice is switched off. Whoever runs this bot can set GREENROOM_VOICE=true and "
                "start it again with scripts/start, which installs what voice needs."
            )
        if not self.enabled:
            raise Refusal(
                "Voice is not installed. Whoever runs this bot can start it again with "
                "scripts/start, or install Greenroom with its voice extra."
            )

    def choices(self) -> Sequence[Choice]:
        names = self._settings.speech_voices if self._speaker else ()
        served = (Voice(engine="remote", name=name) for name in names)
        return [*(Choice(v, f"{v.name}: from the speech server") for v in served), *PIPER_CHOICES]

    def detector(self) -> Detector:
        self.require()
        return Detector(self._detecting)

    async def prepare(self, voice: Voice) -> None:
        self.require()
        if voice.engine == "remote":
            self._server_of(voice)
        else:
            await self._piper(voice)

    async def prepare_language(self, text: str, voice: Voice, language: str = "") -> None:
        """Readies any stand-in that `say` would need. Without a text, the one for `language`."""
        if text:
            needed = [each for each, _ in await self._cast(text, voice, language)]
        else:
            needed = [voices.speaker_of(code, voice)] if (code := language_code(language)) else []
        for stand_in in set(needed) - {voice}:
            await self._prepare_stand_in(stand_in, urgent=False)

    def language_in(self, text: str, voice: Voice, language: str = "") -> str:
        """The code of the language that most of a short text is in."""
        expected = [language_code(language), voices.language_of(voice), "en"]
        return languages.main_language(text, list(filter(None, expected)))

    async def prepare_hearing(self) -> None:
        self.require()
        await self._loading.run(load_silero)
        if not self._scribe:
            await self._recogniser()

    async def say(
        self,
        text: str,
        voice: Voice,
        rate: int = 48_000,
        *,
        language: str = "",
        urgent: bool = False,
    ) -> Audio:
        """Text with nothing to pronounce gives empty audio.

        A stand-in says what is in a language that the voice does not know. `language` is the one
        that the text is likely to be in.
        """
        await self.prepare(voice)
        parts = await self._cast(text, voice, language)
        for stand_in in {each for each, _ in parts} - {voice}:
            await self._prepare_stand_in(stand_in, urgent=urgent)
        spoken = [await self._say(words, each, rate, urgent) for each, words in parts]
        return Audio(b"".join(each.samples for each in spoken), rate)

    async def transcribe(
        self, audio: Audio, *, language: str = "", names: Iterable[str] = (), urgent: bool = False
    ) -> str:
        """Empty when there are no words. `names` are spelling hints."""
        self.require()
        if audio.seconds > MOST_SECONDS:
            raise BadFile(f"At most {MOST_SECONDS // 60} minutes can be transcribed at once.")
        lane = self._hearing if urgent else self._patient
        code = language_code(language or self._settings.speech_language)
        hint, heard = hint_of(names), []
        for piece in await lane.run(lambda: spoken_pieces(resample(audio, HEARING_RATE))):
            if self._scribe:
                heard.append(words_of(await self._scribe.transcribe(piece, code, hint, urgent)))
            else:
                model = await self._recogniser()
                heard.append(await lane.run(partial(model.transcribe, piece, code, hint, urgent)))
        return " ".join(filter(None, heard))

    async def aclose(self) -> None:
        self._closed = True
        lanes = (self._detecting, self._loading, self._hearing, self._speaking, self._patient)
        for part in (*lanes, self._speaker, self._scribe):
            if part:
                await part.aclose()

    async def _cast(self, text: str, voice: Voice, language: str) -> list[tuple[Voice, str]]:
        if len(text) > MOST_CHARACTERS:
            raise Refusal(f"At most {MOST_CHARACTERS:,} characters can be read aloud at once.")
        cast = partial(voices.cast, text, voice, language_code(language))
        return cast() if len(text) <= _PIPER_CHARACTERS else await asyncio.to_thread(cast)

    async def _prepare_stand_in(self, voice: Voice, *, urgent: bool) -> None:
        language = languages.name_of(voices.language_of(voice) or "")
        try:
            async with asyncio.timeout(URGENT_WAIT_SECONDS if urgent else None):
                await self.prepare(voice)
        except TimeoutError:  # its download goes on
            raise LanguageUnspoken(language, "a voice that does is still on its way.") from None
        except VoiceUnavailable as error:
            cause = f"{voice.name}, which does, cannot be had just now."
            raise LanguageUnspoken(language, cause, f"{error} {error.remedy}") from error

    async def _say(self, text: str, voice: Voice, rate: int, urgent: bool) -> Audio:
        lane = self._speaking if urgent else self._patient
        # Played faster, sound is higher. So it is made slower by as much.
        shift = 2 ** (voice.pitch / 12)
        longest = remote.LONGEST_TEXT if voice.engine == "remote" else _PIPER_CHARACTERS
        spoken = []
        for piece in text_pieces(text, longest):
            audio = await self._synthesise(piece, voice, voice.pace / shift, urgent)
            shifted = Audio(audio.samples, round(audio.rate * shift))
            spoken.append(await lane.run(partial(resample, shifted, rate)))
        return Audio(b"".join(each.samples for each in spoken), rate)

    async def _synthesise(self, text: str, voice: Voice, speed: float, urgent: bool) -> Audio:
        if voice.engine == "piper":
            work = partial(piper.synthesise, await self._piper(voice), text, voice.speaker, speed)
            return await (self._speaking if urgent else self._patient).run(work)
        speaker = self._server_of(voice)
        try:
            return await speaker.synthesise(text, voice.name, speed, urgent)
        except ModelError as error:
            cause = str(error).replace("The", "the", 1)
            raise VoiceUnavailable(voice.name, cause, error.remedy) from error

    def _server_of(self, voice: Voice) -> remote.SpeechEndpoint:
        if not self._speaker:
            cause = "it belongs to a speech server, and this bot has none."
            raise VoiceUnavailable(voice.name, cause, "Set GREENROOM_SPEECH_BASE_URL.")
        return self._speaker

    async def _piper(self, voice: Voice) -> Any:
        cache = self._settings.cache_dir
        fetch = partial(piper.download, voice, cache, self._report)
        model = piper.on_disk(voice, cache) or await self._downloads.run(voice.name, fetch)
        load = partial(piper.load, voice, model, _THREADS)
        loaded = piper.in_memory(model) or await self._loading.run(load)
        piper.require_speaker(voice, loaded)
        return loaded

    async def _recogniser(self) -> whisper.Whisper:
        if not self._whisper:
            name, cache = self._settings.local_transcription_model, self._settings.cache_dir
            fetch = partial(whisper_files.download, name, cache, self._report)
            try:
                at = whisper_files.on_disk(name, cache) or await self._downloads.run(name, fetch)
                self._whisper = await self._loading.run(partial(whisper.load, at, _THREADS))
            except SetupError as error:
                message = "Speech cannot be recognised, because its model could not be loaded."
                raise ModelError(message, str(error)) from error
        return self._whisper

    def _report(self, task: str, done: int, total: int | None) -> None:
        if self._closed:
            raise SetupError("The download was stopped. It will resume at the next start.")
        self._progress(task, done, total)


@asynccontextmanager
async def open_speech(
    settings: Settings, progress: Progress = no_progress, meter: Meter = UNMETERED
) -> AsyncIterator[Speech]:
    """Returns at once. The recogniser is prepared in the background."""
    async with aclosing(Speech(settings, progress, meter)) as speech, Tasks() as tasks:
        if settings.voice:
            _warn_of_retirements(settings)
            tasks.spawn("preparing the recogniser", _get_ready(speech))
        yield speech


def _warn_of_retirements(settings: Settings) -> None:
    for at_openai, model in (
        (settings.speaks_at_openai, settings.speech_model),
        (settings.transcribes_at_openai, settings.transcription_model_name),
    ):
        if at_openai and (notice := remote.retirement(model)):
            log.warning("%s", notice)


async def _get_ready(speech: Speech) -> None:
    try:
        await speech.prepare_hearing()
    except ModelError as error:
        log.warning("%s %s", error, error.remedy)
    except Refusal as error:
        log.warning("%s", error)
