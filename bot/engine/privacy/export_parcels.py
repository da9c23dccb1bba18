"""Zip files that each fit an upload limit."""

import io
import json
import zipfile
import zlib
from collections.abc import Iterable, Mapping

from bot.errors import Refusal

MAX_PARCELS = 10
PAGE_BYTES = 1 << 20
_FRAME = 200  # what a zip spends on one file beside its name and bytes, and on its own end


class Parcels:
    """Its methods compress, so call them in a thread."""

    def __init__(self, limit: int) -> None:
        self.left_out: list[str] = []  # each too large for a parcel of its own
        self._limit = limit
        self._parcels: list[io.BytesIO] = []
        self._open: zipfile.ZipFile | None = None
        self._room = 0

    def add(self, name: str, data: bytes) -> None:
        size = len(zlib.compress(data)) + 2 * len(name) + _FRAME
        if size > self._limit:
            self.left_out.append(name)
            return
        archive = self._open if self._open and size <= self._room else self._begin()
        archive.writestr(name, data)
        self._room -= size

    def add_rows(self, stem: str, rows: Iterable[Mapping[str, object]]) -> None:
        """As JSON Lines, in numbered files once there are many."""
        pages = [bytearray()]
        for row in rows:
            line = json.dumps(row, ensure_ascii=False).encode("utf-8", "replace") + b"\n"
            if pages[-1] and len(pages[-1]) + len(line) > min(PAGE_BYTES, self._limit // 2):
                pages.append(bytearray())
            pages[-1] += line
        for number, page in enumerate(filter(None, pages), 1):
            self.add(f"{stem}-{number}.jsonl" if number > 1 else f"{stem}.jsonl", bytes(page))

    def finish(self) -> list[bytes]:
        if self._open:
            self._open.close()
        return [parcel.getvalue() for parcel in self._parcels]

    def _begin(self) -> zipfile.ZipFile:
        if self._open:
            self._open.close()
        if len(self._parcels) == MAX_PARCELS:
            raise Refusal(
                f"Your data fills more than {MAX_PARCELS} files of the size that can be uploaded "
                "here. Ask in a boosted server, which takes larger files, or ask whoever runs "
                "the bot: /privacy policy says how."
            )
        self._parcels.append(io.BytesIO())
        self._open = zipfile.ZipFile(self._parcels[-1], "w", zipfile.ZIP_DEFLATED)
        self._room = self._limit
        return self._open
