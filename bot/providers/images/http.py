"""What the picture servers share: their interface, the requests, and words for failures."""

import asyncio
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import aiohttp
from pydantic import SecretStr

from bot.domain.budgets import Usage
from bot.errors import ModelError

ADDRESS = "Check GREENROOM_IMAGE_BASE_URL and GREENROOM_IMAGE_BACKEND."
_FILTERED = re.compile(r"moderation_blocked|safety system|content[_ ](filter|policy)")
_NO_CREDIT = re.compile(r"insufficient[_ ](quota|balance|credit)|billing[_ ]hard[_ ]limit")
_NO_MODEL = re.compile(r"model_not_found|model\b.{0,120}(not found|not exist)")

MOST_BYTES = 32_000_000
_CONNECT_SECONDS = 10

OnProgress = Callable[[str], None]


@dataclass(frozen=True)
class Drawn:
    data: bytes  # not yet known to be a picture
    usage: Usage | None = None


class Backend(Protocol):
    """What every kind of picture server offers."""

    model: str  # the name that it is priced under
    max_references: int

    async def draw(
        self, prompt: str, references: Sequence[bytes], on_progress: OnProgress
    ) -> Drawn:
        """From text alone if there are no references. Raises `ImageFailure`."""

    async def check(self) -> str:
        """Says what it found at the server, without drawing. Raises `ImageFailure`."""


class ImageFailure(ModelError):
    def __init__(self, message: str, remedy: str, *, billed: bool = False) -> None:
        super().__init__(message, remedy)
        self.billed = billed  # the server may have done the work, and so may charge for it


@dataclass(frozen=True)
class Answer:
    status: int
    body: bytes

    async def json(self) -> Any:
        try:
            return await asyncio.to_thread(json.loads, self.body)
        except (ValueError, RecursionError):
            raise no_picture() from None


class ImageServer:
    """The one address that the operator gave. Only connecting is timed: callers bound the rest."""

    def __init__(self, url: str, key: SecretStr | None) -> None:
        self._url = url
        self._headers = {"Authorization": f"Bearer {key.get_secret_value()}"} if key else {}
        self._session: aiohttp.ClientSession | None = None

    async def ask(self, method: str, path: str, *, also: int = 200, **options: Any) -> Answer:
        """Raises `ImageFailure`, unless the status is 200 or `also`."""
        self._session = self._session or aiohttp.ClientSession(
            headers=self._headers, timeout=aiohttp.ClientTimeout(sock_connect=_CONNECT_SECONDS)
        )
        try:
            async with self._session.request(
                method, self._url + path, allow_redirects=False, **options
            ) as response:
                body = bytearray()
                async for block in response.content.iter_any():
                    body += block
                    if len(body) > MOST_BYTES:
                        raise too_large()
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError, ValueError):
            raise unreachable() from None
        except aiohttp.ClientError:
            raise broke_off() from None
        if response.status not in (200, also):
            raise from_status(response.status, body.decode(errors="replace"), path)
        return Answer(response.status, bytes(body))

    async def aclose(self) -> None:
        if self._session:
            await self._session.close()


def waiting_behind(others: int) -> str:
    return f"Waiting behind {others} other{'s' if others > 1 else ''}"


def from_status(status: int, complaint: str, path: str) -> ImageFailure:
    """The complaint is matched but never repeated: it can quote the key or the story."""
    complaint = complaint[:4000].lower()
    if _FILTERED.search(complaint):
        return ImageFailure(
            "The picture service declined to draw this. Try describing it another way.",
            "The provider's content filter stopped the prompt, a reference or the result.",
        )
    if status == 402 or _NO_CREDIT.search(complaint):
        return ImageFailure(
            "The picture service's account is out of credit.",
            "Add credit to the account that GREENROOM_IMAGE_API_KEY belongs to.",
        )
    if status in (401, 403):
        return ImageFailure(
            "The picture server refused the bot's API key.",
            f"Check GREENROOM_IMAGE_API_KEY, and that it may draw pictures (HTTP {status}).",
        )
    if status == 429:
        return ImageFailure(
            "The picture server is limiting requests. Try again in a little while.",
            "Raise the account's rate limit, or lower GREENROOM_IMAGE_CONCURRENCY.",
        )
    if _NO_MODEL.search(complaint):
        return no_model("Check GREENROOM_IMAGE_MODEL.")
    if status in (404, 405, 501) and path == "/images/edits":
        return ImageFailure(
            "The picture server cannot work from a reference picture, so nothing was drawn.",
            f"It has no {path} (HTTP {status}). {ADDRESS} The address usually ends in /v1.",
        )
    if 300 <= status < 400 or status in (404, 405):
        redirect = " Redirects are not followed." if status < 400 else ""
        return not_there(f"It answered HTTP {status} to {path}.{redirect}")
    if status < 500:
        return ImageFailure(
            "The picture server refused the request.",
            f"It answered HTTP {status} to {path}. Check GREENROOM_IMAGE_SIZE, and its log.",
        )
    return ImageFailure(
        "The picture server had an error. Try again in a little while.",
        f"It answered HTTP {status} to {path}. See its log or status page.",
    )


def not_there(found: str) -> ImageFailure:
    return ImageFailure("The picture server was not found at its address.", f"{found} {ADDRESS}")


def no_model(remedy: str) -> ImageFailure:
    return ImageFailure(
        "The picture server does not have the model that the bot asked for.", remedy
    )


def unreachable() -> ImageFailure:
    return ImageFailure(
        "The picture server cannot be reached.",
        "Check that it is running, and that GREENROOM_IMAGE_BASE_URL is its address.",
    )


def broke_off() -> ImageFailure:
    return ImageFailure("The picture server's answer broke off.", "See its log.", billed=True)


def timed_out(seconds: float) -> ImageFailure:
    return ImageFailure(
        "The picture took too long to draw.",
        f"It was not done in {seconds:g} s. Raise GREENROOM_IMAGE_TIMEOUT, or lower "
        "GREENROOM_IMAGE_SIZE.",
        billed=True,
    )


def no_picture(remedy: str = ADDRESS) -> ImageFailure:
    return ImageFailure("The picture server's answer was not a picture.", remedy, billed=True)


def too_large() -> ImageFailure:
    return ImageFailure(
        "The picture server sent far too much.", "Have it draw smaller pictures.", billed=True
    )
