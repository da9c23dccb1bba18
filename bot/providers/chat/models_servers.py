"""Where requests go: to the operator's server, or to the embedded one."""

import asyncio
from typing import TYPE_CHECKING

from bot.errors import ModelError, SetupError
from bot.providers.embedded.server import EmbeddedServer
from bot.settings import Settings
from bot.settings.keys import OPENAI_URL as OPENAI_URL
from bot.settings.keys import is_the_environments

if TYPE_CHECKING:
    from bot.providers.chat.connection import Connection

NO_KEY = "none"  # the SDK must be given one
# Reading a long prompt on a CPU takes minutes, during which nothing is sent.
EMBEDDED_TIMEOUT_SECONDS = 900


class Server:
    def __init__(self, settings: Settings, embedded: EmbeddedServer | None) -> None:
        self._embedded = embedded
        self._url = settings.openai_base_url or OPENAI_URL
        self._timeout = settings.model_timeout
        key = settings.openai_api_key
        self._key = key.get_secret_value() if key else NO_KEY
        if embedded:
            self._url, self._key = "http://127.0.0.1/v1", embedded.key  # its port comes later
            self._timeout = max(self._timeout, EMBEDDED_TIMEOUT_SECONDS)
        # The SDK takes most of a second to import: start now, beside whatever else is starting.
        self._opening = asyncio.create_task(asyncio.to_thread(self._open))

    def _open(self) -> "Connection":
        import httpx2

        from bot.providers.chat.connection import Connection

        try:
            return Connection(
                self._url,
                self._key,
                self._timeout,
                use_proxy=not self._embedded,
                environment_headers=is_the_environments(self._url, self._key),
            )
        except httpx2.InvalidURL:
            raise SetupError("OPENAI_BASE_URL is not a valid address. Check it.") from None

    async def ready(self) -> "Connection":
        connection = await asyncio.shield(self._opening)
        if self._embedded:
            connection.move_to(await self._embedded.url())
        return connection

    async def connect(self) -> "Connection":
        """As `ready`, for a call that a player is waiting on."""
        try:
            return await self.ready()
        except SetupError as error:
            raise ModelError("The bot's model could not be started.", str(error)) from error

    async def close(self) -> None:
        if self._embedded:
            await self._embedded.stop()
        await asyncio.wait([self._opening])
        if not self._opening.exception():
            await self._opening.result().close()
