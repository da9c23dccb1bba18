"""The real bot process, between the Discord simulator and a scripted model."""

import asyncio
import os
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))  # the simulators live with the tests

from tests.sim.discord import DiscordSim
from tests.sim.model import ModelSim, Reply, Request

__all__ = ["DiscordSim", "ModelSim", "Reply", "Request", "RunningBot", "running_bot"]


@dataclass(frozen=True)
class RunningBot:
    pid: int
    seconds_to_ready: float


@asynccontextmanager
async def running_bot(
    discord: DiscordSim, model: ModelSim, settings: Mapping[str, str]
) -> AsyncIterator[RunningBot]:
    with tempfile.TemporaryDirectory() as folder:
        env = {**os.environ, "GREENROOM_DATA_DIR": folder, **model.env, **discord.env, **settings}
        began = time.monotonic()
        bot = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "bot.cli", "serve"),
            cwd=folder,
            env=env,
            stdout=asyncio.subprocess.PIPE,
        )
        try:
            if not bot.stdout or not await bot.stdout.readline():
                raise SystemExit("The bot did not start.")
            yield RunningBot(bot.pid, time.monotonic() - began)
        finally:
            if bot.returncode is None:
                bot.terminate()
            await bot.wait()
