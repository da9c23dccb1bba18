"""A zip, read in memory one bounded member at a time. Its paths never touch the disk."""

import io
import struct
import zipfile
import zlib

from bot.errors import BadFile
from bot.formats import files
from bot.formats.documents import one_line

_MEMBER, _DIRECTORY_RECORD = b"PK\x03\x04", b"PK\x01\x02"
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    struct.error,
    EOFError,
    NotImplementedError,
    OSError,
    OverflowError,
    ValueError,
)


def is_zip(data: bytes) -> bool:
    """Alone, or behind a JPEG as RisuAI saves it."""
    if data.startswith(b"\xff\xd8\xff"):
        return b"\xff\xd9" + _MEMBER in data or (_MEMBER in data and b"card.json" in data)
    return data.startswith((_MEMBER, b"PK\x05\x06"))


class Archive:
    def __init__(self, data: bytes) -> None:
        files.check_size(len(data), files.MAX_FILE_BYTES, "This file")
        # Counted first, since zipfile builds the whole directory whatever its stated length.
        files.check_count(data.count(_DIRECTORY_RECORD), files.MAX_ZIP_MEMBERS, "zipped files")
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        except _DAMAGE:
            raise BadFile("This zip archive is cut off or damaged. Download it again.") from None
        members = {info.filename.replace("\\", "/"): info for info in self._zip.infolist()}
        self._members = {
            name.removeprefix("./"): info for name, info in members.items() if name[-1:] != "/"
        }

    @property
    def names(self) -> list[str]:
        return list(self._members)

    def __contains__(self, name: str) -> bool:
        return name in self._members

    def size(self, name: str) -> int:
        return self._members[name].file_size

    def find(self, name: str) -> bytes | None:
        return self.read(name) if name in self else None

    def read(self, name: str, limit: int = files.MAX_MEMBER_BYTES) -> bytes:
        label = one_line(name)
        if name not in self:
            raise BadFile(f"The archive is incomplete: it has no {label}. Export it again.")
        info = self._members[name]
        files.check_size(info.file_size, limit, f"Once inflated, {label}")
        if info.flag_bits & 1:
            raise BadFile("This zip is encrypted. Zip the files again without a password.")
        # zipfile inflates the other methods without a bound.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise BadFile("This zip uses an unusual compression. Zip it again with Deflate.")
        try:
            with self._zip.open(info) as member:
                return member.read(info.file_size + 1)
        except _DAMAGE:
            raise BadFile(f"The archive is damaged at {label}. Download it again.") from None
