"""The embedded chat model: llama.cpp's server, in a child process."""

import asyncio
import logging
import secrets
import shutil
import sys
import threading
from functools import partial
from pathlib import Path

from bot.domain.base import Progress
from bot.errors import SetupError
from bot.providers.child_process import Child, free_port
from bot.settings import Settings
from bot.settings.models import LOCAL_MODEL

log = logging.getLogger(__name__)

# Once the default. It stands in where it is on disk and the present one cannot be had.
_FORMER_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
_LOAD_SECONDS = 600
# llama.cpp notices an aborted request only between batches.
_BATCH_TOKENS = 128


class _Stopped(Exception):
    """Unwinds a download or conversion, whose thread cannot be cancelled."""


class EmbeddedServer:
    """Starts at once, in the background, and again whenever it is needed and not running."""

    def __init__(self, settings: Settings, context_tokens: int, progress: Progress) -> None:
        self.key = secrets.token_urlsafe(32)
        self._settings = settings
        self.context_tokens = context_tokens
        self._progress = progress
        self._stopping = threading.Event()
        self._child: Child | None = None
        self._starting = self._begin()

    async def url(self) -> str:
        """Waits until it answers. Raises `SetupError` if it cannot be started."""
        if self._stopping.is_set():
            raise SetupError("The embedded model has been shut down.")
        if self._starting.done() and not (self._child and self._child.running):
            self._starting = self._begin()
        return await asyncio.shield(self._starting)

    async def stop(self) -> None:
        self._stopping.set()
        self._starting.cancel()
        await asyncio.wait([self._starting])
        if self._child:
            await self._child.stop()

    def _begin(self) -> asyncio.Task[str]:
        task = asyncio.create_task(self._start())
        # A failure is raised to whoever waits, and there may be nobody yet.
        task.add_done_callback(lambda done: done.cancelled() or done.exception())
        return task

    async def _start(self) -> str:
        if self._child:
            log.warning("The embedded model is not running. Starting it again.")
            await self._child.stop()
        weights = await asyncio.to_thread(self._find_weights)
        task = "Loading the model"
        self._progress(task, 0, None)
        try:
            return await self._launch(weights)
        finally:
            self._progress(task, 1, 1)

    def _find_weights(self) -> Path:
        from bot.providers.embedded.weights import already_converted, find_weights

        name, cache_dir = self._settings.local_model, self._settings.cache_dir
        try:
            return find_weights(name, cache_dir, self._report)
        except SetupError as error:
            if name != LOCAL_MODEL or not (former := already_converted(_FORMER_MODEL, cache_dir)):
                raise
            log.warning("%s Until then, %s is used.", error, _FORMER_MODEL)
            return former

    def _report(self, task: str, done: int, total: int | None) -> None:
        if self._stopping.is_set():
            raise _Stopped
        self._progress(task, done, total)

    async def _launch(self, weights: Path) -> str:
        # Settings that older builds lack go in the environment, where they are ignored.
        env = {
            "LLAMA_API_KEY": self.key,
            "LLAMA_ARG_CACHE_RAM": "1024",
            "LLAMA_ARG_ENDPOINT_SLOTS": "0",
            "OMP_WAIT_POLICY": "PASSIVE",
        }
        for program in _programs():
            port = free_port()
            options = {
                "--model": weights,
                "--host": "127.0.0.1",
                "--port": port,
                "--ctx-size": self.context_tokens,
                "--parallel": 1,
                "--batch-size": _BATCH_TOKENS,
            }
            arguments = [str(word) for option in options.items() for word in option]
            child = self._child = await Child.start([*program, *arguments], env=env)
            if await child.wait_until(partial(_is_healthy, port), _LOAD_SECONDS):
                return f"http://127.0.0.1:{port}/v1"
            await child.stop()
            log.info("%s did not load the model: %s", program[0], _cause(child))
        raise SetupError(
            f"The embedded model did not load ({_cause(child)}). Check that there is memory for "
            f"it and that {weights} is whole, or set GREENROOM_LOCAL_MODEL to another."
        )


def _programs() -> list[list[str]]:
    """An installed server may use a GPU, so it goes first."""
    binding = [sys.executable, "-P", str(Path(__file__).with_name("llama_server.py"))]
    installed = shutil.which("llama-server")
    return [[installed, "--no-webui"], binding] if installed else [binding]


def _cause(child: Child) -> str:
    lines = child.last_output.splitlines() or ["it printed nothing"]
    return next((line for line in lines if "error" in line.lower()), lines[-1]).strip()[:200]


async def _is_healthy(port: int) -> bool:
    try:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        try:
            writer.write(b"GET /health HTTP/1.0\r\n\r\n")
            return b" 200 " in await reader.readline()
        finally:
            writer.close()
    except OSError:
        return False
