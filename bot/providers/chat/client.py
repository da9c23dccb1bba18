"""Gets an answer out of a server: retrying, rephrasing, then falling back to another model."""

import asyncio
import json
import logging
import math
import random
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import TYPE_CHECKING

from bot.domain.budgets import Meter, Usage
from bot.domain.chat import ChatRequest, Chunk, estimate_tokens
from bot.providers.chat.failures import ChatFailure, Model, Next
from bot.providers.chat.request import Dialect, Json

if TYPE_CHECKING:
    from bot.providers.chat.connection import ChatConnection

log = logging.getLogger(__name__)

MESSAGE_TOKENS = 8  # what a chat template adds
PICTURE_TOKENS = 1500

RETRIES = 2
FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 30  # past this, a player would rather be told


async def exchange(
    meter: Meter, connection: "ChatConnection", body: Json, model: Model, *, queued: bool = True
) -> AsyncGenerator[Chunk, None]:
    """One request, on the meter. Every chat request goes out through here."""

    most = Usage(_prompt_tokens(body), body.get("max_tokens") or body["max_completion_tokens"])
    async with meter.request(model.name, most, queued=queued) as tab:
        # If it is cut short, a stream has shown what was written. A whole answer has not.
        tab.used = Usage(most.read) if body.get("stream") else most
        written, begun, reported = 0.0, False, None
        try:
            async with aclosing(connection.exchange(body, model)) as chunks:
                async for chunk in chunks:
                    begun, reported = True, chunk.usage or reported
                    written += _share(chunk.text) + _share(chunk.reasoning)
                    if chunk.cut:
                        written = max(written, most.written)
                    tab.used = reported or Usage(most.read, min(most.written, math.ceil(written)))
                    yield Chunk(chunk.text, chunk.cut)
        except ChatFailure as failure:
            if not (begun or failure.billed):
                tab.used = Usage()
            raise


def _share(piece: str) -> float:
    """An estimate that is not rounded up, since a stream has many small pieces."""
    return estimate_tokens(piece * 7) / 7 if piece else 0


def _prompt_tokens(body: Json) -> int:
    tokens = (
        estimate_tokens(json.dumps(body["response_format"])) if "response_format" in body else 0
    )
    for message in body["messages"]:
        content = message["content"]
        parts = [{"text": content}] if isinstance(content, str) else content
        sizes = (estimate_tokens(p["text"]) if "text" in p else PICTURE_TOKENS for p in parts)
        tokens += MESSAGE_TOKENS + sum(sizes)
    return tokens


class ChatClient:
    def __init__(
        self,
        connect: Callable[[], Awaitable["ChatConnection"]],
        meter: Meter,
        *,
        always_try_pictures: bool = False,
    ) -> None:
        self._always_try_pictures = always_try_pictures
        self._connect = connect
        self._meter = meter
        self._dialects: dict[str, Dialect] = {}

    def sees(self, model: Model) -> bool:
        return self._always_try_pictures or self._dialects.get(model.name, Dialect()).sees

    async def answer(
        self,
        request: ChatRequest,
        models: Sequence[Model],
        *,
        stream: bool,
        schema: Json | None = None,
    ) -> AsyncGenerator[Chunk, None]:
        """From the first model that answers. Once text is out, nothing is tried again."""
        failed: list[ChatFailure] = []
        for model in models:
            begun = False
            try:
                async with aclosing(self._ask(request, model, stream, schema)) as chunks:
                    async for chunk in chunks:
                        begun = True
                        yield chunk
                return
            except ChatFailure as failure:
                if begun:
                    raise
                failed.append(failure)
                if failure.then is Next.NOTHING:
                    break
                if len(models) > 1:
                    log.warning("%s failed. %s %s", model.name, failure, failure.remedy)
        raise failed[0]

    async def _ask(
        self, request: ChatRequest, model: Model, stream: bool, schema: Json | None
    ) -> AsyncGenerator[Chunk, None]:
        dialect = replace(self._dialects.get(model.name, Dialect()), sees=self.sees(model))
        retries = 0
        while True:  # each pass uses up a retry or one of the few plainer dialects
            body = dialect.body(request, model.name, schema, stream=stream)
            begun = cut = False
            try:
                connection = await self._connect()
                async with aclosing(exchange(self._meter, connection, body, model)) as chunks:
                    async for chunk in chunks:
                        cut = cut or chunk.cut
                        if chunk.text and not begun:
                            begun = True
                            self._dialects[model.name] = dialect  # kept only once it has worked
                        if begun and (chunk.text or chunk.cut):
                            yield chunk
            except ChatFailure as failure:
                if begun:
                    raise
                if failure.then is Next.REPHRASE and (
                    plainer := dialect.after_refusal(body, failure.complaint)
                ):
                    dialect = plainer
                    continue
                wait = _wait_before_retry(failure, retries)
                if wait is None:
                    raise
                retries += 1
                await asyncio.sleep(wait)
                continue
            if begun or not cut or not (roomier := dialect.with_room_to_think()):
                return
            dialect = roomier


def _wait_before_retry(failure: ChatFailure, retries: int) -> float | None:
    if failure.then is not Next.RETRY or retries >= RETRIES:
        return None
    if failure.wait is None:
        return FIRST_WAIT_SECONDS * 2.0**retries * random.uniform(0.75, 1.25)
    return failure.wait if failure.wait <= LONGEST_WAIT_SECONDS else None
