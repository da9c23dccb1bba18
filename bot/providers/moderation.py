"""An OpenAI-compatible moderation endpoint."""

import base64
from collections.abc import Sequence

import aiohttp

from bot.domain.budgets import UNMETERED, Meter, Tab, Usage
from bot.domain.chat import estimate_tokens
from bot.errors import FilterDown

TIMEOUT_SECONDS = 10
PICTURE_TOKENS = 1000
_NOT_UNDERSTOOD = (400, 415, 422)
_REMEDIES = {
    401: "Check GREENROOM_MODERATION_API_KEY.",
    403: "Check GREENROOM_MODERATION_API_KEY.",
    429: "It is busy, or the account is out of credit.",
}
_CHECK_BOTH = "Check GREENROOM_MODERATION_BASE_URL and GREENROOM_MODERATION_MODEL."


class ModerationEndpoint:
    def __init__(self, base_url: str, key: str | None, name: str, meter: Meter = UNMETERED) -> None:
        self._meter = meter
        self.name = name
        self._url = f"{base_url}/moderations"
        self._session = aiohttp.ClientSession(
            headers={"Authorization": f"Bearer {key}"} if key else None,
            timeout=aiohttp.ClientTimeout(total=TIMEOUT_SECONDS),
        )

    async def flags(self, texts: Sequence[str]) -> set[str]:
        """The categories that any of the texts is flagged for."""
        estimate = Usage(sum(map(estimate_tokens, texts)))
        async with self._meter.request(self.name, estimate) as tab:
            tab.used = estimate
            return await self._ask(texts, tab)

    async def picture_flags(self, jpeg: bytes) -> set[str]:
        """None from an endpoint that takes only text, which OpenAI's omni models are not."""
        url = f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
        excused = () if "omni" in self.name else _NOT_UNDERSTOOD
        async with self._meter.request(self.name, Usage(PICTURE_TOKENS)) as tab:
            tab.used = Usage(PICTURE_TOKENS)
            return await self._ask([{"type": "image_url", "image_url": {"url": url}}], tab, excused)

    async def _ask(
        self, inputs: Sequence[object], tab: Tab, excused: Sequence[int] = ()
    ) -> set[str]:
        request = {"model": self.name, "input": list(inputs)}
        try:
            async with self._session.post(self._url, json=request) as response:
                if response.status != 200:
                    tab.used = Usage()
                    if response.status in excused:
                        return set()
                    remedy = _REMEDIES.get(response.status, _CHECK_BOTH)
                    raise FilterDown(
                        f"The moderation endpoint answered {response.status}. {remedy}"
                    )
                results = (await response.json(content_type=None))["results"]
            if not results:
                raise ValueError("no result")
            return {name for each in results for name, on in each["categories"].items() if on}
        except (aiohttp.ClientError, TimeoutError) as error:
            if isinstance(error, aiohttp.ClientConnectorError):
                tab.used = Usage()
            raise FilterDown(f"The moderation endpoint cannot be reached. {_CHECK_BOTH}") from error
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise FilterDown(f"The moderation endpoint sent no verdict. {_CHECK_BOTH}") from error

    async def aclose(self) -> None:
        await self._session.close()
