"""What is particular to PostgreSQL. Two open databases stand for two processes."""

import asyncio
import signal
import socket
import traceback
from contextlib import AsyncExitStack, aclosing, suppress

import pytest
from pydantic import SecretStr

from bot.domain.budgets import Payer, Usage, paid_by
from bot.domain.realms import TERMINAL, server_realm
from bot.domain.story_settings import StorySettings
from bot.engine.budgets.meter import BudgetMeter
from bot.errors import LimitReached, SetupError, StorageError
from bot.settings import Settings, load_settings
from bot.store import credits, timelines
from bot.store.db import migrate
from bot.store.db.interface import take_turns, write_alone
from bot.store.db.open import check_database, open_database
from bot.store.db.postgres import connection, database
from bot.store.db.postgres import database as postgres
from bot.store.db.postgres.connection import connected
from bot.store.db.postgres.failures import BadStatement
from tests.recall.stories import Story, small_talk
from tests.sim.postgres import PASSWORD, shared_server

OPTOUTS = "SELECT COUNT(*) FROM optouts"


@pytest.fixture
async def opened(postgres_url, tmp_path):
    async with AsyncExitStack() as stack:
        yield lambda url=postgres_url: stack.enter_async_context(
            open_database(tmp_path / "greenroom.db", SecretStr(url))
        )


async def value(db, sql):
    async with db.read() as tx:
        return await tx.value(sql)


async def until_one_waits_for_a_lock(db):
    async with asyncio.timeout(60):
        while not await value(db, "SELECT 1 FROM pg_locks WHERE NOT granted"):
            await asyncio.sleep(0.01)


async def test_processes_that_start_together_migrate_once(opened):
    first, *_ = await asyncio.gather(*(opened() for _ in range(4)))
    assert await value(first, "SELECT COUNT(*) FROM migrations") == len(migrate.migrations())


async def test_a_failing_migration_leaves_nothing(opened, postgres_url, tmp_path, monkeypatch):
    (broken := tmp_path / "0900_broken.sql").write_text("CREATE TABLE half (a INTEGER);\nNOT SQL;")
    known = migrate.migrations()
    monkeypatch.setattr(migrate, "migrations", lambda: {**known, 900: broken})
    with pytest.raises(BadStatement):
        await opened()
    async with connected(postgres_url) as tx:
        assert not await database.tables(tx)


async def test_processes_racing_for_a_ceiling_or_a_balance_never_pass_it(opened):
    dbs = [await opened() for _ in range(3)]
    settings, made, realm = Settings(operator_daily_tokens=5000), [], server_realm(1)

    async def spend(number, db):
        async with aclosing(BudgetMeter(settings, db)) as meter:
            for user_id in range(1, 41):
                with suppress(LimitReached), paid_by(Payer(server_realm(number), user_id)):
                    async with meter.request("model", Usage(0, 100)) as tab:
                        tab.used = Usage(0, 100)
                        made.append("call")
                async with db.write() as tx:
                    await credits.refill(tx, realm, 1, 30, "2026-01-01")
                    made.extend(["credit"] * await credits.change(tx, realm, 1, -1, "picture"))

    await asyncio.gather(*(spend(number, db) for number, db in enumerate(dbs, 1)))
    assert (made.count("call"), made.count("credit")) == (50, 30)
    assert await value(dbs[0], "SELECT MAX(tokens) FROM spending WHERE realm = ''") == 5000


async def test_writers_run_side_by_side_but_not_beside_one_that_is_alone(opened):
    first, second = await opened(), await opened()

    async def count_alone():
        async with write_alone(second) as tx:
            return await tx.value(OPTOUTS)

    async with first.write() as tx:
        await tx.run("INSERT INTO optouts VALUES (1)")
        async with second.write() as beside:
            await beside.run("INSERT INTO optouts VALUES (2)")
        alone = asyncio.create_task(count_alone())
        await until_one_waits_for_a_lock(first)
    assert await alone == 2


async def test_a_job_is_done_by_one_process_at_a_time(opened):
    first, second, order = await opened(), await opened(), []

    async def follow():
        async with take_turns(second, "shelf"):
            order.append("second")

    async with take_turns(first, "shelf"):
        following = asyncio.create_task(follow())
        await until_one_waits_for_a_lock(first)
        order.append("first")
    await following
    assert order == ["first", "second"]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGQUIT])
