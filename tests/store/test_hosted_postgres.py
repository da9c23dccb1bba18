"""Addresses as providers give them, against a real PostgreSQL with TLS and a real PgBouncer."""

import socket
import traceback

import pytest
from pydantic import SecretStr

from bot.domain.realms import Shards
from bot.errors import SetupError, StorageError
from bot.store.db.open import check_database, open_database
from bot.store.db.postgres import connection
from bot.store.db.postgres.connection import connected
from bot.store.db.postgres.shard_locks import ShardTaken, claimed
from tests.sim.discord.voice.certificate import _self_signed
from tests.sim.postgres import PASSWORD, PostgresServer, shared_server

NEON = "sslmode=require&channel_binding=require"
ONE_SHARD = Shards(frozenset({0}), 1)


@pytest.fixture(scope="module")
def hosted(tmp_path_factory):
    """The URL of a database that insists on TLS, and the file of its certificate."""
    certificate, key = _self_signed()
    (file := tmp_path_factory.mktemp("tls") / "ca.pem").write_bytes(certificate)
    server = PostgresServer(tls=certificate + key)
    yield server.new_database(), file
    server.close()


@pytest.fixture(autouse=True)
def _no_certificates_at_home(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))


async def refusal(url):
    with pytest.raises(StorageError) as raised:
        await check_database(None, SecretStr(url))
    shown = "".join(traceback.format_exception(raised.value))
    assert PASSWORD not in shown and "127.0.0.1" not in shown
    return str(raised.value)


@pytest.mark.parametrize(
    "options",
    [
        NEON,
        f"{NEON}&connect_timeout=15&options=-c%20work_mem%3D8MB",
        "sslmode=verify-full",
        "sslrootcert=system",
        "ssl=true",
        "sslmode=require&supa=base-pooler.x&pgbouncer=true&connection_limit=1&schema=public",
        "keepalives=1&keepalives_idle=20&keepalives_count=3&gssencmode=disable&sslsni=1",
    ],
)
async def test_a_providers_address_connects_over_tls(hosted, monkeypatch, options):
    url, certificate = hosted
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))  # as if a public authority had signed it
    async with connected(f"{url}?{options}") as made:
        assert await made.value("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()")
        idle = await made.value("SHOW tcp_keepalives_idle")
    assert idle == ("20" if "keepalives" in options else "30")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (NEON, "not signed by an authority that is trusted"),
        ("sslmode=prefer&sslrootcert=system", "not signed by an authority that is trusted"),
        ("sslmode=disable", "without TLS"),
        ("sslmode=verify-ca", "needs a CA file"),
        ("sslmode=verify-full&sslrootcert=absent.pem", "file that sslrootcert names is missing"),
        (f"sslmode=verify-full&sslrootcert={__file__}", "TLS to PostgreSQL failed"),
        (f"sslcert={__file__}", "TLS to PostgreSQL failed"),
        ("sslmode=required", "sslmode has a wrong value"),
        ("ssl_min_protocol_version=9", "TLS version has a wrong value"),
        ("gssencmode=require", "cannot honour gssencmode"),
        ("require_auth=scram-sha-256", "cannot honour require_auth"),
        ("channel_binding=required", "cannot honour channel_binding"),
        ("connect_timeout=soon", "connect_timeout must be a whole number"),
        ("sslmdoe=require", "does not accept sslmdoe"),
        ("work_mem=lots", "refused a setting"),
    ],
)
async def test_a_mistake_is_named(hosted, options, cause):
    assert cause in await refusal(f"{hosted[0]}?{options}")


async def test_channel_binding_is_answered_by_checking_the_hosts_name(hosted):
    url, certificate = hosted
    options = f"?{NEON}&sslrootcert={certificate}"
    assert "empty" in await check_database(None, SecretStr(url + options))
    assert "for another host" in await refusal(url.replace("127.0.0.1", "localhost") + options)


async def test_a_missing_password_is_named(hosted):
    assert "password" in await refusal(hosted[0].replace(f":{PASSWORD}", ""))


@pytest.mark.parametrize("options", ["sslmode=require", "channel_binding=require", "ssl=true"])
async def test_a_server_without_tls_is_not_used_in_its_place(postgres_url, options):
    assert "does not offer TLS" in await refusal(f"{postgres_url}?{options}")


async def test_the_addresss_time_limit_is_used(monkeypatch):
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 3600)
    with socket.create_server(("127.0.0.1", 0)) as mute:
        url = f"postgresql://me:pw@127.0.0.1:{mute.getsockname()[1]}/name?connect_timeout=1"
        assert "not answering" in await refusal(url)


@pytest.mark.parametrize(
    "pooling",
    [
        {"pool_mode": "transaction"},
        {"pool_mode": "transaction", "default_pool_size": 1},
        {"pool_mode": "transaction", "server_round_robin": 1, "min_pool_size": 2},
        {"pool_mode": "statement"},
    ],
)
async def test_a_pooler_that_shares_sessions_is_refused(postgres_url, tmp_path, pooling):
    with shared_server().pooled(postgres_url, **pooling) as url:
        with pytest.raises(SetupError, match="pooler in transaction mode"):
            await check_database(None, SecretStr(url))
        for use in (
            claimed(SecretStr(url), ONE_SHARD, lambda: None),
            open_database(tmp_path / "greenroom.db", SecretStr(url)),
        ):
            with pytest.raises(SetupError, match="pooler in transaction mode"):
                await use.__aenter__()


async def test_in_session_mode_a_shard_has_one_owner(postgres_url, tmp_path):
    with shared_server().pooled(postgres_url, pool_mode="session") as url:
        async with (
            claimed(SecretStr(url), ONE_SHARD, lambda: None),
            open_database(tmp_path / "greenroom.db", SecretStr(url)),
        ):
            with pytest.raises(ShardTaken):
                await claimed(SecretStr(url), ONE_SHARD, lambda: None).__aenter__()
        assert "password" in await refusal(url.replace(PASSWORD, "wrong"))
        assert "no database of that name" in await refusal(f"{url}x")
        assert "does not accept work_mem" in await refusal(f"{url}?work_mem=8MB")
