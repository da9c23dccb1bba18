"""The official client, connected to a real `greenroom mcp` process."""

import json
import os
import re
import sys
from contextlib import asynccontextmanager

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.cli.process import start

TOKEN = "a-token-for-these-tests"


def over_stdio(*arguments, cwd, env):
    command = ["-m", "bot.cli", "mcp", *arguments]
    return Client(
        StdioServerParameters(command=sys.executable, args=command, cwd=cwd, env=os.environ | env)
    )


@asynccontextmanager
async def listening(cwd, env):
    """Yields the address."""
    env = env | {"GREENROOM_MCP_TOKEN": TOKEN, "GREENROOM_MCP_PORT": "0"}
    process = await start("mcp", "--http", cwd=cwd, env=env)
    try:
        async for line in process.stderr:
            if address := re.search(r"http://127\.0\.0\.1:\d+/mcp", line.decode()):
                break
        assert address, line
        yield address[0]
    finally:
        process.terminate()
        out, err = await process.communicate()
    assert not out and b"Traceback" not in err and TOKEN.encode() not in err, err.decode()


@asynccontextmanager
async def over_http(url, token=TOKEN, **options):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, trust_env=False) as http,
        Client(streamable_http_client(url, http_client=http), **options) as client,
    ):
        yield client


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


async def names(client, query="", tool="search_characters"):
    return [each["name"] for each in (await call(client, tool, query=query, limit=50))["results"]]


def card(name, **fields):
    data = {"name": name, "description": "Somebody.", "first_mes": "Hello.", **fields}
    return json.dumps({"spec": "chara_card_v2", "spec_version": "2.0", "data": data}).encode()
