import asyncio

import pytest

from bot.domain.realms import TERMINAL, RealmSettings
from bot.store import realms
from bot.store.db.open import open_database

SAVED = RealmSettings(admin_role_id=1)


async def test_work_is_committed_whole_or_not_at_all(tmp_path, either_database):
    async def half(tx):
        await realms.save_settings(tx, TERMINAL, RealmSettings(admin_role_id=2))
        raise LookupError

    async with open_database(tmp_path / "greenroom.db") as db:
        await db.writing(realms.save_settings, TERMINAL, SAVED)
        with pytest.raises(LookupError):
            await db.writing(half)
        assert await db.reading(realms.settings, TERMINAL) == SAVED


@pytest.mark.parametrize("either_database", ["sqlite"], indirect=True)
async def test_work_that_waits_for_anything_else_is_a_fault(tmp_path, either_database):
    async def dawdle(tx):
        await realms.save_settings(tx, TERMINAL, SAVED)
        await asyncio.sleep(0)

    async with open_database(tmp_path / "greenroom.db") as db:
        with pytest.raises(RuntimeError, match="awaited more than its statements"):
            await db.writing(dawdle)
        assert await db.reading(realms.settings, TERMINAL) == RealmSettings()
