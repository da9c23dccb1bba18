"""A scripted OpenAI-compatible server, as strict as the strictest real ones.

    async with ModelSim() as model:
        model.say("*She looks up.*", Reply(status=429, retry_after=0))
        ...  # point the bot at it with model.env
        await model.until(lambda: model.replies)

Replies and background work each have a script: `say` and `answer`. With a profile from
`tests.sim.providers` it behaves as that provider does.
"""

import asyncio
import base64
import json
import math
import re
import struct
import time
import zlib
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate

from aiohttp import web

SAMPLERS = ("temperature", "top_p", "frequency_penalty", "presence_penalty")


@dataclass
class Reply:
    text: str | Sequence[str] = ""  # a string streams word by word; a list, chunk by chunk
    reasoning: str = ""
    reasoning_field: str = "reasoning_content"  # a profile has its own
    refusal: str = ""  # OpenAI's field, which comes in place of the text
    finish_reason: str | None = "stop"
    status: int = 200
    retry_after: float | str | None = None
    error: object = None  # a message or a whole body; with status 200 it follows the text
    hold: asyncio.Event | None = None  # waits for this, after `hold_after` chunks
    hold_after: int = 0
    usage: tuple[int, int] | None = None  # read and written; unset, they are counted
    drop: bool = False  # breaks the connection after the text
    first_token: float = 0  # seconds until the first chunk
    chunks_a_second: float = math.inf

    @property
    def chunks(self):
        return re.findall(r"\s*\S+|\s+", self.text) if isinstance(self.text, str) else self.text


@dataclass
class Request:
    body: dict
    headers: Mapping[str, str] = field(default_factory=dict)
    path: str = ""
    background: bool = False  # by `ModelSim.is_background`
    refusal: str | None = None  # why the server itself turned it down
    held: bool = False  # it has reached its Reply's `hold`
    finished: bool = False
    aborted: bool = False  # the client hung up first
    billed: int = 0  # tokens, whether or not they were reported
    read: int = 0  # the whole prompt, with `cached` and `cache_written`
    cached: int = 0
    cache_written: int = 0
    input_cost: float = 0  # in uncached input tokens
    written: int = 0  # with `thought`
    thought: int = 0
    effort: str = "none"  # what the model thought at, whatever was asked for
    dropped: int = 0  # messages that the server left out in silence
    at: float = field(default_factory=time.monotonic)
    sent_at: list[float] = field(default_factory=list)  # of each chunk after any hold

    @property
    def messages(self):
        """Anthropic's own API keeps the system message apart. Here it comes first."""
        messages = self.body.get("messages", [])
        if system := self.body.get("system"):
            return [{"role": "system", "content": system}, *messages]
        return messages

    @property
    def text(self):
        return "\n".join(map(_text_of, self.messages))

    @property
    def pictures(self):
        """The bytes of each image part."""
        parts = [p for m in self.messages if isinstance(m["content"], list) for p in m["content"]]
        urls = [part["image_url"]["url"] for part in parts if part["type"] == "image_url"]
        data = [url.partition(";base64,")[2] for url in urls]
        data += [part["source"]["data"] for part in parts if part["type"] == "image"]
        return [base64.b64decode(picture) for picture in data]

    @property
    def stops(self):
        return self.body.get("stop") or self.body.get("stop_sequences") or []

    @property
    def streamed(self):
        return bool(self.body.get("stream"))

    @property
    def is_reply(self):
        shaped = "response_format" in self.body or "format" in self.body.get("output_config", {})
        return self.streamed and not shaped and not self.background

    @property
    def model(self):
        return self.body.get("model")


