from pathlib import Path

import pytest

import bot
from bot.domain.base import no_progress
from bot.errors import SetupError
from bot.providers.embeddings import LocalEmbedder, RemoteEmbedder
from bot.settings import Settings
from tests.recall.embeddings_server import embeddings_server


async def test_the_local_model_takes_any_text():
    settings = Settings()
    embedder = LocalEmbedder(settings.embedding_model, settings.cache_dir, no_progress)
    texts = ["a small dog", "a puppy", "income tax", "", "\ud800\x00", "word " * 2000]
    vectors = await embedder.embed(texts, "passage")
    assert (vectors**2).sum(axis=1) == pytest.approx(1, abs=1e-4)
    assert vectors[0] @ vectors[1] > 0.5 > vectors[0] @ vectors[2]


async def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(SetupError, match="GREENROOM_EMBEDDING_MODEL"):
        await LocalEmbedder(str(tmp_path), tmp_path, no_progress).embed(["x"], "query")


async def test_a_servers_vectors_come_back_in_order_and_at_unit_length():
    async with embeddings_server() as server:
        embedder = RemoteEmbedder(server.url, "key", "intfloat/e5-small-v2")
        vectors = await embedder.embed(["birds", "salt"], "query")
        await embedder.aclose()
    assert vectors[:, 0].tolist() == [1, 0]
    assert vectors.sum(axis=1).tolist() == [1, 1]
    assert server.requests[0]["input"] == ["query: birds", "query: salt"]
    assert server.requests[0]["authorization"] == "Bearer key"


@pytest.mark.parametrize(
    "body", [{"data": []}, {"error": "x"}, {"data": [{"embedding": [0, 0]}]}, {"data": ["x"]}, [1]]
)
async def test_an_answer_without_vectors_is_named(body):
    async with embeddings_server() as server:
        server.body = body
        embedder = RemoteEmbedder(server.url, None, "m")
        with pytest.raises(SetupError, match="sent no vectors"):
            await embedder.embed(["x"], "query")
        await embedder.aclose()


async def test_a_server_that_has_gone_is_named():
    async with embeddings_server() as server:
        embedder = RemoteEmbedder(server.url, None, "m")
    with pytest.raises(SetupError, match="cannot be reached"):
        await embedder.embed(["x"], "query")
    await embedder.aclose()


def test_onnxruntime_is_loaded_only_where_its_telemetry_is_switched_off():
    sources = (Path(bot.__file__).parent).rglob("*.py")
    loaders = [each for each in sources if "import onnxruntime" in each.read_text()]
    assert [each.name for each in loaders] == ["onnx.py"]
