"""Embeddings from an OpenAI-compatible server. Its callers retry, or do without."""

from collections.abc import Sequence

import aiohttp
import numpy as np

from bot.domain.budgets_metering import UNMETERED, Meter, Tab, Usage, reported_usage
from bot.domain.chat_tokens import estimate_tokens
from bot.errors import SetupError
from bot.providers.embeddings import Role, Vectors, unit_rows, with_role

TIMEOUT_SECONDS = 60

_REMEDIES = {
    401: "Check GREENROOM_EMBEDDING_API_KEY.",
    403: "Check GREENROOM_EMBEDDING_API_KEY.",
    429: "It is busy, or the account is out of credit.",
}
_CHECK_BOTH = "Check GREENROOM_EMBEDDING_BASE_URL and GREENROOM_EMBEDDING_MODEL."


class RemoteEmbedder:
    at_once = 128

    def __init__(self, base_url: str, key: str | None, name: str, meter: Meter = UNMETERED) -> None:
        self._meter = meter
        self.name = name
        self._url = f"{base_url}/embeddings"
        self._session = aiohttp.ClientSession(
            headers={"Authorization": f"Bearer {key}"} if key else None,
            timeout=aiohttp.ClientTimeout(total=TIMEOUT_SECONDS),
        )

    async def embed(self, texts: Sequence[str], role: Role) -> Vectors:
        texts = with_role(self.name, texts, role)
        estimate = Usage(sum(map(estimate_tokens, texts)))
        async with self._meter.call(self.name, estimate) as tab:
            tab.used = estimate
            return await self._ask(texts, tab)

    async def _ask(self, texts: Sequence[str], tab: Tab) -> Vectors:
        request = {"model": self.name, "input": texts}
        try:
            async with self._session.post(self._url, json=request) as response:
                if response.status != 200:
                    tab.used = Usage()
                    remedy = _REMEDIES.get(response.status, _CHECK_BOTH)
                    raise SetupError(
                        f"The embeddings server answered HTTP {response.status}. {remedy}"
                    )
                answer = await response.json(content_type=None)
            tab.used = reported_usage(answer) or tab.used
            items = answer["data"]
            items.sort(key=lambda item: item.get("index", 0))
            vectors = np.array([item["embedding"] for item in items], dtype=np.float32)
            if vectors.ndim != 2 or len(vectors) != len(texts):
                raise ValueError("not one vector for each text")
            if not (np.isfinite(vectors).all() and vectors.any(axis=1).all()):
                raise ValueError("an empty or broken vector")
        except (aiohttp.ClientError, TimeoutError) as error:
            if isinstance(error, aiohttp.ClientConnectorError):
                tab.used = Usage()
            raise SetupError(
                f"The embeddings server cannot be reached ({type(error).__name__}). "
                "Start it, or check GREENROOM_EMBEDDING_BASE_URL."
            ) from error
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise SetupError(f"The embeddings server sent no vectors. {_CHECK_BOTH}") from error
        return unit_rows(vectors)

    async def aclose(self) -> None:
        await self._session.close()