class Wire:
    """How an answer is written down. An event is a `data:` line's JSON, or a string sent as is."""

    def error(self, status, message):
        return {"error": {"message": message}}

    def usage(self, request):
        read, written = request.read, request.written
        return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}

    def whole(self, request, reply):
        message = {"role": "assistant", "content": "".join(reply.chunks)}
        if reply.reasoning:
            message[reply.reasoning_field] = reply.reasoning
        if reply.refusal:
            message |= {"content": None, "refusal": reply.refusal}
        choice = {"index": 0, "message": message, "finish_reason": reply.finish_reason}
        return {"object": "chat.completion", "choices": [choice], "usage": self.usage(request)}

    def delta(self, request, delta, finish_reason=None):
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return {"object": "chat.completion.chunk", "choices": [choice]}

    def opening(self, request, reply):
        yield self.delta(request, {"role": "assistant", "content": None})
        if reply.reasoning:
            yield self.delta(request, {reply.reasoning_field: reply.reasoning})
        if reply.refusal:
            yield self.delta(request, {"refusal": reply.refusal})

    def text(self, request, chunk):
        return self.delta(request, {"content": chunk})

    def broken(self, request, error):
        return error

    def closing(self, request, reply):
        yield self.delta(request, {}, reply.finish_reason)
        usage = {"usage": self.usage(request)} if asks_for_usage(request) else {}
        yield {"object": "chat.completion.chunk", "choices": [], **usage}
        yield "data: [DONE]\n\n"


