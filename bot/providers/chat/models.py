"""The chat models, as the rest of the bot sees them: which one answers, and what if it fails."""

import asyncio
import hashlib
import logging
import math
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Sequence
from contextlib import aclosing, asynccontextmanager, nullcontext, suppress
from dataclasses import replace
from time import monotonic

from cachetools import LRUCache

from bot.domain.base import Progress, no_progress
from bot.domain.budgets import UNMETERED, Meter, Payer, current_payer
from bot.domain.chat import ChatRequest, Chunk, Limits, Message, Sampling, Work
from bot.domain.providers import OwnKey
from bot.domain.reasoning import without_reasoning
from bot.errors import GreenroomError, LimitReached, ModelError, SetupError
from bot.providers.chat.client import ChatClient
from bot.providers.chat.failures import ChatFailure, Model, Next, under_own_key
from bot.providers.chat.habits import Json
from bot.providers.chat.request import find_json
from bot.providers.chat.server import EMBEDDED, ChatServer
from bot.providers.chat.slot import Slot
from bot.providers.chat.thinking import Learnt
from bot.providers.embedded.server import EmbeddedServer
from bot.settings import Settings, variable_name
from bot.settings.connections import Connection

log = logging.getLogger(__name__)

EMBEDDED_CONTEXT_TOKENS = 4096
# For replies, where nobody chose otherwise. DRY, since a cautious model copies itself.
EMBEDDED_SAMPLING = Sampling(
    temperature=0.6, min_p=0.1, dry_multiplier=0.8, dry_base=1.75, dry_allowed_length=3
)
OWN_KEYS_KEPT = 500
# With room for a model that thinks to show it.
GREETING = ChatRequest((Message("system", "Be brief."), Message("user", "Hello.")), max_tokens=400)
_BACKGROUND_ATTEMPTS = 100
_IF_EMBEDDED_FAILS = (
    "If the embedded model keeps failing, free some memory or set GREENROOM_LOCAL_MODEL to a "
    "smaller one."
)


async def _no_key(payer: Payer) -> OwnKey | None:
    return None


ADVICE_SECONDS = 5


