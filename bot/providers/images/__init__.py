from bot.providers.images.backend import OnProgress
from bot.providers.images.service import Images, open_images

__all__ = ["Images", "OnProgress", "open_images"]
