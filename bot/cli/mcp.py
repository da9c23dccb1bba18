"""`greenroom mcp`: the catalogue, for assistants."""

import asyncio
import logging
import os
from pathlib import Path

from mcp.server.stdio import stdio_server

from bot.errors import SetupError
from bot.logs import log_to_stderr
from bot.mcp.http import serve_http, token_of
from bot.mcp.library import open_library
from bot.mcp.server import make_server
from bot.settings import Settings, load_settings


def run_mcp(folder: Path | None, *, http: bool) -> None:
    if folder:  # paths in its .env may be relative to it
        try:
            os.chdir(folder.expanduser())
        except OSError as error:
            raise SetupError(f"Cannot enter {folder}: {error.strerror}. Check --folder.") from None
    log_to_stderr(logging.INFO, "plain")
    settings = load_settings()
    asyncio.run(_serve(settings, token_of(settings) if http else None))


async def _serve(settings: Settings, token: str | None) -> None:
    async with open_library(settings) as library:
        server = make_server(library)
        if token:
            await serve_http(server, settings, token)
        else:
            async with stdio_server() as (requests, answers):
                await server.run(requests, answers, server.create_initialization_options())
