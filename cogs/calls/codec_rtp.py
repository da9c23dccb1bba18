"""RTP packets (RFC 3550), under the transport encryption between us and the voice server."""

import struct
from dataclasses import dataclass
from typing import Final

from nacl.exceptions import CryptoError
from nacl.secret import Aead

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
