"""Helper processes that never outlive the bot, even when it is killed outright."""

import asyncio
import contextlib
import os
import signal
import socket
import sys
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path
from typing import Self

_WATCHER = Path(__file__).with_name("child_process_watcher.py")
_KEPT_OUTPUT_BYTES = 4096
_POLL_SECONDS = 0.05
# A helper has no use for the bot's secrets, and Chroma would put its variables before our file.
_WITHHELD = ("DISCORD_", "OPENAI_", "GREENROOM_", "PG", "HF_TOKEN", "CHROMA_")


def free_port() -> int:
    """A loopback port that was free a moment ago."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


class Child:
    """One run of a command. Its owner starts another when `running` turns false."""

    def __init__(self, watcher: asyncio.subprocess.Process) -> None:
        self._watcher = watcher
        self._output = b""
        self._reader = asyncio.create_task(self._read_output())

    @classmethod
    async def start(
        cls,
        command: Sequence[str],
        *,
        env: Mapping[str, str] | None = None,
        cwd: Path | None = None,
    ) -> Self:
        """`env` is added to the bot's own environment."""
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.upper().startswith(_WITHHELD)
        }
        watcher = await asyncio.create_subprocess_exec(
            *(sys.executable, "-I", "-S", str(_WATCHER), *command),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
            env={**inherited, **(env or {})},
            cwd=cwd,
            start_new_session=True,  # Ctrl-C is for the bot, which then stops its helpers
        )
        return cls(watcher)

    @property
    def pid(self) -> int:
        """The watcher's. The command is its only child."""
        return self._watcher.pid

    @property
    def running(self) -> bool:
        return self._watcher.returncode is None

    @property
    def last_output(self) -> str:
        """The end of what it printed, to explain a failed start."""
        return self._output.decode(errors="replace").strip()

    async def wait(self) -> int:
        """Waits for it to end, and gives its exit status."""
        await asyncio.shield(self._reader)
        return await self._watcher.wait()

    async def wait_until(self, answers: Callable[[], Awaitable[bool]], timeout: float) -> bool:
        """Polls `answers`. False if the process ends or the time runs out first."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                while self.running:
                    if await answers():
                        return True
                    await asyncio.sleep(_POLL_SECONDS)
                await self.wait()
        return False

    async def stop(self) -> None:
        """Asks it to end, and kills it after a few seconds. Safe to call twice."""
        assert self._watcher.stdin is not None
        self._watcher.stdin.close()
        if sys.platform != "win32" and not self.running and not self._reader.done():
            # The watcher was killed, and the command still holds the pipe.
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, signal.SIGKILL)
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self.wait(), 15)

    async def _read_output(self) -> None:
        assert self._watcher.stdout is not None
        while block := await self._watcher.stdout.read(65536):
            self._output = (self._output + block)[-_KEPT_OUTPUT_BYTES:]
