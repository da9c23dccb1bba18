import logging

import pytest

from tests.cogs.server import Server
from tests.sim.discord import DiscordSim


@pytest.fixture
async def server(model, settings, caplog):
    async with DiscordSim() as discord:
        server = Server(discord, model, settings)
        await server.start()
        yield server
        await server.stop()
    faults = [r.getMessage() for r in caplog.get_records("call") if r.levelno >= logging.ERROR]
    assert not [fault for fault in faults if 'File "' in fault], faults
