"""The chat models, as the rest of the bot sees them."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Coroutine, Iterator
from contextlib import aclosing, asynccontextmanager, contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from bot.domain.base import Progress, no_progress
from bot.domain.budgets import UNMETERED, Meter
from bot.domain.chat import ChatRequest, Chunk
from bot.errors import ModelError, SetupError
from bot.providers.chat import client
from bot.providers.chat.client import ChatClient
from bot.providers.chat.context_size import ask_context_size
from bot.providers.chat.failures import Model
from bot.providers.chat.request import Dialect, Json, find_json, without_thinking
from bot.providers.embedded.server import EmbeddedServer
from bot.settings import Settings
from bot.settings.keys import OPENAI_URL as OPENAI_URL
from bot.settings.keys import is_the_environments

if TYPE_CHECKING:
    from bot.providers.chat.connection import ChatConnection

NO_KEY = "none"  # the SDK must be given one
# Reading a long prompt on a CPU takes minutes, during which nothing is sent.
EMBEDDED_TIMEOUT_SECONDS = 900

T = TypeVar("T")

DEFAULT_CONTEXT_TOKENS = 8192
EMBEDDED_CONTEXT_TOKENS = 4096
_BACKGROUND_ATTEMPTS = 100
_IF_EMBEDDED_FAILS = (
    "If the embedded model keeps failing, free some memory or set GREENROOM_LOCAL_MODEL to a "
    "smaller one."
)


class ChatServer:
    """Where requests go: to the operator's server, or to the embedded one."""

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

    def _open(self) -> "ChatConnection":
        import httpx2

        from bot.providers.chat.connection import ChatConnection

        try:
            return ChatConnection(
                self._url,
                self._key,
                self._timeout,
                use_proxy=not self._embedded,
                environment_headers=is_the_environments(self._url, self._key),
            )
        except httpx2.InvalidURL:
            raise SetupError("OPENAI_BASE_URL is not a valid address. Check it.") from None

    async def ready(self) -> "ChatConnection":
        connection = await asyncio.shield(self._opening)
        if self._embedded:
            connection.move_to(await self._embedded.url())
        return connection

    async def connect(self) -> "ChatConnection":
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


class Slot:
    """Shares a model that does one thing at a time, so that replies never wait for other work."""

    def __init__(self) -> None:
        self._replies = 0
        self._idle = asyncio.Event()
        self._idle.set()
        self._queue = asyncio.Lock()
        self._background: asyncio.Task[Any] | None = None

    @contextmanager
    def for_reply(self) -> Iterator[None]:
        self._replies += 1
        self._idle.clear()
        if self._background:
            self._background.cancel()
        try:
            yield
        finally:
            self._replies -= 1
            if not self._replies:
                self._idle.set()

    async def when_idle(self, work: Callable[[], Coroutine[Any, Any, T]], attempts: int) -> T:
        """Runs `work` between replies, from the start again each time that one interrupts it."""
        async with self._queue:
            for _ in range(attempts):
                while self._replies:
                    await self._idle.wait()
                task = asyncio.create_task(work())
                self._background = task
                try:
                    await asyncio.wait([task])
                finally:
                    self._background = None
                    task.cancel()
                if not task.cancelled():
                    return task.result()
        raise ModelError(
            "The model is too busy with replies for background work.",
            "Set OPENAI_BASE_URL to a server that answers several requests at once.",
        )