class ChatModels:
    """A request that gets no answer raises `ModelError`, or `LimitReached` if it was not sent."""

    def __init__(
        self, settings: Settings, meter: Meter, learnt: Learnt, embedded: EmbeddedServer | None
    ) -> None:
        self.embedded = embedded is not None
        self.takes_pictures = not embedded and settings.vision != "off"
        self.key_of: Callable[[Payer], Awaitable[OwnKey | None]] = _no_key  # the engine sets it
        self._settings, self._meter, self._learnt = settings, meter, learnt
        self._no_advice_until = 0.0
        self._slot = Slot()
        self._servers: dict[str, ChatServer] = {}
        self._clients: dict[tuple[str, str | None], ChatClient] = {}
        self._own: LRUCache[tuple[str, ...], ChatClient] = LRUCache(OWN_KEYS_KEPT)
        if embedded:
            self._servers[""] = ChatServer(EMBEDDED, settings.model_timeout, embedded)
        self.name = self.operators("model").model.name

    async def ready(self) -> None:
        """Waits for the embedded model to load, or raises `SetupError`. It sends no request."""
        await self.operators("model").server.ready()

    async def aclose(self) -> None:
        for server in self._servers.values():
            await server.close()

    async def chosen(self, model: str | None = None, work: Work = "reply") -> ChatClient:
        """The first that would be asked, for whoever pays now."""
        return (await self._in_turn(model, work))[0]

    async def is_embedded(self, model: str | None) -> bool:
        return self.embedded and bool((await self.chosen(model)).server.embedded)

    async def limits(self, model: str | None = None) -> Limits:
        limits = await (await self.chosen(model)).limits()
        return limits if self.takes_pictures else replace(limits, sees=False)

    async def known_limits(self, model: str | None = None) -> Limits | None:
        """For advice, which is not worth waiting or failing for."""
        if monotonic() < self._no_advice_until:  # or each card of a zip would wait in turn
            return None
        try:
            async with asyncio.timeout(ADVICE_SECONDS):
                return await self.limits(model)
        except TimeoutError:
            self._no_advice_until = monotonic() + 12 * ADVICE_SECONDS
        except GreenroomError as error:
            log.debug("The model's limits are not known. %s", error)
        return None

    async def records_context(self) -> int:
        """Of the model that does the background work."""
        return (await (await self.chosen(work="background")).limits()).context

    async def records_are_rough(self) -> bool:
        """Whether the embedded model does the background work."""
        return bool((await self.chosen(work="background")).server.embedded)

    async def stream(self, request: ChatRequest) -> AsyncGenerator[Chunk, None]:
        """A reply, without its reasoning fields. Closing this aborts the request."""
        clients = await self._in_turn(request.model, "reply")
        answer = self._answer(clients, request, None, "reply", stream=True)
        with self._slot.for_reply() if clients[0].server.embedded else nullcontext():
            async with aclosing(answer):
                async for chunk in answer:
                    yield chunk

    async def complete(self, request: ChatRequest, work: Work = "reply") -> str:
        # The line's end shows that a last "<" begins no tag.
        return without_reasoning(await self._complete(request, None, work) + "\n").strip()

    async def complete_json(
        self, request: ChatRequest, schema: Json, work: Work = "reply"
    ) -> Json | None:
        """None if no object came. Not every server holds a model to the schema, so validate it."""
        return find_json(await self._complete(request, schema, work))

    async def try_key(self, own: OwnKey) -> None:
        await self._whole([self._under(own)], GREETING, None, "reply")

    async def refused_samplers(self, request: ChatRequest) -> list[str]:
        """Those of its samplers that the model turns down. It costs one small request."""
        client = await self.chosen(request.model)
        await self._whole([client], request, None, "reply")
        return client.refused_samplers(self._at_level(request, client, "reply"))

    async def warm(self, request: ChatRequest) -> None:
        """Has the embedded model read a prompt now, so that one that begins alike starts fast."""
        client = await self.chosen(request.model)
        if client.server.embedded:
            with suppress(ModelError):
                await self._slot.when_idle(lambda: client.read_ahead(request), attempts=1)

    async def _complete(self, request: ChatRequest, schema: Json | None, work: Work) -> str:
        return await self._whole(await self._in_turn(request.model, work), request, schema, work)

    async def _whole(
        self, clients: Sequence[ChatClient], request: ChatRequest, schema: Json | None, work: Work
    ) -> str:
        async def ask() -> str:
            text = ""
            async for chunk in self._answer(clients, request, schema, work, stream=False):
                text = "" if chunk.again else text + chunk.text
            return text

        if not clients[0].server.embedded:
            return await ask()
        if work == "background":
            return await self._slot.when_idle(ask, _BACKGROUND_ATTEMPTS)
        with self._slot.for_reply():
            return await ask()

    async def _answer(
        self,
        clients: Sequence[ChatClient],
        request: ChatRequest,
        schema: Json | None,
        work: Work,
        *,
        stream: bool,
    ) -> AsyncGenerator[Chunk, None]:
        """From the first that answers. Once text is out, only a provider's filter passes it on."""
        failed: list[ChatFailure] = []
        begun = False
        for client in clients:
            if (
                failed
                and failed[0].then is Next.OTHER_SERVER
                and client.server is clients[0].server
            ):
                break
            if begun:
                yield Chunk(again=True)
            asked, begun = self._at_level(request, client, work), False
            if stream and client.server.embedded:
                asked = replace(asked, sampling=asked.sampling.over(EMBEDDED_SAMPLING))
            answer = client.answer(asked, schema, stream=stream, work=work)
            try:
                async with aclosing(answer) as chunks:
                    async for chunk in chunks:
                        begun = not chunk.again
                        # Another model's count says nothing of the first one's.
                        yield replace(chunk, scale=None) if failed else chunk
                return
            except ChatFailure as failure:
                failed.append(under_own_key(failure, client.model, client.purse))
                if failure.of_account and work == "background" and client.purse != "operator":
                    raise LimitReached(str(failed[-1]), math.inf) from None  # the records wait
                if begun and not failure.filtered:
                    raise failed[-1] from None
                if len(clients) > 1:
                    log.warning("%s failed. %s %s", client.model.name, failure, failure.remedy)
        raise failed[0]

    def _at_level(self, request: ChatRequest, client: ChatClient, work: Work) -> ChatRequest:
        """Records and checks are asked for exactly, and thinking only makes them slow and dear."""
        if request.reasoning != "auto":
            return request
        if work == "reply":
            return replace(request, reasoning=self._settings.reasoning)
        return replace(request, reasoning="off") if client.thinking.by_default else request

    async def _in_turn(self, model: str | None, work: Work) -> list[ChatClient]:
        """Whoever brings a key has no fallback, and does not choose what checks their content."""
        settings = self._settings
        if work != "guard" and (own := await self.key_of(current_payer())):
            return [self._under(own)]
        if work == "guard":
            first = self.operators("guard_model")
        elif settings.utility_model and (work == "background" or model == settings.utility_model):
            first = self.operators("utility_model")
        elif model and model != settings.model:
            first = self.operators("allowed_models", model)
        else:
            first = self.operators("model")
        fallback = self.operators("fallback_model") if settings.fallback_model else first
        same = (fallback.server, fallback.model.name) == (first.server, first.model.name)
        return [first] if same else [first, fallback]

    def operators(self, field: str, name: str | None = None) -> ChatClient:
        """The model that the operator has named in that setting."""
        if (field, name) not in self._clients:
            self._clients[field, name] = self._new_client(
                field, name or getattr(self._settings, field)
            )
        return self._clients[field, name]

    def _new_client(self, field: str, name: str | None) -> ChatClient:
        settings = self._settings
        connection = settings.connection_for(name)
        if connection is None and field != "model":
            return self.operators("model")
        key: str | None
        if connection is None:
            server = self._servers[""]
            assert server.embedded
            name = settings.local_model.rpartition("/")[2]
            model, key = (
                Model(name, "GREENROOM_LOCAL_MODEL", _IF_EMBEDDED_FAILS),
                server.embedded.key,
            )
            context: int | None = server.embedded.context_tokens
        else:
            named = (name or "").lower() in settings.connections
            setting = connection.setting("model") if named else variable_name(field)
            address = connection.setting("base_url")
            advice = f"See the log or status page of the server at {address}"
            advice += "." if settings.fallback_model else ", or set GREENROOM_FALLBACK_MODEL."
            model = Model(connection.model, setting, advice, address, connection.setting("api_key"))
            server, key = self._server(connection), connection.key
            context = connection.context_tokens or settings.context_tokens
        return ChatClient(
            model,
            server,
            self._meter,
            self._learnt,
            key=key,
            context=context,
            context_is_its_own=field == "model" or context != settings.context_tokens,
            queued=bool(server.embedded) or not self.embedded,  # whose queue has a single lane
            always_try_pictures=settings.vision == "on",
            starts_in_reasoning=settings.starts_in_reasoning and field == "model",
        )

    def _under(self, own: OwnKey) -> ChatClient:
        which = (own.purse, own.provider, own.model, hashlib.sha256(own.key.encode()).hexdigest())
        if which not in self._own:
            connection = self._settings.key_connections[own.provider]
            model = Model(own.model, provider=connection.called)
            self._own[which] = ChatClient(
                model,
                self._server(connection),
                self._meter,
                self._learnt,
                key=own.key,
                purse=own.purse,
                queued=False,  # the queue is for the operator's servers
            )
        return self._own[which]

    def _server(self, connection: Connection) -> ChatServer:
        if connection.name not in self._servers:
            self._servers[connection.name] = ChatServer(connection, self._settings.model_timeout)
        return self._servers[connection.name]


@asynccontextmanager
async def open_chat_models(
    settings: Settings, progress: Progress = no_progress, meter: Meter = UNMETERED
) -> AsyncIterator[ChatModels]:
    """Opens at once. The embedded model loads in the background, and requests wait for it."""
    if not (settings.uses_embedded_model or settings.model):
        raise SetupError(
            "GREENROOM_MODEL is not set. Set it to the name of a chat model on your server, or "
            "unset OPENAI_BASE_URL and OPENAI_API_KEY to use the embedded model."
        )
    learnt, embedded = Learnt(settings.data_dir), None
    await learnt.load()
    if settings.uses_embedded_model:
        context = settings.context_tokens or EMBEDDED_CONTEXT_TOKENS
        embedded = EmbeddedServer(settings, context, progress)
    async with aclosing(ChatModels(settings, meter, learnt, embedded)) as models:
        yield models
