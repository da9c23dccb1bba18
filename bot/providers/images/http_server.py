"""Requests to the one address that the operator gave."""

import asyncio
import json
from dataclasses import dataclass
from typing import Any

import aiohttp
from pydantic import SecretStr

from bot.providers.images import http

MOST_BYTES = 32_000_000
_CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Answer:
    status: int
    body: bytes

    async def json(self) -> Any:
        try:
            return await asyncio.to_thread(json.loads, self.body)
        except (ValueError, RecursionError):
            raise http.no_picture() from None


class Server:
    """Sets no time limit but on connecting: callers bound a whole picture."""

    def __init__(self, url: str, key: SecretStr | None) -> None:
        self._url = url
        self._headers = {"Authorization": f"Bearer {key.get_secret_value()}"} if key else {}
        self._session: aiohttp.ClientSession | None = None

    async def ask(self, method: str, path: str, *, also: int = 200, **options: Any) -> Answer:
        """Raises `Failure`, unless the status is 200 or `also`."""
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
                        raise http.too_large()
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError, ValueError):
            raise http.unreachable() from None
        except aiohttp.ClientError:
            raise http.broke_off() from None
        if response.status not in (200, also):
            raise http.from_status(response.status, body.decode(errors="replace"), path)
        return Answer(response.status, bytes(body))

    async def aclose(self) -> None:
        if self._session:
            await self._session.close()
