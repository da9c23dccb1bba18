import pytest

from bot.recall import cache, index
from bot.recall import service as recall_module
from bot.recall.service import open_recall
from bot.settings import Settings
from bot.store.db.open import open_database
from tests.recall.embeddings_server import embeddings_server
from tests.recall.stories import FACT, Story, small_talk


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    """On a busy machine the usual waits would end in recall by keywords."""
    monkeypatch.setattr(recall_module, "WAIT_SECONDS", 120)
    monkeypatch.setattr(cache, "CHROMA_SECONDS", 120)


@pytest.fixture
def small_blocks(monkeypatch):
    for module in (index, cache):
        monkeypatch.setattr(module, "BLOCK_TURNS", 8)


@pytest.fixture
def settings(tmp_path):
    return Settings(data_dir=tmp_path / "data", embedding_base_url=None)


@pytest.fixture
async def db(settings):
    async with open_database(settings.data_dir / "greenroom.db") as db:
        yield db


@pytest.fixture
async def story(db):
    return await Story.begin(db, [*small_talk(2), FACT, *small_talk(20)])


@pytest.fixture
async def recall(settings, db, story):
    async with open_recall(settings, db) as recall:
        await recall.settled()
        yield recall


@pytest.fixture
async def server():
    async with embeddings_server() as server:
        yield server


@pytest.fixture
def remote(settings, server):
    return settings.model_copy(update={"embedding_base_url": server.url})
