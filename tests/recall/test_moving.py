import asyncio
import shutil

from pydantic import SecretStr

from bot.cli.maintenance import reindex
from bot.domain.base import no_progress
from bot.recall.service import open_recall
from bot.store import recall_index
from bot.store.db.copy import copy_database
from bot.store.db.open import FILE_NAME, open_database
from tests.recall.stories import BY_MEANING, FACT


async def test_the_index_outlasts_a_move_to_postgresql_and_is_rebuilt_from_there(
    remote, db, story, postgres_url, monkeypatch, capsys
):
    async def edition_that_recalls(db):
        async with open_recall(remote, db) as recall:
            await recall.settled()
            assert (await story.ask(recall, BY_MEANING))[0] == FACT
        async with db.read() as tx:
            return await recall_index.edition(tx)

    file, url = remote.data_dir / FILE_NAME, SecretStr(postgres_url)
    before = await edition_that_recalls(db)
    await copy_database(file, url, no_progress)
    async with open_database(file, url) as moved:
        assert await edition_that_recalls(moved) == before
        shutil.rmtree(remote.data_dir / "index")
        assert await edition_that_recalls(moved) != before

    await story.say("This is in the old file alone.")
    settings = remote.model_copy(update={"database_url": url})
    monkeypatch.setattr("bot.cli.maintenance.load_settings", lambda: settings)
    await asyncio.to_thread(reindex)
    assert capsys.readouterr().out == "Discord stories: 24 passages indexed.\n"
