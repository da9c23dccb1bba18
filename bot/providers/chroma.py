"""A Chroma server, our own on loopback or the operator's, holding ids and vectors and no text.

Its Python client takes a second to import and blocks, so this speaks its HTTP API.
"""

import asyncio
import base64
import json
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import aiohttp
import numpy as np

from bot.providers.child_process import Child, free_port
from bot.providers.embeddings import Vectors

TIMEOUT_SECONDS = 60

_SERVE = "import chromadb_rust_bindings as c; c.cli(['chroma', 'run', 'server.yaml'])"
_COLLECTIONS = "/api/v2/tenants/default_tenant/databases/default_database/collections"
# Vectors are fetched by id and scored exactly, so the search graph is kept as cheap as can be.
_CONFIGURATION = {"hnsw": {"space": "ip", "ef_construction": 16, "max_neighbors": 4}}


class ChromaError(Exception):
    """Chroma ended, or refused a request. One that is merely slow raises TimeoutError."""


class Missing(ChromaError):
    """It has no such collection."""


class Chroma:
    def __init__(self, url: str, session: aiohttp.ClientSession, child: Child | None) -> None:
        self.child = child  # if the server is our own
        self._url = url
        self._session = session
        self._collection = ""

    async def put(self, ids: Sequence[str], vectors: Vectors) -> None:
        packed = [base64.b64encode(row.astype("<f4").tobytes()).decode() for row in vectors]
        await self._call(f"{self._collection}/upsert", {"ids": ids, "embeddings": packed})

    async def get(self, ids: Sequence[str]) -> dict[str, Vectors]:
        """Ids that it does not know are left out."""
        request = {"ids": ids, "include": ["embeddings"]}
        body = await self._call(f"{self._collection}/get", request)
        return await asyncio.to_thread(_read_vectors, body)

    async def delete(self, ids: Sequence[str]) -> None:
        await self._call(f"{self._collection}/delete", {"ids": ids})

    async def count(self) -> int:
        return int(await self._call(f"{self._collection}/count"))

    async def use(self, name: str) -> None:
        """Makes the collection, if need be."""
        request = {"name": name, "get_or_create": True, "configuration": _CONFIGURATION}
        self._collection = _path_in(await self._call(_COLLECTIONS, request))

    async def find(self, name: str) -> None:
        self._collection = _path_in(await self._call(f"{_COLLECTIONS}/{name}"))

    async def drop(self, name: str) -> None:
        with suppress(Missing):
            await self._call(f"{_COLLECTIONS}/{name}", method="DELETE")

    async def list_one(self) -> None:
        """Raises unless this is a Chroma that lets us in. It changes nothing."""
        if not (await self._call(f"{_COLLECTIONS}?limit=1")).startswith(b"["):
            raise ChromaError("that is not Chroma")

    async def answers(self) -> bool:
        try:
            return bool(await self._call("/api/v2/heartbeat"))
        except ChromaError:
            return False

    async def _call(
        self, path: str, request: dict[str, Any] | None = None, method: str = "GET"
    ) -> bytes:
        if self._session.closed:  # a reader can outlast the index that it began with
            raise ChromaError("it has been stopped")
        method = method if request is None else "POST"
        try:
            async with self._session.request(method, self._url + path, json=request) as response:
                if not response.ok:
                    kind = Missing if response.status == 404 else ChromaError
                    raise kind(f"HTTP {response.status}")
                return await response.read()
        except aiohttp.ClientError as error:
            raise ChromaError(type(error).__name__) from error


def _path_in(body: bytes) -> str:
    try:
        return f"{_COLLECTIONS}/{json.loads(body)['id']}"
    except (ValueError, LookupError, TypeError):
        raise ChromaError("that is not Chroma") from None


def _read_vectors(body: bytes) -> dict[str, Vectors]:
    found = json.loads(body)
    pairs = zip(found["ids"], found["embeddings"], strict=False)
    return {name: np.array(vector, dtype=np.float32) for name, vector in pairs}


def _configure(folder: Path, port: int) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    # With no `open_telemetry` section, the server reports to nobody.
    config = {"listen_address": "127.0.0.1", "port": port, "persist_path": "./chroma"}
    (folder / "server.yaml").write_text(json.dumps(config), encoding="utf-8")


@asynccontextmanager
async def reach_chroma(url: str, child: Child | None = None) -> AsyncIterator[Chroma]:
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(TIMEOUT_SECONDS)) as session:
        yield Chroma(url, session, child)


@asynccontextmanager
async def run_chroma(folder: Path) -> AsyncIterator[Chroma]:
    port = free_port()
    await asyncio.to_thread(_configure, folder, port)
    child = await Child.start(
        [sys.executable, "-P", "-c", _SERVE],
        env={"ANONYMIZED_TELEMETRY": "False"},
        cwd=folder,  # it would read the operator's .env from the working directory
    )
    try:
        async with reach_chroma(f"http://127.0.0.1:{port}", child) as chroma:
            if not await child.wait_until(chroma.answers, TIMEOUT_SECONDS):
                raise TimeoutError if child.running else ChromaError("it ended as it started")
            await chroma.use("turns")
            yield chroma
    finally:
        await child.stop()
