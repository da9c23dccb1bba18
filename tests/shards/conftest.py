import socket
import sys

import aiohttp
import pytest

from bot.providers import chroma
from bot.providers.child_process import Child


class ChromaServer:
    """A real one, as an operator would run it."""

    def __init__(self, folder):
        self.folder = folder
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"

    async def start(self):
        chroma._configure(self.folder, self.port)
        self._child = await Child.start(
            [sys.executable, "-P", "-c", chroma._SERVE],
            env={"ANONYMIZED_TELEMETRY": "False"},
            cwd=self.folder,
        )
        async with chroma.reach_chroma(self.url) as client:
            assert await self._child.wait_until(client.answers, 60)

    async def stop(self):
        await self._child.stop()

    async def counts(self):
        """The number of vectors in each collection, by its name."""
        found = {}
        async with aiohttp.ClientSession() as session, chroma.reach_chroma(self.url) as client:
            listed = await session.get(self.url + chroma._COLLECTIONS)
            for each in await listed.json():
                await client.find(each["name"])
                found[each["name"]] = await client.count()
        return found


@pytest.fixture
async def chroma_server(tmp_path):
    server = ChromaServer(tmp_path / "chroma-server")
    await server.start()
    yield server
    await server.stop()
