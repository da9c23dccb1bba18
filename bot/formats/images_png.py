"""PNG chunks. Pillow misses text that follows the pixels, where most cards keep it."""

import struct
import zlib
from dataclasses import dataclass

from bot.errors import BadFile
from bot.formats.files import MAX_PNG_CHUNKS, MAX_TEXT_BYTES, check_count, check_size

SIGNATURE = b"\x89PNG\r\n\x1a\n"
_PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT")
_TEXT_CHUNKS = (b"tEXt", b"zTXt", b"iTXt")


@dataclass(frozen=True, slots=True)
class Chunk:
    kind: bytes
    whole: memoryview  # with its length, kind and checksum

    @property
    def body(self) -> memoryview:
        return self.whole[8:-4]

    @property
    def intact(self) -> bool:
        return zlib.crc32(self.whole[4:-4]) == int.from_bytes(self.whole[-4:])

    @property
    def keyword(self) -> bytes:
        return bytes(self.body[:80]).partition(b"\0")[0] if self.kind in _TEXT_CHUNKS else b""

    def text(self) -> bytes:
        check_size(len(self.body), MAX_TEXT_BYTES, "The data inside this picture")
        rest = bytes(self.body[len(self.keyword) + 1 :])
        if self.kind == b"zTXt":
            return _inflate(rest[1:])
        if self.kind == b"iTXt":
            text = rest[2:].split(b"\0", 2)[-1]
            return _inflate(text) if rest[:1] == b"\1" else text
        return rest


class Png:
    def __init__(self, data: bytes) -> None:
        self.chunks: list[Chunk] = []
        self.complete = False
        view, start = memoryview(data), len(SIGNATURE)
        while start + 12 <= len(data) and not self.complete:
            length, kind = struct.unpack_from(">I4s", data, start)
            end = start + 12 + length
            if end > len(data) or not kind.isalpha():
                break
            self.chunks.append(Chunk(kind, view[start:end]))
            check_count(len(self.chunks), MAX_PNG_CHUNKS, "PNG chunks")
            start, self.complete = end, kind == b"IEND"

    def text_chunk(self, keyword: str) -> Chunk | None:
        wanted = keyword.lower().encode()
        return next((chunk for chunk in self.chunks if chunk.keyword.lower() == wanted), None)

    def exif(self) -> bytes:
        return next((bytes(chunk.body) for chunk in self.chunks if chunk.kind == b"eXIf"), b"")

    def pixels_with(self, texts: dict[str, bytes]) -> bytes:
        """The still picture, with these texts and no other metadata."""
        pixels = [chunk.whole for chunk in self.chunks if chunk.kind in _PIXEL_CHUNKS]
        added = [_chunk(b"tEXt", name.encode() + b"\0" + text) for name, text in texts.items()]
        return b"".join([SIGNATURE, *pixels, *added, _chunk(b"IEND", b"")])


def _chunk(kind: bytes, body: bytes) -> bytes:
    return len(body).to_bytes(4) + kind + body + zlib.crc32(kind + body).to_bytes(4)


def _inflate(data: bytes) -> bytes:
    try:
        text = zlib.decompressobj().decompress(data, MAX_TEXT_BYTES + 1)
    except zlib.error:
        raise BadFile("The compressed data inside this picture is damaged.") from None
    check_size(len(text), MAX_TEXT_BYTES, "Once inflated, the data inside this picture")
    return text
