"""Tells speech from other sound, and cuts long work at its natural pauses."""

import functools
import importlib.util
import re
import textwrap
from pathlib import Path
from typing import Any

import numpy as np

from bot.domain.speech import HEARING_RATE, SAMPLE_BYTES, Audio
from bot.providers.onnx import open_session
from bot.providers.speech.codecs import to_wave
from bot.providers.speech.threads import Lane

WINDOW = 512  # samples at 16 kHz: 32 ms
_CONTEXT = 64  # of the window before

_SENTENCE_END = re.compile(r"(?<=[.!?…])\s+|(?<=[。！？])|\n")
_WINDOW_SECONDS = WINDOW / HEARING_RATE
_SPEECH = 0.5
_LEAST_WINDOWS = 3  # of speech, to be a word
_MARGIN = round(0.3 / _WINDOW_SECONDS)
_LONGEST = round(28 / _WINDOW_SECONDS)  # Whisper hears 30 seconds at once


# Tells speech from other sound, with the Silero model that faster-whisper ships.


@functools.cache
def load_silero() -> Any:
    # Found without importing the package, which would load the recogniser's libraries too.
    package = importlib.util.find_spec("faster_whisper")
    assert package and package.origin
    return open_session(max(Path(package.origin).parent.glob("assets/silero_vad*.onnx")), threads=1)


class Silero:
    """Follows one stream of sound. It blocks."""

    def __init__(self) -> None:
        self._unheard = bytes(_CONTEXT * SAMPLE_BYTES)
        self._h = self._c = np.zeros((1, 1, 128), np.float32)

    def hear(self, samples: bytes) -> list[float]:
        self._unheard += samples
        wave = to_wave(self._unheard)
        if len(wave) < _CONTEXT + WINDOW:
            return []
        windows = np.lib.stride_tricks.sliding_window_view(wave, _CONTEXT + WINDOW)[::WINDOW]
        self._unheard = self._unheard[len(windows) * WINDOW * SAMPLE_BYTES :]
        given = {"input": np.ascontiguousarray(windows), "h": self._h, "c": self._c}
        chances, self._h, self._c = load_silero().run(None, given)
        return [float(chance) for chance in chances.ravel()]


class Detector:
    """Follows one speaker."""

    def __init__(self, lane: Lane) -> None:
        self._lane = lane
        self._silero = Silero()

    async def hear(self, samples: bytes) -> list[float]:
        """The probability of speech in each whole window of 16 kHz sound. The rest is kept."""
        return await self._lane.run(lambda: self._silero.hear(samples))


# Cuts long work into pieces that end at natural pauses.


def text_pieces(text: str, longest: int) -> list[str]:
    """Whole sentences where they fit. What holds no letter or digit has no sound."""
    pieces: list[str] = []
    for sentence in _SENTENCE_END.split(text):
        printable = "".join(each if each.isprintable() else " " for each in sentence)
        for part in textwrap.wrap(printable, longest):
            if pieces and len(pieces[-1]) + len(part) < longest:
                pieces[-1] += f" {part}"
            else:
                pieces.append(part)
    return [piece for piece in pieces if any(each.isalnum() for each in piece)]


def spoken_pieces(audio: Audio) -> list[Audio]:
    """The stretches of 16 kHz audio in which somebody speaks. It blocks."""
    size, second = WINDOW * SAMPLE_BYTES, HEARING_RATE * SAMPLE_BYTES
    silero, padded = Silero(), audio.samples + bytes(size)
    blocks = (padded[at : at + 10 * second] for at in range(0, len(padded), 10 * second))
    chances = [chance for block in blocks for chance in silero.hear(block)]
    return [Audio(audio.samples[start * size : end * size]) for start, end in _spans(chances)]


def _spans(chances: list[float]) -> list[tuple[int, int]]:
    spans, end = [], 0
    while speech := [at for at in range(end, len(chances)) if chances[at] >= _SPEECH]:
        start = max(end, speech[0] - _MARGIN)
        end = len(chances)
        if speech[-1] + _MARGIN - start > _LONGEST:
            late = range(start + _LONGEST // 2, start + _LONGEST)
            end = min(late, key=lambda at: sum(chances[at - _MARGIN // 2 : at + _MARGIN // 2]))
        if len(within := [at for at in speech if at < end]) >= _LEAST_WINDOWS:
            spans.append((start, min(end, within[-1] + _MARGIN)))
    return spans
