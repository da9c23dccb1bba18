"""Between `Audio` and arrays."""

import numpy as np
from numpy.typing import NDArray

from bot.domain.speech_audio import SAMPLE_BYTES, Audio

Wave = NDArray[np.float32]  # from -1 to 1

_FULL_SCALE = 32768
_QUIET = 0.02  # of the loudest sample
_LEAD_SECONDS = 0.02  # keeps the start of a soft consonant


def to_wave(samples: bytes) -> Wave:
    whole = np.frombuffer(samples, "<i2", len(samples) // SAMPLE_BYTES)
    return whole.astype(np.float32) / np.float32(_FULL_SCALE)


def to_audio(wave: Wave, rate: int) -> Audio:
    scaled = np.clip(wave * _FULL_SCALE, -_FULL_SCALE, _FULL_SCALE - 1)
    return Audio(scaled.astype("<i2").tobytes(), rate)


def trimmed(audio: Audio, pause_seconds: float) -> Audio:
    """Starts with sound, and ends with a pause of the given length."""
    loudness = np.abs(to_wave(audio.samples))
    if not loudness.any():
        return Audio(b"", audio.rate)
    loud = np.flatnonzero(loudness > loudness.max() * _QUIET)
    start = max(0, int(loud[0]) - int(_LEAD_SECONDS * audio.rate)) * SAMPLE_BYTES
    end = (int(loud[-1]) + int(pause_seconds * audio.rate)) * SAMPLE_BYTES
    return Audio(audio.samples[start:end].ljust(end - start, b"\0"), audio.rate)
