"""The index, as `greenroom doctor` reports it."""

import asyncio
import importlib.util
import os
import tempfile
from contextlib import aclosing
from pathlib import Path

from bot.errors import SetupError
from bot.providers.chroma import ChromaError, reach_chroma, run_chroma
from bot.providers.embeddings_embeddings_local import folder_on_disk
from bot.recall.index_editions import Recipe, make_embedder
from bot.recall.indexer_troubles import server_failed
from bot.settings import Settings

ANSWER_SECONDS = 10
_REINSTALL = "Install it again with: pip install --force-reinstall chromadb"


async def check_index(settings: Settings) -> str:
    """Tries the model and Chroma without touching the real index, or raises SetupError."""
    model = await _check_model(settings)
    if settings.chroma_url:
        await _check_server(settings.chroma_url)
        return f"{model}; the Chroma server answers"
    await _check_chroma()
    return f"{model}; Chroma starts; {await asyncio.to_thread(_check_folder, settings.data_dir)}"


async def _check_model(settings: Settings) -> str:
    name = settings.embedding_model
    if settings.embedding_base_url is None and not folder_on_disk(name, settings.cache_dir):
        return f"{name} will be downloaded on the first run"
    async with aclosing(make_embedder(settings)) as embedder:
        return f"{name} gives {len((await Recipe.of(embedder)).sample)} dimensions"


async def _check_server(url: str) -> None:
    try:
        async with asyncio.timeout(ANSWER_SECONDS), reach_chroma(url) as chroma:
            await chroma.list_one()
    except (ChromaError, TimeoutError) as error:
        raise SetupError(server_failed(error)) from None


async def _check_chroma() -> None:
    if importlib.util.find_spec("chromadb_rust_bindings") is None:
        raise SetupError(f"Chroma is missing, so recall is by keywords alone. {_REINSTALL}")
    try:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            async with run_chroma(Path(scratch)) as chroma:
                await chroma.count()
    except (ChromaError, OSError) as error:
        raise SetupError(
            f"Chroma does not start, so recall is by keywords alone. {_REINSTALL}"
        ) from error


def _check_folder(data_dir: Path) -> str:
    root = data_dir / "index"
    if not root.exists():
        return "no index has been needed yet"
    if not (root.is_dir() and os.access(root, os.R_OK | os.W_OK | os.X_OK)):
        raise SetupError(f"{root} is not a folder that can be written. Delete it: it is rebuilt.")
    size = sum(file.stat().st_size for file in root.rglob("*") if file.is_file())
    return f"the index takes {size / 1e6:.1f} MB"
