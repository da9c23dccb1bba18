"""The index on a Chroma server, with an indexer for each shard in one process."""

import asyncio
import shutil

import pytest

from bot.engine.privacy.purge import Purging
from bot.errors import SetupError
from bot.providers.chroma import reach_chroma
from bot.recall import indexer, maintenance
from bot.recall.maintenance import check_index
from bot.recall.service import open_recall
from bot.store import privacy
from bot.tasks import Tasks
from tests.recall.conftest import db, patience, server, story  # noqa: F401
from tests.recall.embeddings_server import embeddings_server
from tests.recall.stories import BY_MEANING, BY_WORD, FACT, Story, small_talk
from tests.recall.test_healing import assert_whole, edition
from tests.shards.processes import eventually

# ruff: noqa: F811


@pytest.fixture
def settings(settings, server, chroma_server, monkeypatch):
    monkeypatch.setattr(indexer, "POLL_SECONDS", 0.05)
    monkeypatch.setattr(indexer, "LONGEST_PAUSE_SECONDS", 0.1)
    changes = {"embedding_base_url": server.url, "chroma_url": chroma_server.url}
    return settings.model_copy(update=changes)


def shard(settings, number, **changes):
    folder = settings.data_dir / str(number)
    folder.mkdir()
    own = {"shard_count": 2, "shard_ids": (number,), "data_dir": folder}
    return settings.model_copy(update=own | changes)


async def until(condition):
    async def check():
        return condition()

    await eventually(check)


async def test_an_outage_costs_no_rebuild_and_an_emptied_server_is_filled_again(
    settings, chroma_server, db, story
):
    async with open_recall(settings, db) as recall:
        await assert_whole(recall, story)
        before = await edition(db)
        await chroma_server.stop()
        await until(lambda: recall.indexer._failures > indexer.STRIKES)
        assert "GREENROOM_CHROMA_URL" in recall.indexer.trouble
        recall.forget()
        assert (await story.ask(recall, BY_WORD))[0] == FACT
        with pytest.raises(SetupError, match="GREENROOM_CHROMA_URL"):
            await check_index(settings)
        await chroma_server.start()
        await until(lambda: recall.indexer.trouble is None)
        await assert_whole(recall, story)
        assert await edition(db) == before

        await chroma_server.stop()
        await until(lambda: recall.indexer.trouble)
        shutil.rmtree(chroma_server.folder)
        await chroma_server.start()
        await until(lambda: recall.indexer.trouble is None)
        await assert_whole(recall, story)
    assert "the Chroma server answers" in await check_index(settings)


async def test_reindex_and_a_purge_touch_only_what_is_theirs(settings, chroma_server, db, story):
    async with reach_chroma(chroma_server.url) as chroma:
        await chroma.use("greenroom-1")  # another installation's
    doomed = await Story.begin(db, small_talk(20))
    for _ in range(2):
        assert await maintenance.rebuild(settings, db, print) == len(story.path) + len(doomed.path)
    ours = f"greenroom-{(await edition(db)).id}"

    # The story is shard 0's, whose process is down.
    async with open_recall(shard(settings, 1), db) as recall:
        async with db.write() as tx:
            await tx.run("DELETE FROM stories WHERE id = ?", doomed.timeline.story_id)
            await privacy.ask_for_purge(tx)
        assert await Purging(db, recall, settings.data_dir, Tasks()).attempt()
        assert await chroma_server.counts() == {"greenroom-1": 0, ours: len(story.path)}


async def test_another_process_neither_sweeps_nor_repeats_a_write(settings, server, db, story):
    writing, released = asyncio.Event(), asyncio.Event()

    async def hold(texts):
        if FACT in texts:
            assert not writing.is_set()
            writing.set()
            await released.wait()

    server.gate = hold
    async with open_recall(shard(settings, 0), db) as owner:
        await writing.wait()
        async with open_recall(shard(settings, 1), db) as other:
            await other.settled()
            assert other.indexer.trouble is None
        released.set()
        await assert_whole(owner, story)


async def test_processes_with_different_models_do_not_fight(settings, db, story):
    async with open_recall(shard(settings, 0), db) as older, embeddings_server() as another:
        await assert_whole(older, story)
        another.flipped = True
        async with open_recall(shard(settings, 1, embedding_base_url=another.url), db) as newer:
            await until(lambda: "same GREENROOM_EMBEDDING_MODEL" in (older.indexer.trouble or ""))
            await newer.settled()
            assert newer.indexer.edition == await edition(db)
            older.forget()
            assert await story.ask(older, BY_MEANING) == []