class ModelSim:
    def __init__(self, profile=None):
        self.profile = profile
        self.key = "sk-simulated-model-key"
        self.models = ["sim-model"]
        self.requests: list[Request] = []
        self.embedded: list[list[str]] = []  # the texts of each request for embeddings
        self.answerer: Callable[[Request], str | Reply] = lambda request: "{}"
        self.reply_with = ""  # every reply that is not scripted, or a function of its request
        self.refuses_max_tokens = False
        self.refuses_temperature = False
        self.refuses_stream_options = False
        self.reports_usage = True
        self.refuses_pictures: tuple[int, str] | None = None  # the status and the words
        # A script is never held to a schema, so a server that ignores one needs no switch.
        self.refuses_json_schema = False
        self.refuses_json_object = False
        self.context_size: int | None = None
        self.context_style = "models"  # where it is reported: "models", "llama.cpp" or "ollama"
        self.is_background: Callable[[Request], bool] = lambda request: False
        self.count_tokens: Callable[[str], int] = four_characters
        # These count only with a profile.
        self.thinking_tokens = 480  # at the model's usual effort
        self.thinking_seconds = 0.0  # of silence, when it thinks
        self.tokens_a_minute: int | None = None  # Groq's limit
        self.clock: Callable[[], float] = time.monotonic  # for the cache's lifetimes
        self.loaded: set[str] = set()  # a local server's models in memory
        self._said = deque()
        self._answers = deque()
        if profile:
            profile.set_up(self)

    async def __aenter__(self):
        app = web.Application(middlewares=[self._check_key], client_max_size=2**26)
        if self.profile:
            app.add_routes(self.profile.routes(self, self._complete, self._embed))
        else:
            app.router.add_post("/v1/chat/completions", self._complete)
            app.router.add_post("/v1/embeddings", self._embed)
            app.router.add_get("/v1/models", self._list_models)
            app.router.add_get("/props", self._llama_props)
            app.router.add_get("/api/ps", self._ollama_processes)
        self._runner = web.AppRunner(
            app, handler_cancellation=True, shutdown_timeout=0.1, access_log=None
        )
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.origin = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self.url = self.origin + (self.profile.prefix if self.profile else "/v1")
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    @property
    def env(self):
        env = {
            "OPENAI_BASE_URL": self.url,
            "OPENAI_API_KEY": self.key,
            "GREENROOM_MODEL": self.models[0],
        }
        if self.profile and self.profile.hosted:
            # The client sees the real host name, and reaches this server as its proxy.
            env["OPENAI_BASE_URL"] = self.profile.url.replace("https:", "http:")
            env |= dict.fromkeys(("HTTP_PROXY", "http_proxy"), self.origin)
            env |= dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1")
        return env

    @property
    def replies(self):
        return [request for request in self.requests if request.is_reply]

    def say(self, *replies):
        self._said.extend(replies)

    def answer(self, *replies):
        self._answers.extend(replies)

    async def until(self, condition, timeout=60):
        """Waits for `condition()` to be true, and returns it."""
        deadline = asyncio.get_running_loop().time() + timeout
        while not (result := condition()):
            if asyncio.get_running_loop().time() > deadline:
                refusals = [request.refusal for request in self.requests]
                raise AssertionError(f"Timed out. Each request's refusal, if any: {refusals}")
            await asyncio.sleep(0.01)
        return result

    @web.middleware
    async def _check_key(self, http, handler):
        given = http.headers.get("Authorization", "").removeprefix("Bearer ")
        if self.profile:
            if refused := self.profile.at(http.path).turn_away(http, self.key):
                return failure(refused)
        elif self.key and given != self.key:
            return failure(Reply(status=401, error=f"Incorrect API key provided: {given}"))
        return await handler(http)

    async def _complete(self, http):
        request = Request(await http.json(), http.headers, http.path)
        request.background = self.is_background(request)
        self.requests.append(request)
        wire = self.profile.at(http.path) if self.profile else Wire()
        if refused := next(self._problems(request, wire), None):
            error = refused.error
            request.refusal = error if isinstance(error, str) else json.dumps(error)
            if refused.status == 200:  # LM Studio opens its stream before it looks
                return await self._play(http, request, refused, wire)
            return failure(refused, wire)
        reply = stopped(self._next_reply(request), request.stops)
        if self.profile:
            reply = wire.generate(self, request, reply)
        else:
            self._bill(request, reply)
        try:
            response = await self._play(http, request, reply, wire)
        except asyncio.CancelledError:
            request.aborted = True
            raise
        except ConnectionError:
            request.aborted = True
            return web.Response(status=499)
        request.finished = True
        return response

    def _problems(self, request, wire):
        if self.profile:
            yield from wire.problems(self, request)
        elif request.model not in self.models:
            yield Reply(status=404, error=f"The model `{request.model}` does not exist")
        if self.refuses_pictures and request.pictures:
            yield Reply(status=self.refuses_pictures[0], error=self.refuses_pictures[1])
        if not self.profile and (problem := _shape_problem(request)):
            yield Reply(status=400, error=problem)
        if problem := self._quirk_problem(request):
            yield Reply(status=400, error=problem)

    def _next_reply(self, request):
        if script := (self._said if request.is_reply else self._answers):
            reply = script.popleft()
        elif request.is_reply and callable(self.reply_with):
            reply = self.reply_with(request)
        elif request.is_reply:
            reply = self.reply_with or f"This is scripted reply number {len(self.replies)}."
        else:
            reply = self.answerer(request)
        return reply if isinstance(reply, Reply) else Reply(reply)

    def _bill(self, request, reply):
        said = reply.reasoning + "".join(reply.chunks)
        request.read, request.written = reply.usage or map(self.count_tokens, (request.text, said))
        if reply.status == 200:
            request.billed = request.read + request.written
            request.input_cost = request.read

    async def _play(self, http, request, reply, wire):
        if request.streamed and reply.status == 200:
            return await self._stream(http, request, reply, wire)
        await self._think(request)
        await _hold(request, reply)
        if reply.drop:
            http.transport.close()
        if reply.status != 200 or reply.error:
            return failure(reply, wire)
        return web.json_response(self._reported(wire.whole(request, reply)))

    async def _stream(self, http, request, reply, wire):
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(http)

        async def send(*events):
            for event in events:
                if not isinstance(event, str):
                    event = f"data: {json.dumps(self._reported(event))}\n\n"
                await response.write(event.encode())

        await self._think(request)
        await send(*wire.opening(request, reply))
        for chunk in reply.chunks[: reply.hold_after]:
            await send(wire.text(request, chunk))
        await _hold(request, reply)
        for number, chunk in enumerate(reply.chunks[reply.hold_after :]):
            due = request.at + reply.first_token + number / reply.chunks_a_second
            if due > time.monotonic():
                await asyncio.sleep(due - time.monotonic())
            await send(wire.text(request, chunk))
            request.sent_at.append(time.monotonic())
        if reply.drop:
            http.transport.close()
        elif reply.error:
            await send(wire.broken(request, _error_body(reply, wire)))
        elif reply.finish_reason:
            await send(*wire.closing(request, reply))
        return response

    async def _think(self, request):
        if request.thought and self.thinking_seconds:
            await asyncio.sleep(self.thinking_seconds)

    def _reported(self, body):
        if self.reports_usage or not isinstance(body, dict):
            return body
        return {name: value for name, value in body.items() if name != "usage"}

    def _quirk_problem(self, request):
        body = request.body
        kind = body.get("response_format", {}).get("type")
        if self.refuses_max_tokens and "max_tokens" in body:
            return "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
        if self.refuses_temperature and "temperature" in body:
            return "Unsupported value: 'temperature' takes only the default with this model."
        if self.refuses_stream_options and "stream_options" in body:
            return "Extra inputs are not permitted: body.stream_options"
        if {"json_schema": self.refuses_json_schema, "json_object": self.refuses_json_object}.get(
            kind
        ):
            return "This response_format type is unavailable now"
        if kind == "json_object" and "json" not in request.text.lower():
            return "The prompt must contain the word 'json' to use this response_format."
        return None

    async def _list_models(self, http):
        reported = self.context_size and self.context_style == "models"
        size = {"context_length": self.context_size} if reported else {}
        data = [{"id": name, "object": "model", **size} for name in self.models]
        return web.json_response({"object": "list", "data": data})

    async def _llama_props(self, http):
        if self.context_style != "llama.cpp":
            raise web.HTTPNotFound
        return web.json_response({"default_generation_settings": {"n_ctx": self.context_size}})

    async def _ollama_processes(self, http):
        if self.context_style != "ollama":
            raise web.HTTPNotFound
        loaded = {request.model for request in self.requests}
        models = [{"name": f"{m}:latest", "context_length": self.context_size} for m in loaded]
        return web.json_response({"models": models})

    async def _embed(self, http):
        body = await http.json()
        texts = [body["input"]] if isinstance(body["input"], str) else body["input"]
        self.embedded.append(texts)
        vectors = [embedding(text) for text in texts]
        if body.get("encoding_format") == "base64":
            vectors = [base64.b64encode(struct.pack(f"<{len(v)}f", *v)).decode() for v in vectors]
        data = [{"object": "embedding", "index": i, "embedding": v} for i, v in enumerate(vectors)]
        return web.json_response({"object": "list", "model": body.get("model"), "data": data})


