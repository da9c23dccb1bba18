"""One connection to PostgreSQL, as a `Writer`. It is made again whenever it has been lost."""

import asyncio
import re
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from functools import lru_cache
from itertools import count
from typing import Any

import asyncpg

from bot.errors import SetupError, StorageError
from bot.store.db.interface import Row
from bot.store.db.postgres.address import LONGEST_CONNECT_SECONDS, for_driver
from bot.store.db.postgres.failures import (
    BadStatement,
    ServerAway,
    connecting,
    lost,
    named_failures,
)

_VERBATIM = r"""'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/"""
_PLACEHOLDER = re.compile(rf"{_VERBATIM}|\?", re.DOTALL)
_COLUMN_TYPE = re.compile(rf"{_VERBATIM}|\bINTEGER\b|(?<!AS )\bTEXT\b", re.DOTALL)
# SQLite's integers all have 64 bits, and its text sorts by code point in every locale.
_COLUMN_TYPES = {"INTEGER": "BIGINT", "TEXT": 'TEXT COLLATE "C"'}

# PostgreSQL's text cannot hold NUL, so a noncharacter escapes it, and itself.
_ESCAPE = "\uffff"
_SURROGATE = re.compile("[\ud800-\udfff]")

APPLICATION = "greenroom"
CONNECT_SECONDS = 10
STATEMENT_SECONDS = 60
ROLLBACK_SECONDS = 5
RETRY_SECONDS = 0.25

_SESSION = "SET lock_timeout = '30s'; SET tcp_keepalives_idle = 30"
# The statements are written as walks along indexes. With statistics from when a table was small,
# the planner would scan all of it at each step of a story.
_BY_INDEX = "SET enable_seqscan = off; SET jit = off"

_with_own_sessions: set[str] = set()  # the addresses that have been checked


# Makes PostgreSQL treat the store's SQL and values as SQLite does.


@lru_cache(maxsize=1024)
def numbered(sql: str) -> str:
    numbers = count(1)
    return _PLACEHOLDER.sub(lambda found: f"${next(numbers)}" if found[0] == "?" else found[0], sql)


def with_column_types(script: str) -> str:
    return _COLUMN_TYPE.sub(lambda found: _COLUMN_TYPES.get(found[0], found[0]), script)


def encode_text(text: str) -> bytes:
    escaped = text.replace(_ESCAPE, f"{_ESCAPE}1").replace("\0", f"{_ESCAPE}0")
    try:
        return escaped.encode()
    except UnicodeEncodeError:
        return _SURROGATE.sub("\ufffd", escaped).encode()


def decode_text(stored: bytes) -> str:
    return stored.decode().replace(f"{_ESCAPE}0", "\0").replace(f"{_ESCAPE}1", _ESCAPE)


def decode_number(stored: str) -> int | float:
    """SUM and AVG give `numeric`, which would otherwise arrive as a Decimal."""
    return int(stored) if stored.lstrip("-").isdigit() else float(stored)


# The connection.


