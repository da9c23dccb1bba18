"""Mono Opus, from the library inside PyAV's wheel.

discord.py's binding is fixed at 48 kHz stereo, and PyAV's cannot conceal a lost packet.
"""

import ctypes
import weakref
from ctypes import c_char_p, c_int, c_void_p
from functools import cache
from pathlib import Path

import av

from bot.domain.speech_audio import HEARING_RATE, SAMPLE_BYTES
from bot.engine.calls.interfaces import PLAYING_RATE
from bot.errors import DeliveryError

FRAME_SECONDS = 0.02
FRAME_SAMPLES = round(PLAYING_RATE * FRAME_SECONDS)
SILENCE = b"\xf8\xff\xfe"

_LONGEST_PACKET_BYTES = 1275
_LONGEST_PACKET_SECONDS = 0.12
_APPLICATION_AUDIO = 2049
_SET_BITRATE, _SET_COMPLEXITY, _SET_PREDICTION_DISABLED = 4002, 4010, 4042
# Each frame stands alone. One predicted from the last fades in for 100 ms after a pause or a loss.
_SETTINGS = {_SET_BITRATE: 64_000, _SET_COMPLEXITY: 5, _SET_PREDICTION_DISABLED: 1}
_SIGNATURES = {
    "opus_encoder_create": (c_void_p, [c_int, c_int, c_int, c_void_p]),
    "opus_encoder_ctl": (c_int, [c_void_p, c_int]),
    "opus_encode": (c_int, [c_void_p, c_char_p, c_int, c_char_p, c_int]),
    "opus_encoder_destroy": (None, [c_void_p]),
    "opus_decoder_create": (c_void_p, [c_int, c_int, c_void_p]),
    "opus_decode": (c_int, [c_void_p, c_char_p, c_int, c_char_p, c_int, c_int]),
    "opus_decoder_destroy": (None, [c_void_p]),
}


@cache
def library() -> ctypes.CDLL:
    package = Path(av.__file__).parent
    folders = package.with_name("av.libs"), package / ".dylibs"  # Linux, macOS
    found = [path for folder in folders for path in folder.glob("libopus[-.]*")]
    if not found:
        raise DeliveryError(
            "I cannot join calls, as the Opus library is missing. "
            "The bot's operator can get it by installing the av package from a wheel."
        )
    opus = ctypes.CDLL(str(found[0]))
    for name, (result, arguments) in _SIGNATURES.items():
        function = getattr(opus, name)
        function.restype, function.argtypes = result, arguments
    return opus


class Encoder:
    def __init__(self) -> None:
        self._state = library().opus_encoder_create(PLAYING_RATE, 1, _APPLICATION_AUDIO, None)
        weakref.finalize(self, library().opus_encoder_destroy, self._state)
        for request, value in _SETTINGS.items():
            library().opus_encoder_ctl(self._state, request, c_int(value))

    def encode(self, samples: bytes) -> bytes:
        """One frame. If the samples fall short of that, the rest is silence."""
        whole = samples.ljust(FRAME_SAMPLES * SAMPLE_BYTES, b"\0")
        frame = ctypes.create_string_buffer(_LONGEST_PACKET_BYTES)
        size = library().opus_encode(self._state, whole, FRAME_SAMPLES, frame, len(frame))
        if size < 0:
            raise RuntimeError(f"Opus could not encode: error {size}")
        return frame.raw[:size]


class Decoder:
    """Decodes straight to HEARING_RATE: libopus mixes down and filters out what is too high."""

    def __init__(self) -> None:
        self._state = library().opus_decoder_create(HEARING_RATE, 1, None)
        weakref.finalize(self, library().opus_decoder_destroy, self._state)
        self._frame_samples = round(HEARING_RATE * FRAME_SECONDS)

    def decode(self, frame: bytes) -> bytes:
        """Gives nothing for a damaged frame."""
        samples = self._decode(frame, round(HEARING_RATE * _LONGEST_PACKET_SECONDS))
        self._frame_samples = len(samples) // SAMPLE_BYTES or self._frame_samples
        return samples

    def conceal(self, lost: int, following: bytes) -> bytes:
        """Guesses at lost frames. The frame that follows may carry a rough copy of the last."""
        guesses = [self._decode(None, self._frame_samples) for _ in range(lost - 1)]
        return b"".join([*guesses, self._decode(following, self._frame_samples, previous=True)])

    def _decode(self, frame: bytes | None, most: int, previous: bool = False) -> bytes:
        samples = ctypes.create_string_buffer(most * SAMPLE_BYTES)
        size = len(frame or b"")
        count = library().opus_decode(self._state, frame, size, samples, most, previous)
        return samples.raw[: max(count, 0) * SAMPLE_BYTES]
