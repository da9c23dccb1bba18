"""The embedded recogniser. Everything here blocks.

Everything here blocks.

Whisper was trained on windows of 30 seconds, and the encoder's time goes with the window, however
little is said in it. So a call's utterance is tried in a window not much longer than itself.

Left at that, the decoder says everything over and over: it takes the sign to stop from the last
moments of a whole window. Those are therefore encoded once, from silence, and put after every
short window. A guess that still looks wrong is made again with the whole window.
"""

import functools
import os
import re
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bot.domain.speech import HEARING_RATE, Audio
from bot.errors import SetupError
from bot.providers.speech.codecs import Wave, to_wave
from bot.providers.speech.whisper_files import FORMS, TOKENIZER

_SOUNDS = re.compile(r"\[[^\]]*\]|\([^)]*\)|\*[^*]*\*|♪[^♪]*♪?")  # as in subtitles
_LOOP = re.compile(r"(\b.{8,}?)\W+\1|(.{2,}?)\2{3}", re.IGNORECASE)
_RUN = re.compile(r"(\D{1,40}?)\1{5,}")
_FILLER = re.compile(r"\W*(you|bye|thank you|thanks?( you)? for watching)\W*", re.IGNORECASE)
_MOST_HINT_CHARACTERS = 200
_MOST_CHARACTERS = 4000  # far more than can be said in one piece

FULL_SECONDS = 30
_LEAST_SECONDS = 3
_PADDING_SECONDS = 1
_ENDING_STATES, _ENDING_COPIES = 25, 4  # found by trial, on the base model
_FFT, _HOP = 400, 160  # samples
_MOST_HINT_TOKENS = 48
_MOST_TOKENS = 448

_loading = threading.Lock()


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


@dataclass(frozen=True, repr=False)
class Guess:
    text: str
    log_probability: float  # the mean for a token
    no_speech: float
    looped: bool

    @property
    def doubtful(self) -> bool:
        return self.looped or self.log_probability < -1

    @property
    def imagined(self) -> bool:
        return self.no_speech > 0.6 and (self.log_probability < -1 or is_filler(self.text))


