"""Turns what a model server did into words for players and for the operator.

A server's own words are matched but never repeated: they can quote the key or the story.
"""

import re
import time
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from enum import Enum, auto

from bot.errors import ModelError

_OVERFLOW = re.compile(r"context[ _](length|size|window)|prompt is too long|too many tokens")
_NO_MODEL = re.compile(
    r"model_not_found|(invalid|unknown|not a valid|no such) model|"
    r"model\b.{0,120}(not found|not exist)"
)
_NO_CREDIT = re.compile(r"insufficient[_ ](quota|balance|credit)|credit balance")
_BAD_KEY = re.compile(r"(invalid|incorrect|valid) api[ _]key|api key not valid")
_FILTERED = re.compile(r"content[_ ](filter|policy|management)|moderation|flagged")
_NO_PICTURES = re.compile(r"\bimages?\b|image_url|multimodal|\bvision\b")


class Next(Enum):
    """What could still get an answer."""

    RETRY = auto()
    REPHRASE = auto()
    OTHER_MODEL = auto()
    NOTHING = auto()


class ChatFailure(ModelError):
    def __init__(
        self,
        message: str,
        remedy: str,
        then: Next,
        complaint: str = "",
        wait: float | None = None,
        *,
        billed: bool = False,
    ) -> None:
        super().__init__(message, remedy)
        self.then = then
        self.complaint = complaint
        self.wait = wait
        self.billed = billed  # the server may have done the work, and so may charge for it


@dataclass(frozen=True)
class Model:
    name: str
    setting: str  # where the operator named it
    if_server_fails: str = (
        "See the log or status page of the server at OPENAI_BASE_URL, "
        "or set GREENROOM_FALLBACK_MODEL."
    )


def from_status(status: int, complaint: str, retry_after: str | None, model: Model) -> ChatFailure:
    complaint = complaint[:4000].lower()
    if status == 402 or _NO_CREDIT.search(complaint):
        return ChatFailure(
            "The model account is out of credit.",
            "Add credit to the account that OPENAI_API_KEY belongs to.",
            Next.OTHER_MODEL,
        )
    if status in (400, 403) and _FILTERED.search(complaint):
        return filtered(model)
    if status in (401, 403) or _BAD_KEY.search(complaint):
        return ChatFailure(
            "The model server refused the bot's API key.",
            f"Check OPENAI_API_KEY, and that it may use {model.name} (HTTP {status}).",
            Next.OTHER_MODEL if status == 403 else Next.NOTHING,
        )
    if status == 429:
        return ChatFailure(
            "The model server is limiting requests. Try again in a little while.",
            "Raise the account's rate limit, or set GREENROOM_FALLBACK_MODEL.",
            Next.RETRY,
            wait=_seconds(retry_after),
        )
    if status == 413 or _OVERFLOW.search(complaint):
        return ChatFailure(
            "The story is longer than the model's context allows.",
            "Lower GREENROOM_CONTEXT_TOKENS, or give the server a larger context.",
            Next.OTHER_MODEL,
        )
    # llama.cpp refuses a picture with a 500, and OpenRouter with a 404.
    blind = status in (404, 415, 500, 501) and _NO_PICTURES.search(complaint)
    if _NO_MODEL.search(complaint):
        return ChatFailure(
            "The model server does not have the model that the bot asked for.",
            f"Check {model.setting}: the server knows no model named {model.name}.",
            Next.OTHER_MODEL,
        )
    if status in (404, 405) and not blind:
        return ChatFailure(
            "The model was not found at the server's address.",
            f"Check {model.setting} and OPENAI_BASE_URL, which usually ends in /v1.",
            Next.OTHER_MODEL,
        )
    if blind or status in (400, 422) or (status >= 500 and "response_format" in complaint):
        return ChatFailure(
            "The model server refused the request.",
            f"The server answered HTTP {status}; its log says why. "
            f"Check that {model.setting} names a chat model.",
            Next.REPHRASE,
            complaint,
        )
    return ChatFailure(
        "The model server had an error.",
        f"It answered HTTP {status}. {model.if_server_fails}",
        Next.RETRY if status >= 500 or status in (200, 408, 409) else Next.OTHER_MODEL,
        wait=_seconds(retry_after),
    )


def unreachable() -> ChatFailure:
    return ChatFailure(
        "The model server cannot be reached.",
        "Check that the server is running, and that OPENAI_BASE_URL is its address.",
        Next.RETRY,
    )


def broke_off(model: Model) -> ChatFailure:
    return ChatFailure(
        "The model's reply broke off.", model.if_server_fails, Next.RETRY, billed=True
    )


def timed_out(seconds: float) -> ChatFailure:
    return ChatFailure(
        "The model took too long to answer.",
        f"Nothing came for {seconds:g} s. Raise GREENROOM_MODEL_TIMEOUT, or use a faster model.",
        Next.OTHER_MODEL,
        billed=True,
    )


def unreadable() -> ChatFailure:
    return ChatFailure(
        "The model server's answer could not be read.",
        "Check that OPENAI_BASE_URL is an OpenAI-compatible API. It usually ends in /v1.",
        Next.OTHER_MODEL,
    )


def filtered(model: Model) -> ChatFailure:
    return ChatFailure(
        "The model's provider declined to write this scene.",
        f"The provider's content filter stopped {model.name}. {model.setting} can name another.",
        Next.OTHER_MODEL,
        billed=True,
    )


def _seconds(retry_after: str | None) -> float | None:
    if not retry_after:
        return None
    try:
        return max(0.0, float(retry_after))
    except ValueError:
        try:
            return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time.time())
        except ValueError:
            return None
