"""Packets, and their encryption between the voice server and the bot."""

import itertools
import struct
from dataclasses import dataclass

from nacl.exceptions import CryptoError
from nacl.secret import Aead

SILENCE = b"\xf8\xff\xfe"
OPUS, VIDEO, RECEIVER_REPORT = 120, 101, 201
VERSION, PADDED, EXTENDED = 0x80, 0x20, 0x10
HEADER = struct.Struct(">BBHII")
EXTENSION_HEADER = b"\xbe\xde\0\2"  # one-byte elements, two words of them
EXTENSION = b"\x32\0\0\0\x10\x20\0\0"  # the time of sending, and the level
PADDING = bytes(6) + b"\7"
NONCE_BYTES = 4

_nonces = itertools.count()


@dataclass(frozen=True)
class Packet:
    header: bytes  # in the clear
    body: bytes
    cut_at: int | None = None

    def sealed(self, key):
        nonce = next(_nonces).to_bytes(NONCE_BYTES)
        box = Aead(key).encrypt(self.body, self.header, nonce.ljust(Aead.NONCE_SIZE, b"\0"))
        return (self.header + box.ciphertext + nonce)[: self.cut_at]


def media(frame, ssrc, sequence, timestamp, *, kind=OPUS, padding=False):
    flags = VERSION | EXTENDED | (PADDED if padding else 0)
    header = HEADER.pack(flags, kind, sequence % 2**16, timestamp % 2**32, ssrc)
    return Packet(header + EXTENSION_HEADER, EXTENSION + frame + (PADDING if padding else b""))


def receiver_report(ssrc):
    return Packet(struct.pack(">BBHI", VERSION | 1, RECEIVER_REPORT, 7, ssrc), bytes(24))


def opened(datagram, key):
    """The frame in one of the bot's packets, or None if `key` does not open it."""
    header, body = datagram[: HEADER.size], datagram[HEADER.size : -NONCE_BYTES]
    try:
        return Aead(key).decrypt(
            body, header, datagram[-NONCE_BYTES:].ljust(Aead.NONCE_SIZE, b"\0")
        )
    except CryptoError:
        return None