class Whisper:
    def __init__(self, folder: Path, threads: int) -> None:
        os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # or idle threads spin
        import ctranslate2
        import tokenizers
        from faster_whisper.feature_extractor import FeatureExtractor

        self._tokenizer: Any = tokenizers.Tokenizer.from_file(str(folder / TOKENIZER))
        # Two workers share the weights, so that a call never waits for a voice message.
        self._model = ctranslate2.models.Whisper(
            str(folder), compute_type="int8", inter_threads=2, intra_threads=threads
        )
        self._view = ctranslate2.StorageView.from_array
        self._mel_filters = FeatureExtractor(self._model.n_mels).mel_filters
        silence = self._encode(Audio(bytes(HEARING_RATE)), FULL_SECONDS)
        self._ending = np.tile(silence[:, -_ENDING_STATES:], (1, _ENDING_COPIES, 1))

    def transcribe(self, audio: Audio, language: str | None, hint: str, quick: bool) -> str:
        """Takes up to 30 seconds at 16 kHz. With no language, it is detected."""
        short = min(FULL_SECONDS, max(_LEAST_SECONDS, audio.seconds + _PADDING_SECONDS))
        window = short if quick else FULL_SECONDS
        guess = self.guess(audio, language, hint, window)
        if guess.doubtful and not guess.imagined and window < FULL_SECONDS:
            guess = self.guess(audio, language, hint, FULL_SECONDS)
        return "" if guess.imagined else words_of(guess.text)

    def guess(self, audio: Audio, language: str | None, hint: str, window: float) -> Guess:
        states = self._encode(audio, window)
        if window < FULL_SECONDS:
            states = np.concatenate([states, self._ending], axis=1)
        heard = self._view(states)
        prompt = self._prompt(heard, language, hint)
        # Ends a loop early. Some scripts take several times as many tokens as English.
        a_second = 8 if language == "en" else 25
        most = min(_MOST_TOKENS // 2, 12 + int(a_second * audio.seconds))
        [result] = self._model.generate(
            heard,
            [prompt],
            beam_size=1,
            max_length=min(_MOST_TOKENS, max(2 * most, len(prompt) + most)),
            return_scores=True,
            return_no_speech_prob=True,
        )
        tokens = result.sequences_ids[0]
        text = self._tokenizer.decode(tokens)
        looped = len(tokens) >= most or repeats_itself(text)
        mean = result.scores[0] * len(tokens) / (len(tokens) + 1)  # the closing token counts too
        return Guess(text, mean, result.no_speech_prob, looped)

    def _encode(self, audio: Audio, window: float) -> NDArray[np.float32]:
        features = _spectrogram(to_wave(audio.samples), window, self._mel_filters)
        return np.array(self._model.encode(self._view(features[None])))

    def _prompt(self, heard: Any, language: str | None, hint: str) -> list[int]:
        number = self._tokenizer.token_to_id
        prompt = [number("<|startoftranscript|>")]
        if self._model.is_multilingual:
            given = number(f"<|{language}|>")
            spoken = given or number(self._model.detect_language(heard)[0][0][0])
            prompt += [spoken, number("<|transcribe|>")]
        if hint:
            tokens = self._tokenizer.encode(f" {hint}", add_special_tokens=False).ids
            plain = [token for token in tokens if token < number("<|endoftext|>")]
            prompt = [number("<|startofprev|>"), *plain[:_MOST_HINT_TOKENS], *prompt]
        return [*prompt, number("<|notimestamps|>")]


def _spectrogram(wave: Wave, window: float, mel_filters: Wave) -> NDArray[np.float32]:
    """As faster-whisper makes it, but without BLAS, whose threads would spin on every core."""
    frames = int(window * HEARING_RATE / _HOP) // 2 * 2
    whole = np.pad(np.pad(wave, (0, max(0, frames * _HOP - len(wave)))), _FFT // 2, "reflect")
    slices = np.lib.stride_tricks.sliding_window_view(whole, _FFT)[::_HOP][:frames]
    power = np.abs(np.fft.rfft(slices * np.hanning(_FFT + 1)[:-1].astype(np.float32))) ** 2
    levels = np.log10(np.einsum("mf,tf->mt", mel_filters, power).clip(1e-10))
    return np.ascontiguousarray((levels.clip(levels.max() - 8) + 4) / 4, np.float32)


_shared = functools.lru_cache(1)(Whisper)


def load(folder: Path, threads: int) -> Whisper:
    try:
        with _loading:
            return _shared(folder, threads)
    except Exception as error:  # both libraries raise bare Exceptions
        raise SetupError(
            f"{folder} holds no usable Whisper model. {FORMS} "
            "Delete a downloaded folder to fetch it again."
        ) from error


_TABLE = """
af afrikaans, am amharic, ar arabic العربية, as assamese, az azerbaijani, ba bashkir,
be belarusian, bg bulgarian български, bn bengali bangla, bo tibetan, br breton, bs bosnian,
ca catalan català, cs czech čeština, cy welsh cymraeg, da danish dansk, de german deutsch,
el greek ελληνικά, en english, es spanish español espanol castellano, et estonian eesti,
eu basque euskara, fa persian farsi فارسی, fi finnish suomi, fo faroese,
fr french français francais, gl galician, gu gujarati, ha hausa, haw hawaiian, he hebrew עברית,
hi hindi हिन्दी हिंदी, hr croatian hrvatski, ht haitian, hu hungarian magyar, hy armenian,
id indonesian indonesia, is icelandic íslenska, it italian italiano, ja japanese 日本語,
jw javanese, ka georgian, kk kazakh, km khmer, kn kannada, ko korean 한국어, la latin,
lb luxembourgish, ln lingala, lo lao, lt lithuanian lietuvių, lv latvian latviešu, mg malagasy,
mi maori māori, mk macedonian, ml malayalam, mn mongolian, mr marathi, ms malay melayu, mt maltese,
my burmese, ne nepali, nl dutch nederlands flemish, nn nynorsk, no norwegian norsk bokmål nb,
oc occitan, pa punjabi, pl polish polski, ps pashto, pt portuguese português portugues,
ro romanian română, ru russian русский, sa sanskrit, sd sindhi, si sinhala, sk slovak slovenčina,
sl slovenian slovenščina, sn shona, so somali, sq albanian shqip, sr serbian српски srpski,
su sundanese, sv swedish svenska, sw swahili kiswahili, ta tamil, te telugu, tg tajik, th thai ไทย,
tk turkmen, tl tagalog filipino, tr turkish türkçe, tt tatar, uk ukrainian українська, ur urdu,
uz uzbek, vi vietnamese việt, yi yiddish, yo yoruba,
zh chinese mandarin cantonese 中文 简体中文 繁體中文
"""
_CODES = {name: row.split()[0] for row in _TABLE.split(",") for name in row.split()}
_TAG = re.compile(r"([a-z]{2,3})([-_]\w+)*")


def language_code(written: str) -> str | None:
    """Knows "fr", "pt-BR", "French", "français" and "Latin American Spanish"."""
    written = written.strip().lower()
    if (tag := _TAG.fullmatch(written)) and tag[1] in _CODES:
        return _CODES[tag[1]]
    words = re.split(r"[\s,.;:()/-]+", written.replace("latin america", ""))
    # Short words such as "it" and "no" are codes only when they stand alone.
    names = (word for word in words if len(word) > 2 or not word.isascii())
    return next((_CODES[name] for name in names if name in _CODES), None)
