import asyncio
import logging
import os
import shutil
import signal
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis.internal.conjecture import providers

from bot.domain import pieces
from bot.engine.catalogue.bundled import sync_bundled_cards
from bot.providers.speech import piper
from bot.settings import Settings
from bot.store.db.open import FILE_NAME, open_database
from tests import databases
from tests.sim.model import ModelSim
from tests.sim.postgres import shared_server

SAMPLES = Path(__file__).parents[2] / "shared" / "samples" / "files"

# Hypothesis borrows constants from whichever of our modules happen to be loaded, so the same seed
# would give other examples after any edit, or in another order of tests.
providers._get_local_constants = lambda: providers._local_constants


@pytest.fixture(autouse=True)
def _none_of_the_developers_settings(monkeypatch):
    for name in os.environ:
        if name.startswith(("GREENROOM_", "OPENAI_", "DISCORD_")) and name != "GREENROOM_CACHE_DIR":
            monkeypatch.delenv(name)


@pytest.fixture(autouse=True)
def _no_time_spent_typing(monkeypatch):
    monkeypatch.setattr(pieces, "LONGEST_TYPING", 0)


@pytest.fixture(autouse=True)
def _no_logger_left_quietened():
    """Commands set levels for their process, and some tests run them in this one."""
    yield
    for name in list(logging.root.manager.loggerDict):
        if name.partition(".")[0] in ("bot", "cogs"):
            logging.getLogger(name).setLevel(logging.NOTSET)


@pytest.fixture(scope="session", autouse=True)
def _ctrl_c_heard():
    """A shell's background job ignores it, so the tests would take other paths there."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture(scope="session", autouse=True)
def _piper_without_chance():
    """It draws new noise for each sentence and takes no seed, so now and then one is misheard."""
    read = piper._read

    def read_steady(*given):
        voice = read(*given)
        voice.config.noise_scale = voice.config.noise_w_scale = 0
        return voice

    with patch.object(piper, "_read", read_steady):
        yield


@pytest.fixture(scope="session")
def stocked(tmp_path_factory):
    """A database that already holds the bundled cast, since reading it takes a second."""
    path = tmp_path_factory.mktemp("stocked") / FILE_NAME

    async def stock():
        async with open_database(path) as db:
            await sync_bundled_cards(db, None)

    asyncio.run(stock())
    return path


@pytest.fixture
def data_dir(tmp_path, stocked):
    for folder in (tmp_path / "data", tmp_path / "data" / "terminal"):
        folder.mkdir()
        shutil.copy(stocked, folder)
    return tmp_path / "data"


@pytest.fixture
async def model():
    async with ModelSim() as sim:
        yield sim


@pytest.fixture
def configured():
    """Settings beyond the simulators'. Override or parametrize it: {"context_tokens": 2048}."""
    return {}


@pytest.fixture
def settings(data_dir, model, configured):
    return Settings(
        data_dir=data_dir,
        openai_base_url=model.url,
        openai_api_key=model.key,
        model=model.env["GREENROOM_MODEL"],
        **{"rate_burst": 100_000, "discord_requests_per_second": 100_000, **configured},
    )


@pytest.fixture
def samples():
    if not SAMPLES.is_dir():
        pytest.skip("the public samples are not beside this checkout")
    return SAMPLES


@pytest.fixture
def postgres_url():
    """An empty database on a real PostgreSQL. Without one installed it skips, but fails in CI."""
    url = shared_server().new_database()
    yield url
    shared_server().drop_database(url)


@pytest.fixture(params=["sqlite", "postgresql"])
def either_database(request, tmp_path_factory):
    """Runs the test on each. Whatever it opens by a path is then in that database."""
    moved = request.param == "postgresql"
    with databases.on_postgres(tmp_path_factory.getbasetemp()) if moved else nullcontext():
        yield request.param


@pytest.fixture(autouse=True)
def _the_suites_database(request, tmp_path_factory):
    moved = databases.WHOLE_SUITE and databases.can_move(request.node)
    with databases.on_postgres(tmp_path_factory.getbasetemp()) if moved else nullcontext():
        yield
