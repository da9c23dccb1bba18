"""Embeddings from an OpenAI-compatible server. Its callers retry, or do without."""

from collections.abc import Sequence

import aiohttp
import numpy as np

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
    def __init__(self, base_url: str, key: str | None, name: str) -> None:
        self.name = name
        self._url = f"{base_url}/embeddings"
        self._session = aiohttp.ClientSession(
            headers={"Authorization": f"Bearer {key}"} if key else None,
            timeout=aiohttp.ClientTimeout(total=TIMEOUT_SECONDS),
        )

    async def embed(self, texts: Sequence[str], role: Role) -> Vectors:
        request = {"model": self.name, "input": with_role(self.name, texts, role)}
        try:
            async with self._session.post(self._url, json=request) as response:
                if response.status != 200:
                    remedy = _REMEDIES.get(response.status, _CHECK_BOTH)
                    raise SetupError(
                        f"The embeddings server answered HTTP {response.status}. {remedy}"
                    )
                items = (await response.json(content_type=None))["data"]
            items.sort(key=lambda item: item.get("index", 0))
            vectors = np.array([item["embedding"] for item in items], dtype=np.float32)
            if vectors.ndim != 2 or len(vectors) != len(texts):
                raise ValueError("not one vector for each text")
            if not (np.isfinite(vectors).all() and vectors.any(axis=1).all()):
                raise ValueError("an empty or broken vector")
        except (aiohttp.ClientError, TimeoutError) as error:
            raise SetupError(
                f"The embeddings server cannot be reached ({type(error).__name__}). "
                "Start it, or check GREENROOM_EMBEDDING_BASE_URL."
            ) from error
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise SetupError(f"The embeddings server sent no vectors. {_CHECK_BOTH}") from error
        return unit_rows(vectors)

    async def aclose(self) -> None:
        await self._session.close()
