"""One connection to SQLite, on a thread of its own."""

import asyncio
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable, Sequence
from contextlib import asynccontextmanager
from typing import Any, TypeVar

import aiosqlite

from bot.store.db.interface import Row, Writer

T = TypeVar("T")


class _Statements(ABC):
    @abstractmethod
    async def _call(self, use: Callable[[sqlite3.Connection], T]) -> T: ...

    async def all(self, sql: str, *values: Any) -> Sequence[Row]:
        return await self._call(lambda db: db.execute(sql, values).fetchall())

    async def one(self, sql: str, *values: Any) -> Row | None:
        rows = await self.all(sql, *values)
        return rows[0] if rows else None

    async def value(self, sql: str, *values: Any) -> Any:
        row = await self.one(sql, *values)
        return None if row is None else row[0]

    async def run(self, sql: str, *values: Any) -> int:
        return await self._call(lambda db: db.execute(sql, values).rowcount)

    async def run_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        await self._call(lambda db: db.executemany(sql, rows).close())


class _OnThread(_Statements):
    """For work that is already on the connection's thread, and so never has to wait."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    async def _call(self, use: Callable[[sqlite3.Connection], T]) -> T:
        return use(self._db)


class Connection(aiosqlite.Connection, _Statements):
    def __init__(self, connect: Callable[[], sqlite3.Connection]) -> None:
        super().__init__(connect, iter_chunk_size=64)

    async def _call(self, use: Callable[[sqlite3.Connection], T]) -> T:
        result: T = await self._execute(use, self._conn)  # type: ignore[no-untyped-call]
        return result

    @asynccontextmanager
    async def transaction(self, begin: str) -> AsyncIterator[None]:
        # A cancelled statement still runs on the connection's thread, so BEGIN is guarded too.
        try:
            await self.all(begin)
            yield
            await self.commit()
        except BaseException:
            await asyncio.shield(self.rollback())
            raise

    async def on_its_thread(self, work: Callable[[], T]) -> T:
        return await self._call(lambda _: work())

    async def in_one_trip(self, begin: str, work: Callable[[Writer], Coroutine[Any, Any, T]]) -> T:
        """A whole transaction. Each trip to the thread and back waits behind a busy event loop."""

        def whole(db: sqlite3.Connection) -> T:
            db.execute(begin)
            with db:
                return _finish(work(_OnThread(db)))

        return await self._call(whole)


def _finish(work: Coroutine[Any, Any, T]) -> T:
    try:
        work.send(None)
    except StopIteration as end:
        result: T = end.value
        return result
    work.close()
    raise RuntimeError("Work given to `reading` or `writing` awaited more than its statements.")
