import asyncio

import pytest
from pydantic import SecretStr

from bot.domain import base
from bot.domain.realms import TERMINAL, Shards, dm_realm, server_realm
from bot.errors import SetupError
from bot.settings import load_settings
from bot.store.db.open import open_database
from bot.store.db.postgres import shard_locks
from bot.store.db.postgres.connection import connected
from cogs import gateway
from tests.shards.processes import eventually

SHARED = "DATABASE_URL=postgresql://u@127.0.0.1/d CHROMA_URL=http://127.0.0.1:1"


def of(count, *ids):
    return Shards(frozenset(ids), count)


def loaded(tmp_path, settings):
    (tmp_path / ".env").write_text("".join(f"GREENROOM_{each}\n" for each in settings.split()))
    return load_settings(tmp_path / ".env")


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        ("SHARD_IDS=0", "also set GREENROOM_SHARD_COUNT"),
        (f"SHARD_COUNT=2 SHARD_IDS=1,2 {SHARED}", "ids from 0 to 1"),
        ("SHARD_COUNT=2 SHARD_IDS=1", "set GREENROOM_DATABASE_URL and GREENROOM_CHROMA_URL"),
        (f"SHARD_COUNT=2 SHARD_IDS=1,1 {SHARED.split()[0]}", "set GREENROOM_CHROMA_URL"),
        ("SHARD_COUNT=0 SHARD_IDS=0", "GREENROOM_SHARD_COUNT"),
        ("SHARD_COUNT=4 SHARD_IDS=0-3", "GREENROOM_SHARD_IDS"),
    ],
)
def test_settings_that_do_not_fit_together_name_the_remedy(tmp_path, settings, remedy):
    with pytest.raises(SetupError, match=remedy):
        loaded(tmp_path, settings)


def test_each_realm_has_one_owner(tmp_path):
    settings = loaded(tmp_path, f"SHARD_COUNT=4 SHARD_IDS=1,2 {SHARED}")
    owned = [n for n in range(8) if settings.shards.owns(server_realm((n << 22) + 12345))]
    assert owned == [1, 2, 5, 6] and settings.shards.share_of(50) == 25
    assert not settings.shards.owns(dm_realm(1 << 22)) and of(4, 0).owns(dm_realm(1 << 22))
    assert settings.for_terminal().shards.owns(TERMINAL) and not settings.for_terminal().chroma_url
    assert loaded(tmp_path, "SHARD_COUNT=2 SHARD_IDS=0,1").shards.are_all


def test_two_processes_make_different_ids_in_the_same_millisecond(monkeypatch):
    monkeypatch.setattr(base, "_mark", 0)
    last, made = base.new_id() >> base.MARK_BITS, []
    for mark in (0, 1):
        monkeypatch.setattr(base, "_last", last + 10_000)
        base.mark_ids(mark)
        made += [base.new_id() for _ in range(1000)]
    assert len(set(made)) == 2000 and max(made) < 2**63


async def test_a_shard_is_claimed_by_one_process(postgres_url, monkeypatch):
    monkeypatch.setattr(shard_locks, "TRIES", 1)
    url = SecretStr(postgres_url)
    async with (
        shard_locks.claimed(url, of(4, 0, 1), print),
        shard_locks.claimed(url, of(4, 2), print),
    ):
        for shards, cause in ((of(4, 1, 3), "shard 1 of 4"), (of(1, 0), "shard count of 4")):
            with pytest.raises(SetupError, match=cause):
                async with shard_locks.claimed(url, shards, print):
                    pass
        assert await shard_locks.are_running(url, of(4, 2))
        assert not await shard_locks.are_running(url, of(4, 3))


async def test_a_lost_claim_is_taken_again_or_else_the_process_stops(postgres_url, monkeypatch):
    monkeypatch.setattr(shard_locks, "CHECK_SECONDS", 0.02)
    monkeypatch.setattr(shard_locks, "RETRY_SECONDS", 0.02)
    url, stop = SecretStr(postgres_url), asyncio.Event()
    cut_off = """SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity
                 WHERE datname = current_database() AND usename = user
                 AND pid <> pg_backend_pid()"""
    async with connected(postgres_url) as other:
        with pytest.raises(SetupError, match="shard count of 3"):
            async with shard_locks.claimed(url, of(2, 1), stop.set):
                await other.all(cut_off)
                await eventually(lambda: shard_locks.are_running(url, of(2, 1)))
                assert not stop.is_set()
                await other.all("SELECT pg_advisory_lock(?, 0)", shard_locks._BASE + 3)
                await other.all(cut_off)
                await asyncio.wait_for(stop.wait(), 60)


async def test_processes_take_turns_to_identify(postgres_url, tmp_path, monkeypatch):
    monkeypatch.setattr(gateway, "IDENTIFY_SECONDS", 600)
    first, second = gateway.IdentifyQueue(), gateway.IdentifyQueue()
    async with open_database(tmp_path / "db", SecretStr(postgres_url)) as db:

        async def queued():
            async with db.read() as tx:
                return await tx.value("SELECT 1 FROM pg_locks WHERE NOT granted")

        await first.wait(db)
        waiting = asyncio.create_task(second.wait(db))
        await eventually(queued)
        assert not waiting.done()
        await first.close()
        await waiting
        await second.close()
