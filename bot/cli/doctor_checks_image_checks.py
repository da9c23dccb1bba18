"""Doctor's check of the picture server. It draws nothing that is paid for."""

import asyncio

from bot.errors import ModelError, SetupError
from bot.providers.images.service import Images, open_backend
from bot.settings import Settings

_LISTING_SECONDS = 30


async def check_images(settings: Settings) -> tuple[str, list[str]]:
    """What it found, and notes. Raises SetupError."""
    may_draw = settings.image_backend == "sdcpp"
    async with open_backend(settings) as backend:
        assert backend
        try:
            async with asyncio.timeout(settings.image_timeout if may_draw else _LISTING_SECONDS):
                found = await backend.check()
        except TimeoutError:
            raise SetupError("The server at GREENROOM_IMAGE_BASE_URL does not answer.") from None
        except ModelError as error:
            raise SetupError(f"{error} {error.remedy}") from None
    if not backend.max_references:
        raise SetupError(
            "No reference reaches the workflow's picture, so looks cannot be kept. Give a "
            "LoadImage node the image %reference1%, and lead it into the positive conditioning."
        )
    notes = []
    if not (most := Images(settings, backend).max_references):
        notes.append("GREENROOM_IMAGE_REFERENCES is 0, so characters' looks cannot be kept.")
    if settings.price_input is not None and backend.model not in settings.model_prices:
        notes.append(
            "they are counted at the chat model's prices. Add "
            f"{backend.model}=input/output to GREENROOM_MODEL_PRICES."
        )
    return f"{found}; references in one picture: at most {most}", notes
