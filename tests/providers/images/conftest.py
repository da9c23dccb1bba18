from contextlib import AsyncExitStack, asynccontextmanager

import pytest

from bot.domain.budgets import Tab
from bot.providers.images.service import open_images
from bot.settings import Settings
from tests.sim.images import ImageSim


class Till:
    def __init__(self):
        self.charged = []

    @asynccontextmanager
    async def request(self, model, most, *, queued=False):
        tab = Tab()
        try:
            yield tab
        finally:
            self.charged.append((model, tab.used.read, tab.used.written))


@pytest.fixture
def till():
    return Till()


@pytest.fixture
async def start(till):
    """Gives a simulated server of some kind, and the service that uses it."""
    async with AsyncExitStack() as stack:

        async def start(kind, **settings):
            sim = await stack.enter_async_context(ImageSim(kind))
            opening = open_images(Settings(**sim.settings | settings), till)
            return sim, await stack.enter_async_context(opening)

        yield start
