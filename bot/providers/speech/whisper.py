"""The embedded recogniser. Everything here blocks.

Whisper was trained on windows of 30 seconds, and the encoder's time goes with the window, however
little is said in it. So a call's utterance is tried in a window not much longer than itself.

Left at that, the decoder says everything over and over: it takes the sign to stop from the last
moments of a whole window. Those are therefore encoded once, from silence, and put after every
short window. A guess that still looks wrong is made again with the whole window.
"""

import functools
import os
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bot.domain.speech_audio import HEARING_RATE, Audio
from bot.errors import SetupError
from bot.providers.speech.codecs_samples import Wave, to_wave
from bot.providers.speech.whisper_files import FORMS, TOKENIZER
from bot.providers.speech.whisper_transcripts import is_filler, repeats_itself, words_of

FULL_SECONDS = 30
_LEAST_SECONDS = 3
_PADDING_SECONDS = 1
_ENDING_STATES, _ENDING_COPIES = 25, 4  # found by trial, on the base model
_FFT, _HOP = 400, 160  # samples
_MOST_HINT_TOKENS = 48
_MOST_TOKENS = 448

_loading = threading.Lock()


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
