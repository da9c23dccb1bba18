import sqlite3
from contextlib import closing

import pytest
from pydantic import SecretStr

from bot.cli.long_running import sole_use
from bot.domain.base import no_progress
from bot.errors import SetupError, StorageError
from bot.store import turns
from bot.store.db import migrate
from bot.store.db.copy import copy_database
from bot.store.db.open import FILE_NAME, check_database, open_database
from bot.store.db.postgres import database
from bot.store.db.postgres.connection import connected
from tests.cli.process import run
from tests.recall.stories import Story, small_talk
from tests.sim.postgres import PASSWORD, shared_server

ODD = "A NUL \0, a noncharacter \uffff and a mask 🎭."


def contents(path):
    with closing(sqlite3.connect(path)) as connection:
        return sorted(connection.iterdump())


async def is_empty(url):
    async with connected(url) as tx:
        return not await database.tables(tx)


async def test_an_installation_moves_to_postgresql_and_back(data_dir, postgres_url, tmp_path):
    def copy(url, **env):
        env["GREENROOM_DATA_DIR"] = str(data_dir)
        return run("copy-database", url, cwd=tmp_path, env=env)

    async with open_database(file := data_dir / FILE_NAME) as db:
        story = await Story.begin(db, [*small_talk(200), ODD])
    before = file.read_bytes()
    with sole_use(data_dir, "serve"):
        code, _, err = await copy(postgres_url)
    assert code == 1 and "Stop it first" in err and await is_empty(postgres_url)

    code, out, err = await copy(postgres_url)
    assert code == 0 and "turns: 202" in out and "Set GREENROOM_DATABASE_URL" in out
    assert "Copying" in err and "Verifying" in err and PASSWORD not in out + err
    assert file.read_bytes() == before
    with pytest.raises(SetupError, match="not empty"):
        await copy_database(file, SecretStr(postgres_url), no_progress)
    async with open_database(file, SecretStr(postgres_url)) as db, db.read() as tx:
        assert await turns.on_path(tx, story.timeline.id, 0, 201) == story.path
        with pytest.raises(SetupError, match="is running"):
            await copy_database(SecretStr(postgres_url), tmp_path / "other.db", no_progress)

    with pytest.raises(SetupError, match="in the way"):
        await copy_database(SecretStr(postgres_url), file, no_progress)
    original = contents(file)
    file.unlink()
    code, out, err = await copy("sqlite", GREENROOM_DATABASE_URL=postgres_url)
    assert code == 0 and "Unset GREENROOM_DATABASE_URL" in out, err
    assert contents(file) == original


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ("UPDATE listings SET retired = 0.5", "listings did not arrive"),
        ("UPDATE listings SET retired = 'yes'", "listings holds a row"),
        ("DELETE FROM entries", "holds a row"),
        ("CREATE TABLE mine (a)", "not as Greenroom made them: mine"),
        ("INSERT INTO migrations VALUES (999, 0)", "newer Greenroom"),
    ],
)
async def test_a_copy_that_fails_leaves_the_target_empty(data_dir, postgres_url, damage, cause):
    with closing(sqlite3.connect(data_dir / FILE_NAME, isolation_level=None)) as connection:
        connection.execute(damage)
    with pytest.raises((SetupError, StorageError), match=cause):
        await copy_database(data_dir / FILE_NAME, SecretStr(postgres_url), no_progress)
    assert await is_empty(postgres_url)


async def test_an_old_schema_is_copied_as_it_is_and_migrated_later(tmp_path, postgres_url):
    file, url = tmp_path / FILE_NAME, SecretStr(postgres_url)
    with closing(sqlite3.connect(file, isolation_level=None)) as connection:
        migrate.migrate(connection, 5)
    await copy_database(file, url, no_progress)
    assert (await check_database(file, url)).endswith("version 5")
    async with open_database(file, url):
        assert (await check_database(file, url)).endswith(f"version {max(migrate.migrations())}")


async def test_one_postgresql_database_is_copied_to_another(data_dir, postgres_url):
    first, second = SecretStr(postgres_url), SecretStr(shared_server().new_database())
    counts = await copy_database(data_dir / FILE_NAME, first, no_progress)
    assert counts["versions"] and await copy_database(first, second, no_progress) == counts
