"""Where requests go: to a server at an address, or to the embedded one."""

import asyncio
import ipaddress
from typing import TYPE_CHECKING

from bot.domain.providers import PROVIDERS, host_of, provider_at
from bot.errors import ModelError, SetupError
from bot.providers.chat.facts import Facts
from bot.providers.chat.habits import habits_of
from bot.providers.embedded.server import EmbeddedServer
from bot.settings.connections import Connection
from bot.settings.keys import is_the_environments

if TYPE_CHECKING:
    from bot.providers.chat.connection import ChatConnection

# Reading a long prompt on a CPU takes minutes, during which nothing is sent.
EMBEDDED_TIMEOUT_SECONDS = 900
EMBEDDED = Connection(
    provider="llama-server", base_url="http://127.0.0.1/v1"
)  # its port comes later


class ChatServer:
    """It holds no key: each request brings its own."""

    def __init__(
        self, connection: Connection, timeout: float, embedded: EmbeddedServer | None = None
    ) -> None:
        self.url, self.extra_body, self.embedded = connection.url, connection.extra_body, embedded
        if embedded:  # or DRY looks back 64 tokens, and never sees the earlier replies
            self.extra_body = {"dry_penalty_last_n": embedded.context_tokens}
        self.provider = PROVIDERS.get(connection.provider or "") or provider_at(self.url)
        # Asking the embedded one would wait for it to load.
        self.facts = Facts(self.provider, embedded.context_tokens) if embedded else None
        self._given = connection
        self._timeout = max(timeout, EMBEDDED_TIMEOUT_SECONDS) if embedded else timeout
        # The SDK takes most of a second to import: start now, beside whatever else is starting.
        self._opening = asyncio.create_task(asyncio.to_thread(self._open))

    @property
    def is_nearby(self) -> bool:
        """On this machine or its own network."""
        host = host_of(self.url)
        try:
            return not ipaddress.ip_address(host).is_global
        except ValueError:
            return "." not in host or host.endswith((".local", ".internal", ".lan"))

    def _open(self) -> "ChatConnection":
        import httpx2

        from bot.providers.chat.connection import ChatConnection

        given = self._given
        try:
            return ChatConnection(
                self.url,
                given.headers,
                self._timeout,
                messages_api=habits_of(self.provider).messages_api,
                use_proxy=not self.embedded,
                environment_headers=not given.name and is_the_environments(self.url, given.key),
            )
        except httpx2.InvalidURL:
            setting = given.setting("base_url")
            raise SetupError(f"{setting} is not a valid address. Check it.") from None

    async def ready(self) -> "ChatConnection":
        connection = await asyncio.shield(self._opening)
        if self.embedded:
            connection.move_to(await self.embedded.url())
        return connection

    async def connect(self) -> "ChatConnection":
        """As `ready`, for a request that a player is waiting on."""
        try:
            return await self.ready()
        except SetupError as error:
            raise ModelError("The bot's model could not be started.", str(error)) from error

    async def close(self) -> None:
        if self.embedded:
            await self.embedded.stop()
        await asyncio.wait([self._opening])
        if not self._opening.exception():
            await self._opening.result().close()
