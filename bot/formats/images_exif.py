"""The two EXIF fields we need. Pillow loads every field, however often they repeat the data."""

import struct

_ORIENTATION, _EXIF_DIRECTORY, _USER_COMMENT = 0x0112, 0x8769, 0x9286


def orientation(block: bytes) -> int:
    tiff, order = _tiff(block)
    field = _find(tiff, order, tiff[4:8], _ORIENTATION)
    return int(struct.unpack_from(order + "H", field, 8)[0]) if field else 1


def user_comment(block: bytes) -> bytes:
    tiff, order = _tiff(block)
    directory = _find(tiff, order, tiff[4:8], _EXIF_DIRECTORY)[8:]
    field = _find(tiff, order, directory, _USER_COMMENT)
    field = field or _find(tiff, order, tiff[4:8], _USER_COMMENT)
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


def _find(tiff: bytes, order: str, pointer: bytes, tag: int) -> bytes:
    """The 12-byte record for `tag` in the directory that `pointer` leads to, or nothing."""
    try:
        (start,) = struct.unpack(order + "I", pointer)
        (count,) = struct.unpack_from(order + "H", tiff, start)
        for offset in range(start + 2, start + 2 + 12 * count, 12):
            if struct.unpack_from(order + "H10x", tiff, offset)[0] == tag:
                return tiff[offset : offset + 12]
    except struct.error:
        pass
    return b""
