"""A loopback server with OpenAI's embeddings API, whose model knows only about birds."""

import zlib
from contextlib import asynccontextmanager
from types import SimpleNamespace

from aiohttp import web
from aiohttp.test_utils import TestServer

DIMENSIONS = 256


@asynccontextmanager
async def embeddings_server():
    state = SimpleNamespace(status=200, body=None, flipped=False, requests=[], gate=None)

    def vector(text):
        birds = "pigeons" in text or "birds" in text
        found = [0.0] * DIMENSIONS
        found[0 if birds else 1 + zlib.crc32(text.encode()) % (DIMENSIONS - 1)] = 3.0
        return found[::-1] if state.flipped else found

    async def embed(request):
        asked = await request.json()
        state.requests.append({**asked, "authorization": request.headers.get("Authorization")})
        if state.gate:
            await state.gate(asked["input"])
        data = [{"index": at, "embedding": vector(text)} for at, text in enumerate(asked["input"])]
        return web.json_response(state.body or {"data": data[::-1]}, status=state.status)

    app = web.Application()
    app.router.add_post("/v1/embeddings", embed)
    async with TestServer(app) as server:
        state.url = str(server.make_url("/v1"))
        yield state
