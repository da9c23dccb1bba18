"""Any picture to a small PNG with no metadata, and the raw PNG chunks and EXIF fields."""

import io
import re
import struct
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from PIL import Image

from bot.errors import BadFile
from bot.formats.files import (
    MAX_FILE_BYTES,
    MAX_PIXELS,
    MAX_PNG_CHUNKS,
    MAX_TEXT_BYTES,
    PICTURE_SIDE,
    TooLarge,
    check_count,
    check_size,
)

PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT")
_TEXT_CHUNKS = (b"tEXt", b"zTXt", b"iTXt")

_ORIENTATION, _EXIF_DIRECTORY, _USER_COMMENT = 0x0112, 0x8769, 0x9286

_PICTURE_START = re.compile(
    rb"\x89PNG\r\n\x1a\n|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|....ftypavi[fs]", re.S
)
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "AVIF")
_AVATAR_SIDE = 128
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_TOO_MANY_PIXELS = f"The picture is too large: the limit is {MAX_PIXELS:,} pixels. Scale it down."

# Pillow warns of pictures that we refuse ourselves, and of damage to metadata that we drop.
warnings.simplefilter("ignore", Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.\w+ImagePlugin")


def is_picture(data: bytes) -> bool:
    return _PICTURE_START.match(data) is not None


def read_picture(data: bytes, side: int = PICTURE_SIDE) -> bytes:
    check_size(len(data), MAX_FILE_BYTES, "The picture")
    if not is_picture(data):
        raise BadFile("This is not a PNG, JPEG, WebP, GIF or AVIF picture.")
    if data.startswith(PNG_SIGNATURE):
        data = Png(data).pixels_with({})  # Pillow refuses text as long as a large card's
    with _opened(data) as image:
        turn = _UPRIGHT.get(_exif_orientation(image.info.get("exif", b"")))
        small = _shrink(image, side)
        return _as_png(small if turn is None else small.transpose(turn))


def as_avatar(picture: bytes) -> bytes:
    """A small square of a stored picture. Of a standing figure, the top, where the face is."""
    with _opened(picture) as image:
        side = min(image.size)
        left = (image.width - side) // 2
        return _as_png(_shrink(image.crop((left, 0, left + side, side)), _AVATAR_SIDE))


def read_exif(data: bytes) -> bytes:
    with _opened(data) as image:
        return bytes(image.info.get("exif", b""))


def placeholder() -> bytes:
    return _as_png(Image.new("RGB", (PICTURE_SIDE, PICTURE_SIDE), "#3f6b57"))


@contextmanager
def _opened(data: bytes) -> Iterator[Image.Image]:
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            yield image
    except Image.DecompressionBombError:
        raise TooLarge(_TOO_MANY_PIXELS) from None
    except Exception:  # Pillow's decoders raise errors of many kinds on damaged data
        raise BadFile("The picture is damaged or cut off. Download it again.") from None


def _shrink(image: Image.Image, side: int) -> Image.Image:
    image.draft(None, (2 * side, 2 * side))
    if image.mode == "I;16":
        image = image.point(lambda level: level / 256)
    mode = "RGBA" if image.has_transparency_data else "RGB"
    if image.mode != mode:
        image = image.convert(mode)
    image.thumbnail((side, side), Image.Resampling.LANCZOS)
    return image


def _as_png(image: Image.Image) -> bytes:
    out = io.BytesIO()
    Image.frombytes(image.mode, image.size, image.tobytes()).save(out, "PNG")
    return out.getvalue()


@dataclass(frozen=True, slots=True)
class PngChunk:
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
    """Its chunks. Pillow misses text that follows the pixels, where most cards keep it."""

    def __init__(self, data: bytes) -> None:
        self.chunks: list[PngChunk] = []
        self.complete = False
        view, start = memoryview(data), len(PNG_SIGNATURE)
        while start + 12 <= len(data) and not self.complete:
            length, kind = struct.unpack_from(">I4s", data, start)
            end = start + 12 + length
            if end > len(data) or not kind.isalpha():
                break
            self.chunks.append(PngChunk(kind, view[start:end]))
            check_count(len(self.chunks), MAX_PNG_CHUNKS, "PNG chunks")
            start, self.complete = end, kind == b"IEND"

    def text_chunk(self, keyword: str) -> PngChunk | None:
        wanted = keyword.lower().encode()
        return next((chunk for chunk in self.chunks if chunk.keyword.lower() == wanted), None)

    def exif(self) -> bytes:
        return next((bytes(chunk.body) for chunk in self.chunks if chunk.kind == b"eXIf"), b"")

    def pixels_with(self, texts: dict[str, bytes]) -> bytes:
        """The still picture, with these texts and no other metadata."""
        pixels = [chunk.whole for chunk in self.chunks if chunk.kind in _PIXEL_CHUNKS]
        added = [_chunk(b"tEXt", name.encode() + b"\0" + text) for name, text in texts.items()]
        return b"".join([PNG_SIGNATURE, *pixels, *added, _chunk(b"IEND", b"")])


def _chunk(kind: bytes, body: bytes) -> bytes:
    return len(body).to_bytes(4) + kind + body + zlib.crc32(kind + body).to_bytes(4)


def _inflate(data: bytes) -> bytes:
    try:
        text = zlib.decompressobj().decompress(data, MAX_TEXT_BYTES + 1)
    except zlib.error:
        raise BadFile("The compressed data inside this picture is damaged.") from None
    check_size(len(text), MAX_TEXT_BYTES, "Once inflated, the data inside this picture")
    return text


def _exif_orientation(block: bytes) -> int:
    tiff, order = _tiff(block)
    field = _exif_field(tiff, order, tiff[4:8], _ORIENTATION)
    return int(struct.unpack_from(order + "H", field, 8)[0]) if field else 1


def exif_comment(block: bytes) -> bytes:
    tiff, order = _tiff(block)
    directory = _exif_field(tiff, order, tiff[4:8], _EXIF_DIRECTORY)[8:]
    field = _exif_field(tiff, order, directory, _USER_COMMENT)
    field = field or _exif_field(tiff, order, tiff[4:8], _USER_COMMENT)
    if not field:
        return b""
    length, start = struct.unpack_from(order + "II", field, 4)
    comment = tiff[start : start + length]
    if comment.startswith(b"UNICODE\0"):
        encoding = "utf-16-be" if comment[8:9] == b"\0" else "utf-16-le"
        comment = comment[8:].decode(encoding, "replace").encode()
    return comment.removeprefix(b"ASCII").strip(b"\0 \r\n")


def _tiff(block: bytes) -> tuple[bytes, str]:
    tiff = block.removeprefix(b"Exif\0\0")
    return tiff, "<" if tiff.startswith(b"II") else ">"


def _exif_field(tiff: bytes, order: str, pointer: bytes, tag: int) -> bytes:
    """The 12-byte record for `tag` in the directory that `pointer` leads to, or nothing.

    Pillow loads every field, however often they repeat the data.
    """
    try:
        (start,) = struct.unpack(order + "I", pointer)
        (count,) = struct.unpack_from(order + "H", tiff, start)
        for offset in range(start + 2, start + 2 + 12 * count, 12):
            if struct.unpack_from(order + "H10x", tiff, offset)[0] == tag:
                return tiff[offset : offset + 12]
    except struct.error:
        pass
    return b""
