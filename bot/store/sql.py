"""The small interface that all SQL goes through. Placeholders are `?`."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Any, Protocol


class Row(Protocol):
    def __getitem__(self, column: Any, /) -> Any: ...


class Reader(Protocol):
    async def all(self, sql: str, *values: Any) -> Sequence[Row]: ...

    async def one(self, sql: str, *values: Any) -> Row | None: ...

    async def value(self, sql: str, *values: Any) -> Any:
        """The first column of the first row, or None."""


class Writer(Reader, Protocol):
    async def run(self, sql: str, *values: Any) -> int:
        """Returns how many rows changed."""

    async def run_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None: ...


class Database(Protocol):
    def read(self) -> AbstractAsyncContextManager[Reader]:
        """One consistent snapshot. Never open a second one inside it: the pool is small."""

    def write(self) -> AbstractAsyncContextManager[Writer]:
        """One transaction. Never wait for the network inside it."""

    async def rewrite(self) -> None:
        """Lays every row out afresh, so that no page keeps deleted bytes. Writers wait for it."""

    async def empty_log(self) -> None:
        """Drops the old pages that the write-ahead log holds, or raises StorageError."""


def marks(values: Sequence[Any]) -> str:
    """The placeholders for `IN (...)`."""
    return ", ".join("?" * len(values)) or "NULL"
