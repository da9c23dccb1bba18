import pytest

from bot.app import open_engine
from bot.cli.play.surface import TerminalStage
from tests.engine.transfer.desk import Desk


@pytest.fixture
async def desk(settings, model):
    async with open_engine(settings, lambda db: TerminalStage()) as engine:
        yield Desk(engine, model)
