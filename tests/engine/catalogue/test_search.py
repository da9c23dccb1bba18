import asyncio
from contextlib import aclosing

import pytest

from bot.domain.cards import Card
from bot.domain.catalogue import Entry
from bot.domain.realms import SHARED
from bot.engine.catalogue import search
from bot.engine.catalogue.search import CatalogueSearch
from bot.providers.embeddings import RemoteEmbedder
from bot.tasks import Tasks
from tests.recall.embeddings_server import embeddings_server

CARDS = [
    Card(name="Ann", description="She races pigeons."),
    Card(name="Bo", description="He mends clocks. " + "He waits. " * 80 + "He is the poisoner."),
    Card(name="Cy", tagline="A birdsong collector", scenario="A poisoner is about."),
]
ENTRIES = [
    Entry(at, "character", SHARED, None, at, card.name, card.tagline, (), None, False, None)
    for at, card in enumerate(CARDS)
]


@pytest.fixture
async def embeddings():
    async with embeddings_server() as server:
        yield server


@pytest.fixture
async def find(embeddings):
    async def load(entry):
        return CARDS[entry.version_id]

    async def find(query):
        found = await catalogue_search.find(ENTRIES, query)
        return [entry.name for entry in found.entries], found.by_meaning

    async with (
        aclosing(RemoteEmbedder(embeddings.url, None, "birds")) as embedder,
        Tasks() as tasks,
    ):
        catalogue_search = CatalogueSearch(embedder, load, tasks)
        yield find


async def test_plain_words_come_before_meanings_and_a_version_is_embedded_once(find, embeddings):
    assert await find("birds") == (["Cy", "Ann"], True)
    embeddings.requests.clear()
    assert await find("clock") == (["Bo"], True)
    assert [request["input"] for request in embeddings.requests] == [["clock"]]


async def test_only_the_opening_of_a_card_can_be_probed(find, embeddings):
    assert await find("poisoner") == ([], True)
    assert not [each for each in embeddings.requests[:-1] if "poisoner" in str(each["input"])]


async def test_keywords_serve_while_the_model_is_down(find, embeddings, monkeypatch):
    monkeypatch.setattr(search, "REST_SECONDS", 0)
    embeddings.status = 500
    assert await find("racing pigeon") == (["Ann"], False)
    assert await find("zzz") == ([], False)
    embeddings.status = 200
    assert await find("birds") == (["Cy", "Ann"], True)


async def test_a_stalled_model_is_not_waited_for(find, embeddings, monkeypatch):
    stalled = asyncio.Event()
    embeddings.gate = lambda _: stalled.wait()
    monkeypatch.setattr(search, "WAIT_SECONDS", 0.05)
    assert await find("birds") == (["Cy"], False)
    stalled.set()
    async with asyncio.timeout(30):
        while await find("birds") != (["Cy", "Ann"], True):
            await asyncio.sleep(0.01)
