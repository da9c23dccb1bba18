"""Runs one command as an operator would, in a folder of its own, beside the simulators."""

import asyncio
import os
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import typer
from typer.testing import CliRunner

from tests.sim.discord import DiscordSim
from tests.sim.model import ModelSim


@dataclass
class Operator:
    discord: DiscordSim
    model: ModelSim
    folder: Path

    @property
    def env_file(self):
        return self.folder / ".env"

    async def run(self, command, *typed, **env):
        app = typer.Typer()
        app.command()(command)
        lines = "".join(f"{line}\n" for line in typed)
        return await asyncio.to_thread(
            CliRunner().invoke, app, input=lines, env=env, catch_exceptions=False
        )


@asynccontextmanager
async def open_operator(folder, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("GREENROOM_", "OPENAI_", "DISCORD_")):
            monkeypatch.delenv(name)
    monkeypatch.chdir(folder)
    async with DiscordSim() as discord, ModelSim() as model:
        monkeypatch.setenv("GREENROOM_DISCORD_API_URL", discord.api_url)
        monkeypatch.setenv("GREENROOM_DATA_DIR", str(folder / "data"))
        monkeypatch.setenv("GREENROOM_CACHE_DIR", str(folder / "cache"))
        yield Operator(discord, model, folder)
