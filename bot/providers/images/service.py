"""Drawing pictures by whichever back end is set up: a safe prompt in, a clean JPEG out."""

import asyncio
import io
import logging
import re
from collections.abc import AsyncIterator, Awaitable, Sequence
from contextlib import aclosing, asynccontextmanager

from PIL import Image

from bot.domain.budgets import UNMETERED, Meter, Tab, Usage, current_payer
from bot.errors import Refusal
from bot.fair_queue import PICTURES, FairQueue
from bot.providers.images import http
from bot.providers.images.comfy import Comfy
from bot.providers.images.http import Backend, Drawn, ImageFailure, ImageServer, OnProgress
from bot.providers.images.openai import OpenAIImages, SdCpp
from bot.providers.images.workflow import DEFAULT, Workflow
from bot.settings import Settings

log = logging.getLogger(__name__)

LONGEST_SIDE = 1536
_MOST_PIXELS = 4096 * 4096

_LONGEST_PROMPT = 8000
# With no angle bracket left, no tag can survive or form anew: <sd_cpp_extra_args>, <lora:…>,
# a tokenizer's <|im_end|>. Round and square brackets and backslashes are the syntax of weights,
# and braces that of wildcards.
_SYNTAX = re.compile(r"[<>\[\]{}\\\x00-\x09\x0b-\x1f\ud800-\udfff]")
_ASIDE = re.compile(r" ?[()]")
_LEFT_OVER = re.compile(r", (?=[,.;:!?\n])")
_EMBEDDING = re.compile(r"(?<=embedding):+", re.IGNORECASE)  # ComfyUI would open a file
_BREAK = re.compile(r"\bBREAK\b")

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
        lanes = settings.image_concurrency or (_HOSTED_LANES if hosted else 1)
        self._queue = FairQueue(lanes, PICTURES)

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
        estimate, realm = Usage(read, TOKENS_A_PICTURE), current_payer().realm
        try:
            # In this order, so that nobody waits in line only to hear that a budget is spent.
            async with (
                self._meter.request(backend.model, estimate) as tab,
                self._queue.turn(realm, on_place=lambda at: on_progress(http.waiting_behind(at))),
            ):
                tab.used = estimate
                drawn = await self._in_time(backend.draw(prompt, references, on_progress), tab)
                tab.used = drawn.usage or estimate
            return await asyncio.to_thread(_clean_jpeg, drawn.data)
        except ImageFailure as failure:
            log.warning("No picture: %s %s", failure, failure.remedy)
            raise

    async def _in_time(self, drawing: Awaitable[Drawn], tab: Tab) -> Drawn:
        try:
            async with asyncio.timeout(self._timeout):
                return await drawing
        except TimeoutError:
            raise http.timed_out(self._timeout) from None
        except ImageFailure as failure:
            if not failure.billed:
                tab.used = Usage()
            raise


@asynccontextmanager
async def open_backend(settings: Settings) -> AsyncIterator[Backend | None]:
    if not settings.image_base_url:
        yield None
        return
    async with aclosing(ImageServer(settings.image_base_url, settings.image_api_key)) as server:
        match settings.image_backend:
            case "openai":
                yield OpenAIImages(server, settings)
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


def plain(prompt: str) -> str:
    """Takes from a prompt whatever a picture server would read as an order, not as words."""
    text = _ASIDE.sub(", ", _SYNTAX.sub(" ", prompt[:_LONGEST_PROMPT]))
    text = _LEFT_OVER.sub("", re.sub(" +", " ", text))
    # Last, since closing a gap could have formed one of these.
    return _BREAK.sub("break", _EMBEDDING.sub(" ", text)).strip(" ,\n")


def _clean_jpeg(data: bytes) -> bytes:
    """A JPEG. Servers write the prompt and the whole graph into their files, so it is made anew."""
    try:
        with Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "WEBP")) as opened:
            if opened.width * opened.height > _MOST_PIXELS:
                raise http.too_large()
            picture = opened.convert("RGBA")
    except Image.DecompressionBombError:
        raise http.too_large() from None
    except (OSError, ValueError, SyntaxError):
        raise http.no_picture() from None
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    flat = Image.new("RGB", picture.size, "white")
    flat.paste(picture, mask=picture)
    if flat.getbbox() is None:
        raise http.ImageFailure(
            "The picture came out black, so the server's filter may have stopped it.",
            "A safety checker does that, as does a model run at too low a precision.",
            billed=True,
        )
    file = io.BytesIO()
    flat.save(file, "JPEG", quality=92, subsampling=0)
    return file.getvalue()
