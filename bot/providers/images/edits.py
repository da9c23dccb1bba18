"""The OpenAI images API, as OpenAI and stable-diffusion.cpp serve it."""

import asyncio
import base64
import json
import secrets
from collections.abc import Sequence
from typing import Any

import aiohttp

from bot.domain.metering import reported_usage
from bot.providers.images import failures
from bot.providers.images.backend import Drawn, OnProgress
from bot.providers.images.server import Server
from bot.settings import Settings


class Edits:
    def __init__(self, server: Server, settings: Settings) -> None:
        self._server, self._settings = server, settings
        self.model = settings.image_model
        self.max_references = 16

    async def draw(
        self, prompt: str, references: Sequence[bytes], on_progress: OnProgress
    ) -> Drawn:
        on_progress("Drawing")
        fields = self._fields(prompt)
        if references:
            form = aiohttp.FormData(fields, quote_fields=False)
            for number, data in enumerate(references, start=1):
                form.add_field("image[]", data, filename=f"{number}.png", content_type="image/png")
            answer = await self._server.ask("POST", "/images/edits", data=form)
        else:
            answer = await self._server.ask("POST", "/images/generations", json=fields)
        return await asyncio.to_thread(_read, await answer.json())

    async def check(self) -> str:
        answer = await self._server.ask("GET", "/models")
        try:
            names = {each["id"] for each in (await answer.json())["data"]}
        except (failures.Failure, LookupError, TypeError):
            raise failures.from_status(404, "", "/models") from None
        self._require_among(names)
        return self.model

    def _fields(self, prompt: str) -> dict[str, str]:
        size, quality = self._settings.image_size, self._settings.image_quality
        return {"model": self.model, "prompt": prompt, "size": size, "quality": quality}

    def _require_among(self, names: set[str]) -> None:
        if "sd-cpp-local" in names:
            raise failures.no_model(
                "It is stable-diffusion.cpp: set GREENROOM_IMAGE_BACKEND=sdcpp."
            )
        if self.model not in names:
            raise failures.no_model(f"Check GREENROOM_IMAGE_MODEL: it does not list {self.model}.")


class SdCpp(Edits):
    """Any model starts from the first upload. Only an editing model sees the others, and the
    server ignores them in silence, so the operator has to say that it takes more than one."""

    def __init__(self, server: Server, settings: Settings) -> None:
        super().__init__(server, settings)
        self.model = "sdcpp"
        self.max_references = settings.image_references or 1

    def _fields(self, prompt: str) -> dict[str, str]:
        # Its default seed is fixed, so every take would be the same.
        arguments = json.dumps({"seed": secrets.randbelow(2**31)})
        return {
            "prompt": f"{prompt}<sd_cpp_extra_args>{arguments}</sd_cpp_extra_args>",
            "size": self._settings.image_size,
        }

    def _require_among(self, names: set[str]) -> None:
        """It serves the one model that it was started with."""


def _read(answer: Any) -> Drawn:
    try:
        [first, *_] = answer["data"]
        if first.get("url") and not first.get("b64_json"):
            raise failures.no_picture("It sent a link, which is never followed, and no b64_json.")
        data = base64.b64decode(first["b64_json"])
    except (AttributeError, LookupError, TypeError, ValueError):
        raise failures.no_picture() from None
    usage = answer.get("usage") if isinstance(answer.get("usage"), dict) else {}
    counts = {
        "prompt_tokens": usage.get("input_tokens"),
        "completion_tokens": usage.get("output_tokens"),
    }
    return Drawn(data, reported_usage({"usage": counts}))
