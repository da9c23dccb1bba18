"""One request, on the meter. Every chat request goes out through here."""

import json
import math
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import TYPE_CHECKING

from bot.domain.budgets_metering import Meter, Usage
from bot.domain.chat import Chunk
from bot.domain.chat_tokens import estimate_tokens
from bot.providers.chat.failures import Failure, Model
from bot.providers.chat.request import Json

if TYPE_CHECKING:
    from bot.providers.chat.connection import Connection

MESSAGE_TOKENS = 8  # what a chat template adds
PICTURE_TOKENS = 1500


async def exchange(
    meter: Meter, connection: "Connection", body: Json, model: Model, *, queued: bool = True
) -> AsyncGenerator[Chunk, None]:
    most = Usage(_prompt_tokens(body), body.get("max_tokens") or body["max_completion_tokens"])
    async with meter.call(model.name, most, queued=queued) as tab:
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
        except Failure as failure:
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
