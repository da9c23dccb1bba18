import pytest

from bot.app import open_engine
from bot.cli.play.surface import TerminalSurface
from tests.engine.transfer.support import Terminal


@pytest.fixture
async def terminal(settings, model):
    async with open_engine(settings, lambda db: TerminalSurface()) as engine:
        yield Terminal(engine, model)
