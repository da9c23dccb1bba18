"""Drawing pictures, by whichever back end is set up."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Sequence
from contextlib import aclosing, asynccontextmanager

from bot.domain.budgets_metering import UNMETERED, Meter, Tab, Usage, current_payer
from bot.errors import Refusal
from bot.providers.images import http
from bot.providers.images.comfy import Comfy
from bot.providers.images.http import Failure
from bot.providers.images.http_backend import Backend, Drawn, OnProgress
from bot.providers.images.http_server import Server
from bot.providers.images.openai import SdCpp
from bot.providers.images.openai_edits import Edits
from bot.providers.images.service_developing import develop
from bot.providers.images.service_prompts import plain
from bot.providers.images.waiting import Line
from bot.providers.images.workflow import DEFAULT, Workflow
from bot.settings import Settings

log = logging.getLogger(__name__)

# What a picture is counted as, where the server reports nothing.
TOKENS_A_PICTURE, TOKENS_A_REFERENCE = 4000, 1500
_HOSTED_LANES = 4


def _unheard(_: str) -> None:
    pass


class Images:
    """Without a back end, it only says how to set one up."""

    def __init__(
        self, settings: Settings, backend: Backend | None = None, meter: Meter = UNMETERED
    ) -> None:
        self._backend, self._meter, self._timeout = backend, meter, settings.image_timeout
        self.configured = backend is not None
        self.max_references = backend.max_references if backend else 0
        if settings.image_references is not None:
            self.max_references = min(self.max_references, settings.image_references)
        hosted = settings.image_backend == "openai"
        self._line = Line(settings.image_concurrency or (_HOSTED_LANES if hosted else 1))

    def require(self) -> None:
        self._required()

    async def draw(
        self, prompt: str, references: Sequence[bytes], on_progress: OnProgress = _unheard
    ) -> bytes:
        """A JPEG conditioned on exactly these PNG files."""
        self.require()
        if not self.max_references:
            raise Refusal(
                "This bot's picture server cannot take a reference picture, so it cannot keep a "
                "character's looks. Whoever runs this bot can see why with greenroom doctor."
            )
        if not references:
            raise Refusal("There is no reference picture to draw from.")
        if len(references) > self.max_references:
            raise Refusal(
                f"This needs {len(references)} reference pictures, and the picture server takes "
                f"at most {self.max_references}."
            )
        return await self._picture(prompt, references, on_progress)

    async def invent(self, prompt: str, on_progress: OnProgress = _unheard) -> bytes:
        """A JPEG from text alone."""
        return await self._picture(prompt, (), on_progress)

    def _required(self) -> Backend:
        if not self._backend:
            raise Refusal(
                "No picture server is set up. Whoever runs this bot can set "
                "GREENROOM_IMAGE_BASE_URL to OpenAI, stable-diffusion.cpp or ComfyUI, as "
                "docs/operators/images.md describes."
            )
        return self._backend

    async def _picture(
        self, prompt: str, references: Sequence[bytes], on_progress: OnProgress
    ) -> bytes:
        backend = self._required()
        if not (prompt := plain(prompt)):
            raise Refusal("Describe the picture in words.")
        read = len(prompt.encode()) // 3 + TOKENS_A_REFERENCE * len(references)
        estimate = Usage(read, TOKENS_A_PICTURE)
        try:
            # In this order, so that nobody waits in line only to hear that a budget is spent.
            async with (
                self._meter.call(backend.model, estimate) as tab,
                self._line.turn(current_payer().realm, on_progress),
            ):
                tab.used = estimate
                drawn = await self._in_time(backend.draw(prompt, references, on_progress), tab)
                tab.used = drawn.usage or estimate
            return await asyncio.to_thread(develop, drawn.data)
        except Failure as failure:
            log.warning("No picture: %s %s", failure, failure.remedy)
            raise

    async def _in_time(self, drawing: Awaitable[Drawn], tab: Tab) -> Drawn:
        try:
            async with asyncio.timeout(self._timeout):
                return await drawing
        except TimeoutError:
            raise http.timed_out(self._timeout) from None
        except Failure as failure:
            if not failure.billed:
                tab.used = Usage()
            raise


@asynccontextmanager
async def open_backend(settings: Settings) -> AsyncIterator[Backend | None]:
    if not settings.image_base_url:
        yield None
        return
    async with aclosing(Server(settings.image_base_url, settings.image_api_key)) as server:
        match settings.image_backend:
            case "openai":
                yield Edits(server, settings)
            case "sdcpp":
                yield SdCpp(server, settings)
            case "comfyui":
                workflow = await asyncio.to_thread(
                    Workflow.read, settings.image_workflow or DEFAULT
                )
                yield Comfy(server, workflow, settings.image_size)


@asynccontextmanager
async def open_images(settings: Settings, meter: Meter = UNMETERED) -> AsyncIterator[Images]:
    """Asks the server nothing, so the bot starts while it is down."""
    async with open_backend(settings) as backend:
        yield Images(settings, backend, meter)
