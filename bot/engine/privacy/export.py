"""A copy of everything that is held about a user, from every realm."""

import asyncio
import io
import json
import sys
import zipfile
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from bot.domain.relationships import SHIFT_TEXTS, Relationship, Shift
from bot.domain.state import Reading, State
from bot.domain.turns import Kind, Turn
from bot.engine.privacy.footprint import Footprint
from bot.engine.transfer.export import Export
from bot.errors import Refusal
from bot.store import erasure, personal_data, states, timelines
from bot.store.db.interface import Database

MAX_ZIP_PARTS = 10
PAGE_BYTES = 1 << 20
_FRAME = 200  # what a zip spends on one file beside its name and bytes, and on its own end

_README = (Path(__file__).parent / "templates" / "export.txt").read_bytes()
_TURN = ("id", "parent_id", "at", "kind", "speaker", "text", "direction", "field")


class ZipParts:
    """Zip files that each fit an upload limit.

    Its methods compress, so call them in a thread.
    """

    def __init__(self, limit: int) -> None:
        self.left_out: list[str] = []  # each too large for a parcel of its own
        self._limit = limit
        self._parts: list[io.BytesIO] = []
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
        return [part.getvalue() for part in self._parts]

    def _begin(self) -> zipfile.ZipFile:
        if self._open:
            self._open.close()
        if len(self._parts) == MAX_ZIP_PARTS:
            raise Refusal(
                f"Your data fills more than {MAX_ZIP_PARTS} files of the size that can be uploaded "
                "here. Ask in a boosted server, which takes larger files, or ask whoever runs "
                "the bot: /privacy policy says how."
            )
        self._parts.append(io.BytesIO())
        self._open = zipfile.ZipFile(self._parts[-1], "w", zipfile.ZIP_DEFLATED)
        self._room = self._limit
        return self._open


@dataclass(frozen=True)
class Copy:
    files: Sequence[Export]
    left_out: Sequence[str]


class DataExport:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._turn = asyncio.Lock()  # each holds a whole copy in memory

    async def export(self, user_id: int, limit: int = sys.maxsize) -> Copy:
        """Anyone may, even if blocked or opted out. No file is larger than `limit` bytes."""
        parts = ZipParts(limit)
        async with self._turn:
            parts.add("README.txt", _README)
            for table in personal_data.EXPORTED:
                async with self._db.read() as tx:
                    rows = await personal_data.rows_of(tx, table, user_id)
                await asyncio.to_thread(parts.add_rows, table, rows)
            async with self._db.read() as tx:
                stories = await erasure.stories_of(tx, user_id)
                pictures = await personal_data.pictures_of(tx, user_id)
            for story_id in stories:
                await self._add_story(parts, story_id, user_id)
            for kind, picture_id in pictures:
                async with self._db.read() as tx:
                    data = await personal_data.picture(tx, kind, picture_id)
                if data:
                    await asyncio.to_thread(parts.add, f"pictures/{kind.format(picture_id)}", data)
            zips = await asyncio.to_thread(parts.finish)
        numbers = [f"-{n}-of-{len(zips)}" if len(zips) > 1 else "" for n in range(1, len(zips) + 1)]
        files = [Export(f"greenroom-data{n}.zip", z) for n, z in zip(numbers, zips, strict=True)]
        return Copy(files, parts.left_out)

    async def _add_story(self, parts: ZipParts, story_id: int, user_id: int) -> None:
        async with self._db.read() as tx:
            if not (branches := await timelines.of_story(tx, story_id)):
                return
            first = await states.first_state(tx, story_id)
            readings = await erasure.readings_of(tx, story_id)
            summaries = await erasure.summaries_of(tx, story_id)
        found = await Footprint.of(self._db, story_id, user_id)
        folder = f"stories/{branches[0].realm.replace(':', '-')}/{story_id}"

        def add() -> None:
            for name, rows in _own_part(found, first, readings, summaries).items():
                parts.add_rows(f"{folder}/{name}", rows)

        await asyncio.to_thread(add)


def _own_part(
    found: Footprint, first: State, readings: Sequence[str], summaries: Sequence[str]
) -> Mapping[str, Sequence[Mapping[str, object]]]:
    """What the model made of a shared story tells of others too, so only their own steps go in."""
    read = [Reading.model_validate_json(each) for each in readings]
    bonds: list[Relationship | Shift] = [*first.relationships]
    bonds += [shift for each in read for shift in each.shifts]

    def is_theirs(turn: Turn) -> bool:
        return turn.id in found.theirs or (turn.kind is Kind.OPENING and found.founded)

    return {
        "turns": [{key: getattr(t, key) for key in _TURN} for t in found.story if is_theirs(t)],
        "personas": [each.model_dump() for each in found.personas],
        "standing-notes": [{"text": note} for note in sorted(found.notes)],
        "relationships": [
            each.model_dump(exclude=None if found.alone else set(SHIFT_TEXTS))
            for each in bonds
            if each.pair.user_id == found.user_id
        ],
        "readings": [each.model_dump(exclude={"shifts"}) for each in read if found.alone],
        "summaries": [{"text": text} for text in summaries if found.alone],
    }
