"""The small interface that all SQL goes through. Placeholders are `?`."""

from collections.abc import Callable, Coroutine, Iterable, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar, runtime_checkable

P = ParamSpec("P")
T = TypeVar("T")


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

    async def reading(
        self,
        work: Callable[Concatenate[Reader, P], Coroutine[Any, Any, T]],
        *args: P.args,
        **named: P.kwargs,
    ) -> T:
        """`read`, and quicker, for work that awaits nothing but its statements.

        The work may run on another thread, so it must change nothing that is shared.
        """
        async with self.read() as tx:
            return await work(tx, *args, **named)

    async def writing(
        self,
        work: Callable[Concatenate[Writer, P], Coroutine[Any, Any, T]],
        *args: P.args,
        **named: P.kwargs,
    ) -> T:
        """The same for `write`. Once it has begun, it may commit even if it is cancelled."""
        async with self.write() as tx:
            return await work(tx, *args, **named)

    async def clear_deleted(self) -> None:
        """Clears deleted rows away. On SQLite no page then keeps their bytes."""

    async def empty_log(self) -> None:
        """Drops the old pages that SQLite's write-ahead log holds, or raises StorageError."""


@runtime_checkable
class _Shared(Protocol):
    """A database that several processes write to at once."""

    def write_alone(self) -> AbstractAsyncContextManager[Writer]: ...

    def take_turns(self, job: str) -> AbstractAsyncContextManager[None]: ...


def write_alone(db: Database) -> AbstractAsyncContextManager[Writer]:
    """A transaction during which no other process writes, for work on realms that others own."""
    return db.write_alone() if isinstance(db, _Shared) else db.write()


def take_turns(db: Database, job: str) -> AbstractAsyncContextManager[None]:
    """Keeps other processes out of a job that takes several transactions."""
    return db.take_turns(job) if isinstance(db, _Shared) else nullcontext()


def marks(values: Sequence[Any]) -> str:
    """The placeholders for `IN (...)`."""
    return ", ".join("?" * len(values)) or "NULL"