def stopped(reply, stops):
    """The reply up to its first stop sequence, which is never sent, in the same chunks."""
    text = "".join(reply.chunks)
    end = min((at for stop in stops if (at := text.find(stop)) >= 0), default=None)
    if end is None:
        return reply
    starts = accumulate(map(len, reply.chunks), initial=0)
    chunks = [
        chunk[: end - at] for chunk, at in zip(reply.chunks, starts, strict=False) if at < end
    ]
    return replace(reply, text=chunks, finish_reason="stop")


def embedding(text, size=64):
    """Hashed words, so texts that share words lie close together."""
    vector = [0.0] * size
    for word in re.findall(r"\w+", text.lower()) or [""]:
        vector[zlib.crc32(word.encode()) % size] += 1
    length = math.hypot(*vector)
    return [value / length for value in vector]


def four_characters(text):
    return len(text) // 4 + 1


def asks_for_usage(request):
    return request.body.get("stream_options", {}).get("include_usage")


def _text_of(message):
    content = message["content"]
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content if part["type"] == "text")


def roles_problem(request):
    """What the strictest chat templates refuse."""
    roles = [message.get("role") for message in request.messages]
    if roles[:1] != ["system"]:
        return "The first message must be the system message."
    if roles[1:] != ["user", "assistant"] * ((len(roles) - 1) // 2) + ["user"]:
        return f"Roles must alternate, beginning and ending with the user: {roles}"
    return None


def _shape_problem(request):
    if problem := roles_problem(request):
        return problem
    if any(set(message) != {"role", "content"} for message in request.messages):
        return "A message takes only a role and content."
    if not all(_text_of(message).strip() for message in request.messages):
        return "A message must not be blank."
    if any(m["role"] != "user" and isinstance(m["content"], list) for m in request.messages):
        return "Only the user's messages take parts."
    if len(request.body.get("stop") or ()) > 4:
        return "Too many sequences: the most is 4."
    if any(request.body.get(name, 0) is None for name in SAMPLERS):
        return "A sampler must not be null."
    return None


def _error_body(reply, wire):
    error = reply.error or "A scripted failure."
    return wire.error(reply.status, error) if isinstance(error, str) else error


def failure(reply, wire=None):
    headers = {} if reply.retry_after is None else {"Retry-After": str(reply.retry_after)}
    body = _error_body(reply, wire or Wire())
    return web.json_response(body, status=reply.status, headers=headers)


async def _hold(request, reply):
    if reply.hold:
        request.held = True
        await reply.hold.wait()