class ChatModels:
    """Every call that gets no answer raises `ModelError`, or `LimitReached` if it was not sent."""

    def __init__(
        self, settings: Settings, server: ChatServer, meter: Meter = UNMETERED, *, embedded: bool
    ) -> None:
        self.embedded = embedded
        self.name = settings.local_model.rpartition("/")[2] if embedded else settings.model or ""
        self.takes_pictures = not embedded and settings.vision != "off"
        self._settings = settings
        self._server = server
        self._meter = meter
        self._client = ChatClient(
            server.connect, meter, always_try_pictures=settings.vision == "on"
        )
        self._slot = Slot()
        self._context = _embedded_context(settings) if embedded else settings.context_tokens
        self._asking_context = asyncio.Lock()

    async def ready(self) -> None:
        """Waits for the embedded model to load, or raises `SetupError`. It sends no request."""
        await self._server.ready()

    def sees(self, model: str | None) -> bool:
        """Whether pictures are worth putting in a request to that model, or the operator's."""
        first = self._models(ChatRequest((), 0, model=model), False)[0]
        return self.takes_pictures and self._client.sees(first)

    async def stream(self, request: ChatRequest) -> AsyncGenerator[Chunk, None]:
        """A reply, without its reasoning fields. Closing this aborts the request."""
        answer = self._client.answer(request, self._models(request, False), stream=True)
        with self._slot.for_reply():
            async with aclosing(answer):
                async for chunk in answer:
                    yield chunk

    async def complete(self, request: ChatRequest, *, background: bool = False) -> str:
        return without_thinking(await self._complete(request, None, background))

    async def complete_json(
        self, request: ChatRequest, schema: Json, *, background: bool = False
    ) -> Json | None:
        """None if no object came. Not every server holds a model to the schema, so validate it."""
        return find_json(await self._complete(request, schema, background))

    async def warm(self, request: ChatRequest) -> None:
        """Has the embedded model read a prompt now, so that one that begins alike starts fast."""
        if not self.embedded:
            return
        [model] = self._models(request, False)
        body = Dialect().body(replace(request, max_tokens=1), model.name)

        async def read_prompt() -> None:
            async for _ in client.exchange(self._meter, await self._server.connect(), body, model):
                pass

        with suppress(ModelError):
            await self._slot.when_idle(read_prompt, attempts=1)

    async def context_tokens(self) -> int:
        """The most that a request may hold, reply included."""
        async with self._asking_context:
            if self._context:
                return self._context
            try:
                report = await ask_context_size((await self._server.connect()).look_up, self.name)
            except ModelError:
                return DEFAULT_CONTEXT_TOKENS
            tokens = min(DEFAULT_CONTEXT_TOKENS, report.tokens or DEFAULT_CONTEXT_TOKENS)
            if report.final:
                self._context = tokens
            return tokens

    async def _complete(self, request: ChatRequest, schema: Json | None, background: bool) -> str:
        async def ask() -> str:
            models = self._models(request, background)
            answer = self._client.answer(request, models, stream=False, schema=schema)
            return "".join([chunk.text async for chunk in answer])

        if background and self.embedded:
            return await self._slot.when_idle(ask, _BACKGROUND_ATTEMPTS)
        with self._slot.for_reply():
            return await ask()

    def _models(self, request: ChatRequest, background: bool) -> list[Model]:
        if self.embedded:
            return [Model(self.name, "GREENROOM_LOCAL_MODEL", _IF_EMBEDDED_FAILS)]
        utility = self._settings.utility_model
        if utility and (background or request.model == utility):
            first = Model(utility, "GREENROOM_UTILITY_MODEL")
        elif request.model and request.model != self.name:
            first = Model(request.model, "GREENROOM_ALLOWED_MODELS")
        else:
            first = Model(self.name, "GREENROOM_MODEL")
        fallback = self._settings.fallback_model
        if fallback and fallback != first.name:
            return [first, Model(fallback, "GREENROOM_FALLBACK_MODEL")]
        return [first]


def _embedded_context(settings: Settings) -> int:
    return settings.context_tokens or EMBEDDED_CONTEXT_TOKENS


@asynccontextmanager
async def open_chat_models(
    settings: Settings, progress: Progress = no_progress, meter: Meter = UNMETERED
) -> AsyncIterator[ChatModels]:
    """Opens at once. The embedded model loads in the background, and calls wait for it."""
    embedded = None
    if settings.uses_embedded_model:
        embedded = EmbeddedServer(settings, _embedded_context(settings), progress)
    elif not settings.model:
        raise SetupError(
            "GREENROOM_MODEL is not set. Set it to the name of a chat model on your server, or "
            "unset OPENAI_BASE_URL and OPENAI_API_KEY to use the embedded model."
        )
    server = ChatServer(settings, embedded)
    try:
        yield ChatModels(settings, server, meter, embedded=embedded is not None)
    finally:
        await server.close()
