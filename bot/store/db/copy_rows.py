"""Copies every row from one database to another, and reads it all back to compare."""

import hashlib
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from bot.domain.base_progress import Progress
from bot.errors import StorageError

BATCH_BYTES = 2_000_000
BATCH_ROWS = 5000

Values = tuple[Any, ...]


class Side(Protocol):
    """One end of a copy, inside a single transaction."""

    version: int

    async def tables(self) -> dict[str, list[str]]:
        """With their columns, in an order in which they can be filled."""

    async def count(self, table: str) -> int: ...

    def rows(self, table: str, columns: Sequence[str]) -> AsyncIterator[Values]: ...

    async def add(self, table: str, columns: Sequence[str], rows: Sequence[Values]) -> None: ...


@dataclass
class _Tally:
    """A sum of hashes, so that the order of the rows does not matter."""

    rows: int = 0
    content: int = 0

    def add(self, row: Values) -> int:
        """Returns about how many bytes the row holds."""
        digest, size = hashlib.sha256(), 0
        for value in row:
            data = value if isinstance(value, bytes) else str(value).encode()
            digest.update(f"{type(value).__name__}:{len(data)}:".encode() + data)
            size += len(data)
        self.rows += 1
        self.content += int.from_bytes(digest.digest())
        return size


async def copy_rows(source: Side, target: Side, progress: Progress) -> dict[str, int]:
    """Returns each table's count of rows, or raises StorageError if the two then differ."""
    tables = await target.tables()
    if (theirs := await source.tables()) != tables:
        odd = sorted(name for name in {*theirs, *tables} if theirs.get(name) != tables.get(name))
        raise StorageError(f"These tables are not as Greenroom made them: {', '.join(odd)}.")
    total = sum([await source.count(table) for table in tables])
    copied, checked = _counter(progress, "Copying", total), _counter(progress, "Verifying", total)
    sent = {}
    for table, columns in tables.items():
        sent[table] = _Tally()
        async for batch in _batches(source.rows(table, columns), sent[table]):
            await target.add(table, columns, batch)
            copied(len(batch))
    for table, columns in tables.items():
        found = _Tally()
        async for batch in _batches(target.rows(table, columns), found):
            checked(len(batch))
        if found != sent[table]:
            raise StorageError(
                f"The table {table} did not arrive as it was sent: {sent[table].rows:,} rows "
                f"went, and {found.rows:,} came back with other content."
            )
    return {table: tally.rows for table, tally in sent.items()}


async def _batches(rows: AsyncIterator[Values], tally: _Tally) -> AsyncIterator[list[Values]]:
    batch, size = [], 0
    async for row in rows:
        batch.append(row)
        size += tally.add(row)
        if size >= BATCH_BYTES or len(batch) >= BATCH_ROWS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _counter(progress: Progress, task: str, total: int) -> Callable[[int], None]:
    done = 0

    def count(rows: int) -> None:
        nonlocal done
        done += rows
        progress(f"{task} {total:,} rows", 1000 * done // total, 1000)

    return count
