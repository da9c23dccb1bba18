"""The OpenAI images API, and stable-diffusion.cpp, which serves it with ways of its own."""

import asyncio
import base64
import io
import json
import math
import secrets
from collections.abc import Sequence
from typing import Any

import aiohttp
from PIL import Image

from bot.domain.budgets import reported_usage
from bot.providers.images import http
from bot.providers.images.http import Drawn, ImageFailure, ImageServer, OnProgress
from bot.settings import Settings

_REPAINTING = 0.75  # the strength that leaves something of the first upload
_PROBE = {
    "seed": 1,
    "strength": 1.0,
    "width": 256,
    "height": 256,
    "sample_params": {"sample_steps": 2},
}


class OpenAIImages:
    def __init__(self, server: ImageServer, settings: Settings) -> None:
        self._server = server
        self._size, self._quality = settings.image_size, settings.image_quality
        self.model = settings.image_model
        self.max_references = 16

    async def draw(
        self, prompt: str, references: Sequence[bytes], on_progress: OnProgress
    ) -> Drawn:
        on_progress("Drawing")
        fields = {"model": self.model, "size": self._size, "quality": self._quality}
        return await _request_picture(self._server, {"prompt": prompt, **fields}, references)

    async def check(self) -> str:
        names = await _listed_models(self._server)
        if "sd-cpp-local" in names:
            raise http.no_model("It is stable-diffusion.cpp: set GREENROOM_IMAGE_BACKEND=sdcpp.")
        if self.model not in names:
            raise http.no_model(f"Check GREENROOM_IMAGE_MODEL: it does not list {self.model}.")
        return f"the server lists {self.model}"


class SdCpp:
    """It starts from the first upload, as in image-to-image, and also offers every upload to the
    model as a reference. A model not made for editing ignores those, and the server says nothing.
    """

    def __init__(self, server: ImageServer, settings: Settings) -> None:
        self._server = server
        self._width, self._height = map(int, settings.image_size.split("x"))
        self._edits = bool(settings.image_references)  # so the operator says
        self._proven = False
        self.model = "sdcpp"
        self.max_references = settings.image_references or 1

    async def draw(
        self, prompt: str, references: Sequence[bytes], on_progress: OnProgress
    ) -> Drawn:
        on_progress("Drawing")
        # The server's own seed is fixed, so every take would be the same.
        arguments: dict[str, Any] = {"seed": secrets.randbelow(2**31)}
        arguments |= {"width": self._width, "height": self._height}
        if references and self._edits:
            await self._prove_that_it_edits()
            arguments["strength"] = 1.0
        elif references:
            arguments |= _shaped_like(references[0], self._width * self._height)
            arguments["strength"] = _REPAINTING
        return await self._request(prompt, references, arguments)

    async def check(self) -> str:
        await _listed_models(self._server)
        await self._prove_that_it_edits()
        if self._edits:
            return "stable-diffusion.cpp has a model that heeds references"
        return "stable-diffusion.cpp will repaint the reference picture, keeping its layout"

    async def _prove_that_it_edits(self) -> None:
        """Two tiny pictures from one seed, which differ only if a reference is heeded."""
        if self._proven or not self._edits:
            return
        drawn = set()
        for colour in ("red", "blue"):
            references = await asyncio.to_thread(_swatches, "grey", colour)
            drawn.add((await self._request("a ball", references, _PROBE)).data)
        if len(drawn) == 1:
            raise ImageFailure(
                "The picture server's model ignores reference pictures, so nothing was drawn.",
                "Load an editing model, such as FLUX.2 klein, or unset GREENROOM_IMAGE_REFERENCES.",
            )
        self._proven = True

    async def _request(
        self, prompt: str, references: Sequence[bytes], arguments: dict[str, Any]
    ) -> Drawn:
        """The size is among the arguments: a `size` field would crop the uploads."""
        prompt += f"<sd_cpp_extra_args>{json.dumps(arguments)}</sd_cpp_extra_args>"
        return await _request_picture(self._server, {"prompt": prompt}, references)


async def _request_picture(
    server: ImageServer, fields: dict[str, str], references: Sequence[bytes]
) -> Drawn:
    if references:
        form = aiohttp.FormData(fields, quote_fields=False)
        for number, data in enumerate(references, start=1):
            form.add_field("image[]", data, filename=f"{number}.png", content_type="image/png")
        answer = await server.ask("POST", "/images/edits", data=form)
    else:
        answer = await server.ask("POST", "/images/generations", json=fields)
    return await asyncio.to_thread(_drawn, await answer.json())


async def _listed_models(server: ImageServer) -> set[str]:
    answer = await server.ask("GET", "/models")
    try:
        return {each["id"] for each in (await answer.json())["data"]}
    except (http.ImageFailure, LookupError, TypeError):
        raise http.not_there("It sent no list of models.") from None


def _drawn(answer: Any) -> Drawn:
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


def _shaped_like(png: bytes, area: int) -> dict[str, int]:
    with Image.open(io.BytesIO(png)) as header:
        stretch = math.sqrt(min(3, max(1 / 3, header.width / header.height)))
    steps = math.sqrt(area) / 64
    return {"width": 64 * round(steps * stretch), "height": 64 * round(steps / stretch)}


def _swatches(*colours: str) -> list[bytes]:
    files = [io.BytesIO() for _ in colours]
    for colour, file in zip(colours, files, strict=True):
        Image.new("RGB", (256, 256), colour).save(file, "PNG")
    return [file.getvalue() for file in files]
