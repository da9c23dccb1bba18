import pytest
from aiohttp import web

from tests.cogs.conftest import server

__all__ = ["server"]


class ModerationSim:
    """Flags any input that holds a category's name in capitals, such as VIOLENCE/GRAPHIC."""

    CATEGORIES = ("sexual", "violence", "violence/graphic", "self-harm/intent")

    def __init__(self):
        self.inputs, self.status, self.url = [], 200, ""

    async def handle(self, request):
        if request.headers.get("Authorization") != "Bearer moderation-key":
            return web.Response(status=401)
        texts = (await request.json())["input"]
        self.inputs += texts
        results = [
            {"categories": {c: c.upper() in text for c in self.CATEGORIES}} for text in texts
        ]
        return web.json_response({"results": results}, status=self.status)


@pytest.fixture
async def moderation():
    sim, app = ModerationSim(), web.Application()
    app.router.add_post("/v1/moderations", sim.handle)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    sim.url = f"http://127.0.0.1:{runner.addresses[0][1]}/v1"
    yield sim
    await runner.cleanup()
