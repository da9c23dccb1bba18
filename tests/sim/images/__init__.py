from tests.sim.images.pictures import png
from tests.sim.images.server import ImageSim

__all__ = ["ImageSim", "png"]
