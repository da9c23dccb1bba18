import pytest

from tests.sim.images import ImageSim


@pytest.fixture
async def images():
    async with ImageSim() as sim:
        yield sim


@pytest.fixture
def extra():
    return {}


@pytest.fixture
def configured(images, extra):
    return {**images.settings, "picture_price": 0, **extra}