async def test_a_restart_costs_only_the_transaction_under_way(opened, monkeypatch, how):
    db, server = await opened(), shared_server()
    async with db.write() as tx:
        await tx.run("INSERT INTO optouts VALUES (1)")
    try:
        with pytest.raises(StorageError, match="not answering"):
            async with db.write() as tx:
                await tx.run("INSERT INTO optouts VALUES (2)")
                server.stop(how)
        with monkeypatch.context() as hasty, pytest.raises(StorageError, match="not answering"):
            hasty.setattr(postgres, "RESTART_SECONDS", 0.1)
            await value(db, OPTOUTS)
        monkeypatch.setattr(postgres, "RESTART_SECONDS", 120)
        waiting = asyncio.create_task(value(db, OPTOUTS))
    finally:
        await asyncio.to_thread(server.start)
    assert await waiting == 1
    async with db.write() as tx:
        assert await tx.run("INSERT INTO optouts VALUES (2)")


async def test_a_statement_that_hangs_is_given_up_and_frees_the_writer(opened, monkeypatch):
    monkeypatch.setattr(connection, "STATEMENT_SECONDS", 1)
    db = await opened()
    with pytest.raises(StorageError, match="busy"):
        async with db.write() as tx:
            await tx.run("INSERT INTO optouts VALUES (1)")
            await tx.all("SELECT pg_sleep(600)")
    async with db.write() as tx:
        assert await tx.run("INSERT INTO optouts VALUES (1)")


async def test_a_server_that_says_nothing_is_given_up(opened, monkeypatch):
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as mute, pytest.raises(StorageError):
        await opened(f"postgresql://me:pw@127.0.0.1:{mute.getsockname()[1]}/name")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("@", "x@", "refused the user or the password"),
        ("/test", "/absent", "no database of that name"),
        ("/test", "/test?sslmode=bogus&x=", "option that cannot be used"),
    ],
)
async def test_a_wrong_address_is_named_without_its_password(
    postgres_url, tmp_path, old, new, cause
):
    with pytest.raises(StorageError, match=cause) as raised:
        await check_database(tmp_path, SecretStr(postgres_url.replace(old, new)))
    assert PASSWORD not in "".join(traceback.format_exception(raised.value))


@pytest.mark.parametrize(
    "url",
    ["mysql://me:CRET@db/x", *(f"postgresql://me:12{c}CRET@db/x" for c in "/?#@")],
)
def test_a_malformed_address_is_refused_without_being_quoted(url, monkeypatch, tmp_path):
    monkeypatch.setenv("GREENROOM_DATABASE_URL", url)
    with pytest.raises(SetupError, match="GREENROOM_DATABASE_URL: give it as") as raised:
        load_settings(tmp_path / ".env")
    assert "CRET" not in str(raised.value)


async def test_another_programs_database_and_another_encoding_are_refused(opened, postgres_url):
    async with connected(postgres_url) as tx:
        await tx.run("CREATE TABLE migrations (name TEXT)")
    with pytest.raises(SetupError, match="another program's tables"):
        await opened()
    with pytest.raises(SetupError, match="LATIN1"):
        await opened(shared_server().new_database(options="ENCODING 'LATIN1'"))


async def test_half_a_surrogate_pair_is_replaced_and_a_fault_quotes_no_row(opened):
    async with (db := await opened()).write() as tx:
        await tx.run("INSERT INTO realms VALUES (?, '')", "Quillon\ud83c")
    assert await value(db, "SELECT realm FROM realms") == "Quillon\ufffd"
    for sql in ("INSERT INTO realms VALUES (?, '')", "INSERT INTO optouts VALUES (?)"):
        with pytest.raises(BadStatement) as raised:
            async with db.write() as tx:
                await tx.run(sql, "Quillon\ufffd")
        assert "Quillon" not in str(raised.value)


async def test_a_long_story_is_walked_once_though_the_statistics_are_of_a_short_one(opened):
    db = await opened()
    await Story.begin(db, small_talk(5))
    await db.clear_deleted()
    story = await Story.begin(db, small_talk(1000))
    read = "SELECT SUM(seq_tup_read + COALESCE(idx_tup_fetch, 0)) FROM pg_stat_xact_user_tables"
    async with db.write() as tx:
        before = await tx.value(read)
        await timelines.add(tx, TERMINAL, 7, "Branch", story.path[-1], StorySettings())
        assert await tx.value(read) - before < 10 * 1000
