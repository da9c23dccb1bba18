"""The OpenAI images API."""

import asyncio
import base64
from collections.abc import Sequence
from typing import Any

import aiohttp

from bot.domain.budgets_metering import reported_usage
from bot.providers.images import http
from bot.providers.images.http_backend import Drawn, OnProgress
from bot.providers.images.http_server import Server
from bot.settings import Settings


class Edits:
    def __init__(self, server: Server, settings: Settings) -> None:
        self._server, self._size, self._quality = (
            server,
            settings.image_size,
            settings.image_quality,
        )
        self.model = settings.image_model
        self.max_references = 16

    async def draw(
        self, prompt: str, references: Sequence[bytes], on_progress: OnProgress
    ) -> Drawn:
        on_progress("Drawing")
        fields = {"model": self.model, "size": self._size, "quality": self._quality}
        return await request_picture(self._server, {"prompt": prompt, **fields}, references)

    async def check(self) -> str:
        names = await listed_models(self._server)
        if "sd-cpp-local" in names:
            raise http.no_model("It is stable-diffusion.cpp: set GREENROOM_IMAGE_BACKEND=sdcpp.")
        if self.model not in names:
            raise http.no_model(f"Check GREENROOM_IMAGE_MODEL: it does not list {self.model}.")
        return f"the server lists {self.model}"


async def request_picture(
    server: Server, fields: dict[str, str], references: Sequence[bytes]
) -> Drawn:
    if references:
        form = aiohttp.FormData(fields, quote_fields=False)
        for number, data in enumerate(references, start=1):
            form.add_field("image[]", data, filename=f"{number}.png", content_type="image/png")
        answer = await server.ask("POST", "/images/edits", data=form)
    else:
        answer = await server.ask("POST", "/images/generations", json=fields)
    return await asyncio.to_thread(_read, await answer.json())


async def listed_models(server: Server) -> set[str]:
    answer = await server.ask("GET", "/models")
    try:
        return {each["id"] for each in (await answer.json())["data"]}
    except (http.Failure, LookupError, TypeError):
        raise http.not_there("It sent no list of models.") from None


def _read(answer: Any) -> Drawn:
    try:
        [first, *_] = answer["data"]
        if first.get("url") and not first.get("b64_json"):
            raise http.no_picture("It sent a link, which is never followed, and no b64_json.")
        data = base64.b64decode(first["b64_json"])
    except (AttributeError, LookupError, TypeError, ValueError):
        raise http.no_picture() from None
    usage = answer.get("usage") if isinstance(answer.get("usage"), dict) else {}
    counts = {
        "prompt_tokens": usage.get("input_tokens"),
        "completion_tokens": usage.get("output_tokens"),
    }
    return Drawn(data, reported_usage({"usage": counts}))
