"""A call's sound on the wire: mono Opus frames in encrypted RTP packets."""

import ctypes
import struct
import weakref
from ctypes import c_char_p, c_int, c_void_p
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Final

import av
from nacl.exceptions import CryptoError
from nacl.secret import Aead

from bot.domain.speech import HEARING_RATE, SAMPLE_BYTES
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
    """The libopus inside PyAV's wheel.

    discord.py's binding is fixed at 48 kHz stereo, and PyAV's cannot conceal a lost packet.
    """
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


# RTP packets (RFC 3550), under the transport encryption between us and the voice server.


MODE: Final = "aead_xchacha20_poly1305_rtpsize"  # the one that every voice server must offer
SEQUENCES = 1 << 16

_HEADER = struct.Struct(">BBHII")
_VERSION_MASK, _VERSION_2 = 0xC0, 0x80
_PADDED, _EXTENDED, _CSRC_COUNT = 0x20, 0x10, 0x0F
_TYPE_MASK, _OPUS = 0x7F, 120
_WORD = 4


@dataclass(frozen=True, repr=False)
class Packet:
    """Audio that is still encrypted."""

    ssrc: int
    sequence: int
    datagram: bytes

    def open(self, key: bytes) -> bytes | None:
        """The payload without extensions or padding, or None if the packet is not genuine."""
        data, flags = self.datagram, self.datagram[0]
        clear, extension = _HEADER.size + _WORD * (flags & _CSRC_COUNT), 0
        if flags & _EXTENDED:  # Its length is in the clear, and its body is encrypted.
            clear += _WORD
            extension = _WORD * int.from_bytes(data[clear - 2 : clear])
        if len(data) < clear + Aead.MACBYTES + _WORD:
            return None
        try:
            body = Aead(key).decrypt(data[clear:-_WORD], data[:clear], _nonce(data[-_WORD:]))
        except CryptoError:
            return None
        padding = body[-1] if flags & _PADDED and body else 0
        return body[extension : len(body) - padding] if extension + padding <= len(body) else None


def parse(datagram: bytes) -> Packet | None:
    """None for RTCP, video and whatever else is not audio."""
    if len(datagram) < _HEADER.size:
        return None
    flags, kind, sequence, _, ssrc = _HEADER.unpack_from(datagram)
    if flags & _VERSION_MASK != _VERSION_2 or kind & _TYPE_MASK != _OPUS:
        return None
    return Packet(ssrc, sequence, datagram)


def seal(payload: bytes, key: bytes, ssrc: int, count: int, timestamp: int) -> bytes:
    """`count` is the number of packets sent before this one."""
    header = _HEADER.pack(_VERSION_2, _OPUS, count % SEQUENCES, timestamp % (1 << 32), ssrc)
    counter = count.to_bytes(_WORD)
    return header + Aead(key).encrypt(payload, header, _nonce(counter)).ciphertext + counter


def _nonce(counter: bytes) -> bytes:
    return counter.ljust(Aead.NONCE_SIZE, b"\0")
