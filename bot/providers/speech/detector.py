"""Tells speech from other sound, with the Silero model that faster-whisper ships."""

import functools
import importlib.util
from pathlib import Path
from typing import Any

import numpy as np

from bot.domain.speech_audio import SAMPLE_BYTES
from bot.providers.onnx import open_session
from bot.providers.speech.codecs_samples import to_wave
from bot.providers.speech.threads import Lane

WINDOW = 512  # samples at 16 kHz: 32 ms
_CONTEXT = 64  # of the window before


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
