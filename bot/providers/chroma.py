"""A Chroma server of our own on loopback, holding ids and vectors and no text.

Its Python client takes a second to import and blocks, so this speaks its HTTP API.
"""

import asyncio
import base64
import json
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import aiohttp
import numpy as np

from bot.providers.child import Child, free_port
from bot.providers.embeddings import Vectors

TIMEOUT_SECONDS = 60

_SERVE = "import chromadb_rust_bindings as c; c.cli(['chroma', 'run', 'server.yaml'])"
_COLLECTIONS = "/api/v2/tenants/default_tenant/databases/default_database/collections"
# Vectors are fetched by id and scored exactly, so the search graph is kept as cheap as can be.
_COLLECTION = {
    "name": "turns",
    "get_or_create": True,
    "configuration": {"hnsw": {"space": "ip", "ef_construction": 16, "max_neighbors": 4}},
}


class ChromaError(Exception):
    """Chroma ended, or refused a request. One that is merely slow raises TimeoutError."""


class Chroma:
    def __init__(self, child: Child, session: aiohttp.ClientSession) -> None:
        self.child = child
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

    async def connect(self) -> None:
        if not await self.child.wait_until(self._answers, TIMEOUT_SECONDS):
            raise TimeoutError if self.child.running else ChromaError("it ended as it started")
        made = json.loads(await self._call(_COLLECTIONS, _COLLECTION))
        self._collection = f"{_COLLECTIONS}/{made['id']}"

    async def _answers(self) -> bool:
        try:
            return bool(await self._call("/api/v2/heartbeat"))
        except ChromaError:
            return False

    async def _call(self, path: str, request: dict[str, Any] | None = None) -> bytes:
        method = "GET" if request is None else "POST"
        try:
            async with self._session.request(method, path, json=request) as response:
                if not response.ok:
                    raise ChromaError(f"HTTP {response.status}")
                return await response.read()
        except aiohttp.ClientError as error:
            raise ChromaError(type(error).__name__) from error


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
async def run_chroma(folder: Path) -> AsyncIterator[Chroma]:
    port = free_port()
    await asyncio.to_thread(_configure, folder, port)
    child = await Child.start(
        [sys.executable, "-P", "-c", _SERVE],
        env={"ANONYMIZED_TELEMETRY": "False", "CHROMA_LISTEN_ADDRESS": "127.0.0.1"},
        cwd=folder,  # it would read the operator's .env from the working directory
    )
    try:
        timeout = aiohttp.ClientTimeout(total=TIMEOUT_SECONDS)
        async with aiohttp.ClientSession(f"http://127.0.0.1:{port}", timeout=timeout) as session:
            chroma = Chroma(child, session)
            await chroma.connect()
            yield chroma
    finally:
        await child.stop()