class PostgresConnection:
    def __init__(self, url: str, *, patient: bool = False) -> None:
        """A `patient` one is for upkeep, whose statements take as long as the data is large."""
        self._url = url
        self._session = f"{_SESSION}; SET statement_timeout = 0"
        self._seconds: float | None = None
        if not patient:  # the server gives up first, since only it can free the statement's locks
            limit = f"SET statement_timeout = '{STATEMENT_SECONDS}s'"
            self._session = f"{_SESSION}; {limit}; {_BY_INDEX}"
            self._seconds = STATEMENT_SECONDS + ROLLBACK_SECONDS
        self._made: asyncpg.Connection[asyncpg.Record] | None = None

    async def connect(self) -> None:
        self.drop()
        address = for_driver(self._url)
        with connecting():
            try:
                async with asyncio.timeout(address.connect_seconds or CONNECT_SECONDS):
                    self._made = made = await _open(address.url, cached_statements=512)
                    await made.execute("; ".join([self._session, *address.statements]))
                    with suppress(asyncpg.PostgresError):  # a server on Windows cannot
                        await made.execute("SET client_connection_check_interval = '1s'")
                    await _set_codecs(made)
            except BaseException:
                self.drop()
                raise

    def drop(self) -> None:
        """The server rolls back whatever was under way, and frees its locks."""
        if self._made:
            self._made.terminate()
            self._made = None

    @contextmanager
    def _driver(self) -> Iterator["asyncpg.Connection[asyncpg.Record]"]:
        if (made := self._made) is None or made.is_closed():
            raise lost()
        try:
            with named_failures():
                yield made
        except ServerAway:
            self.drop()
            raise
        except (asyncpg.InterfaceError, asyncpg.InternalClientError) as error:
            if isinstance(error, asyncpg.InterfaceError) and not made.is_closed():
                raise
            # The server's last word has left the driver in a state that it cannot go on from.
            self.drop()
            raise lost() from None

    async def all(self, sql: str, *values: Any) -> Sequence[Row]:
        with self._driver() as driver:
            return await driver.fetch(numbered(sql), *values, timeout=self._seconds)

    async def one(self, sql: str, *values: Any) -> Row | None:
        rows = await self.all(sql, *values)
        return rows[0] if rows else None

    async def value(self, sql: str, *values: Any) -> Any:
        row = await self.one(sql, *values)
        return None if row is None else row[0]

    async def run(self, sql: str, *values: Any) -> int:
        changed = (await self._execute(sql, *values)).rpartition(" ")[2]
        return int(changed) if changed.isdigit() else 0

    async def run_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        if listed := list(rows):
            with self._driver() as driver:
                await driver.executemany(numbered(sql), listed, timeout=self._seconds)

    async def stream(self, sql: str, rows_at_once: int) -> AsyncIterator[tuple[Any, ...]]:
        """Within a transaction. The driver's own cursors need one that it began itself."""
        await self.run(f"DECLARE stream NO SCROLL CURSOR FOR {sql}")
        with self._driver() as driver:
            fetch = await driver.prepare(f"FETCH {rows_at_once} FROM stream")
            while rows := await fetch.fetch():
                for row in rows:
                    yield tuple(row)
        await self.run("CLOSE stream")

    async def load(self, table: str, columns: Sequence[str], rows: Sequence[Any]) -> None:
        with self._driver() as driver:
            await driver.copy_records_to_table(table, columns=columns, records=rows)

    async def _execute(self, sql: str, *values: Any) -> str:
        with self._driver() as driver:
            return await driver.execute(numbered(sql), *values, timeout=self._seconds)

    @asynccontextmanager
    async def transaction(self, begin: str, retry_until: float = 0) -> AsyncIterator[None]:
        """Until that time on the loop's clock, it waits for a server that is away."""
        try:
            await self._begin(begin, retry_until)
            yield
            if await self._execute("COMMIT") != "COMMIT":
                raise BadStatement("A statement failed, and its transaction went on.")
        except BaseException:
            await self._roll_back()
            raise

    async def _begin(self, begin: str, retry_until: float) -> None:
        while True:
            try:
                if self._made is None or self._made.is_closed():
                    await self.connect()
                await self._execute(begin)
                return
            except ServerAway:
                if asyncio.get_running_loop().time() >= retry_until:
                    raise
            await asyncio.sleep(RETRY_SECONDS)

    async def _roll_back(self) -> None:
        # It first waits for a cancelled statement to end, so the next writer sees the outcome.
        done = False
        try:
            with suppress(StorageError, TimeoutError):
                async with asyncio.timeout(ROLLBACK_SECONDS):
                    done = bool(await self._execute("ROLLBACK"))
        finally:
            if not done:
                self.drop()


async def _open(url: str, cached_statements: int) -> "asyncpg.Connection[asyncpg.Record]":
    return await asyncpg.connect(
        url,
        timeout=LONGEST_CONNECT_SECONDS,
        statement_cache_size=cached_statements,
        max_cached_statement_lifetime=0,
        server_settings={"application_name": APPLICATION},
    )


async def _require_own_sessions(url: str) -> None:
    """Before any SET or lock, which such a pooler would hand on to its other clients."""
    address = for_driver(url)
    with connecting(), ExitStack() as stack:
        clients = []
        for _ in range(2):
            async with asyncio.timeout(address.connect_seconds or CONNECT_SECONDS):
                clients.append(await _open(address.url, cached_statements=0))
            stack.callback(clients[-1].terminate)
        # Whether a pooler gives out its latest session or each in turn, this order shows it.
        async with asyncio.timeout(CONNECT_SECONDS):
            sessions = {
                (client, await clients[client].fetchval("SELECT pg_backend_pid()"))
                for client in (0, 0, 1, 1) * 3
            }
    if not len(sessions) == len({pid for _, pid in sessions}) == len(clients):
        raise SetupError(
            "PostgreSQL's address leads to a pooler in transaction mode, such as PgBouncer, where "
            "Greenroom's locks would not hold. Give the direct address (on Neon, the host without "
            "-pooler; on Supabase, port 5432), or set pool_mode = session."
        )


async def _set_codecs(made: "asyncpg.Connection[asyncpg.Record]") -> None:
    await made.set_type_codec(
        "text",
        schema="pg_catalog",
        format="binary",
        encoder=encode_text,
        decoder=decode_text,
    )
    await made.set_type_codec("numeric", schema="pg_catalog", encoder=str, decoder=decode_number)


@asynccontextmanager
async def connected(url: str, *, patient: bool = False) -> AsyncIterator[PostgresConnection]:
    if url not in _with_own_sessions:
        await _require_own_sessions(url)
        _with_own_sessions.add(url)
    connection = PostgresConnection(url, patient=patient)
    await connection.connect()
    try:
        yield connection
    finally:
        connection.drop()
