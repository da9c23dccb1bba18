"""What the servers and members' characters of an older database become."""

import time
from contextlib import closing
from sqlite3 import connect

import pytest
from pydantic import SecretStr

from bot.domain.realms import dm_realm, server_realm
from bot.engine.catalogue.browse import listed
from bot.engine.server_settings import ServerSettings
from bot.store import realms
from bot.store.db import migrate
from bot.store.db.open import open_database

ON, OFF, STORIED, TRACELESS, NEW = map(server_realm, range(1, 6))
ANN, BLOCKED = 7, 8
CHARACTERS = {1: ("Kept", ANN, 0), 2: ("Retired", ANN, 1), 3: ("Admin", BLOCKED, 0)}


def old_rows():
    yield f"""INSERT INTO realms VALUES
        ('{ON}', '{{"member_characters":true}}'), ('{OFF}', '{{"rating":"mature"}}')"""
    yield f"INSERT INTO blocks (realm, user_id, reason, at) VALUES ('{ON}', {BLOCKED}, '', 0)"
    for n, (name, maker, retired) in CHARACTERS.items():
        yield f"INSERT INTO entries VALUES ({n}, '{ON}', 'character', {maker})"
        yield f"""INSERT INTO versions (id, entry_id, realm, hash, name, tagline, tags,
            published_at, definition) VALUES ({n}, {n}, '{ON}', '', '{name}', '', '[]', 0, '')"""
        yield f"""INSERT INTO listings (realm, entry_id, version_id, retired)
            VALUES ('{ON}', {n}, {n}, {retired})"""
    yield f"INSERT INTO stories (id, realm, character_id) VALUES (9, '{STORIED}', 1)"


async def check(db):
    for realm, joined in (
        (TRACELESS, time.time() - 60),
        (STORIED, time.time()),
        (NEW, time.time()),
    ):
        await ServerSettings(db).bot_joined(realm, joined)
    async with db.read() as tx:
        places = (ON, OFF, STORIED, TRACELESS, NEW, dm_realm(ANN))
        on = [each for each in places if (await realms.settings(tx, each)).member_characters]
        assert on == [ON, NEW, dm_realm(ANN)]
        assert (await realms.settings(tx, OFF)).rating == "mature"
        assert [each.name for each in await listed(tx, ON, "character")] == ["Kept"]
        hers = await listed(tx, ON, "character", retired=True, maker=ANN)
        assert [(each.retired, each.own.shared_version_id) for each in hers] == [
            (False, 1),
            (True, None),
        ]


@pytest.mark.parametrize("schema", [15, 21, 31])
async def test_on_sqlite(tmp_path, schema):
    with closing(connect(tmp_path / "old.db", isolation_level=None)) as old:
        migrate.migrate(old, schema)
        for statement in old_rows():
            old.execute(statement)
    async with open_database(tmp_path / "old.db") as db:
        await check(db)


async def test_on_postgres(tmp_path, postgres_url, monkeypatch):
    older = {number: path for number, path in migrate.migrations().items() if number <= 31}
    with monkeypatch.context() as patched:
        patched.setattr(migrate, "migrations", lambda: older)
        async with (
            open_database(tmp_path / "unused", SecretStr(postgres_url)) as db,
            db.write() as tx,
        ):
            for statement in old_rows():
                await tx.run(statement)
    async with open_database(tmp_path / "unused", SecretStr(postgres_url)) as db:
        await check(db)
