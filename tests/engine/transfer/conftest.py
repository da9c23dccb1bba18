import pytest

from bot.app import open_engine
from bot.cli.play.surface import TerminalSurface
from tests.engine.transfer.desk import Desk


@pytest.fixture
async def desk(settings, model):
    async with open_engine(settings, lambda db: TerminalSurface()) as engine:
        yield Desk(engine, model)
