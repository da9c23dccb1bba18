"""Single requests to one OpenAI-compatible server. Only this file knows the SDK."""

import asyncio
import json
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager
from typing import Any

import aiohttp
import httpx2
import openai

from bot.domain.budgets import reported_usage
from bot.domain.chat import Chunk
from bot.providers.chat import failures
from bot.providers.chat.failures import Model
from bot.providers.chat.request import Json

_CONNECT_SECONDS = 10
_PROBE_SECONDS = 5
_TIMEOUTS_IN_ALL = 15  # for a whole answer, should it trickle for ever


class _WithoutEnvironmentHeaders(openai.AsyncOpenAI):
    """The SDK would add OPENAI_ORG_ID, OPENAI_PROJECT_ID and OPENAI_CUSTOM_HEADERS."""

    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        kind = "application/json"
        return {"Accept": kind, "Content-Type": kind, "User-Agent": self.user_agent}


class ChatConnection:
    """Building one loads certificates, so do it off the event loop."""

    def __init__(
        self, url: str, key: str, timeout: float, *, use_proxy: bool, environment_headers: bool
    ) -> None:
        self._timeout = timeout
        self._sdk = (openai.AsyncOpenAI if environment_headers else _WithoutEnvironmentHeaders)(
            base_url=url,
            api_key=key,
            admin_api_key="",  # or it is read from the environment
            max_retries=0,
            timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
            # aiohttp parses in C, which counts with a hundred replies streaming at once.
            http_client=openai.DefaultAioHttpClient(trust_env=use_proxy),
        )

    def move_to(self, url: str) -> None:
        self._sdk.base_url = httpx2.URL(url)

    async def close(self) -> None:
        await self._sdk.close()

    async def exchange(self, body: Json, model: Model) -> AsyncGenerator[Chunk, None]:
        """The answer: in pieces if the body asks for a stream. Raises `ChatFailure`."""
        with self._explained(model):
            async with asyncio.timeout(self._timeout):
                answer: Any = await self._sdk.post(
                    "/chat/completions",
                    body=body,
                    cast_to=object,
                    stream=bool(body.get("stream")),
                    stream_cls=openai.AsyncStream[object],
                )
            if not isinstance(answer, openai.AsyncStream):
                yield _read(answer, model)
                return
            async with answer:
                if "json" in answer.response.headers.get("content-type", ""):
                    # Errors, and whole replies, also come from servers asked for a stream.
                    whole = await asyncio.wait_for(answer.response.aread(), self._timeout)
                    yield _read(json.loads(whole), model)
                    return
                if "html" in answer.response.headers.get("content-type", ""):
                    raise failures.unreadable()
                # Timed by words, since keep-alives and empty events would defeat a read time-out.
                now = asyncio.get_running_loop().time
                due, last = now() + self._timeout, now() + _TIMEOUTS_IN_ALL * self._timeout
                while True:
                    async with asyncio.timeout_at(min(due, last)):
                        event = await anext(answer, None)
                    if event is None:
                        return
                    yield (chunk := _read(event, model))
                    if chunk.text or chunk.reasoning:
                        due = now() + self._timeout

    async def look_up(self, path: str) -> Any:
        """JSON from a path relative to the API's, or None if the server has none there."""
        try:
            async with asyncio.timeout(_PROBE_SECONDS):
                return await self._sdk.get(str(self._sdk.base_url.join(path)), cast_to=object)
        except (openai.APIStatusError, ValueError):
            return None
        except (openai.APIError, httpx2.HTTPError, TimeoutError):
            raise failures.unreachable() from None

    @contextmanager
    def _explained(self, model: Model) -> Iterator[None]:
        # `from None`, or a logged traceback would repeat the server's words.
        try:
            yield
        except TimeoutError:
            raise failures.timed_out(self._timeout) from None
        except openai.APIStatusError as error:
            retry_after = error.response.headers.get("retry-after")
            raise failures.from_status(error.status_code, str(error), retry_after, model) from None
        except openai.APIConnectionError as error:
            raise (
                failures.broke_off(model) if _was_cut(error) else failures.unreachable()
            ) from None
        except openai.APIError as error:
            raise _error_in_answer(error.body, model) from None
        except httpx2.HTTPError:
            raise failures.broke_off(model) from None
        except ValueError:
            raise failures.unreadable() from None


def _was_cut(error: BaseException) -> bool:
    """Whether the server had been reached."""
    while error.__cause__ and not isinstance(error, aiohttp.ClientError):
        error = error.__cause__
    unreached = aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError | aiohttp.InvalidURL
    return isinstance(error, aiohttp.ClientError) and not isinstance(error, unreached)


def _error_in_answer(error: object, model: Model) -> failures.ChatFailure:
    code = error.get("code") if isinstance(error, dict) else None
    return failures.from_status(code if isinstance(code, int) else 200, str(error), None, model)


def _read(event: Any, model: Model) -> Chunk:
    try:
        if event.get("error"):
            raise _error_in_answer(event["error"], model)
        choice = (event.get("choices") or [{}])[0]
        said = choice.get("delta") or choice.get("message") or {}
        content = said.get("content") or ""
        reasoning = str(said.get("reasoning_content") or said.get("reasoning") or "")
        if not isinstance(content, str):
            content = "".join(part["text"] for part in content if part.get("type") == "text")
    except (AttributeError, LookupError, TypeError):
        raise failures.unreadable() from None
    finish = choice.get("finish_reason")
    if finish == "error":
        raise failures.broke_off(model)
    if finish == "content_filter":
        raise failures.filtered(model)
    return Chunk(content, finish == "length", reported_usage(event), reasoning)
