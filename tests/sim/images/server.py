"""A picture server that refuses what the real one would. It draws a new plain colour each time."""

import asyncio
from collections import deque

from aiohttp import web

from tests.sim.images.comfy import Comfy
from tests.sim.images.edits import Edits
from tests.sim.images.pictures import png


class ImageSim:
    def __init__(self, kind="openai"):
        self.kind = kind
        self.key = "sk-simulated-image-key"
        self.requests = []
        self.hold = asyncio.Event()
        self.hold.set()
        self._faults = deque()
        self._stopping = asyncio.Event()
        self.api = Comfy(self) if kind == "comfyui" else Edits(self)

    @property
    def settings(self):
        settings = {"image_backend": self.kind, "image_base_url": self.url}
        if self.kind == "openai":
            settings["image_api_key"] = self.key
        if self.kind == "sdcpp":
            settings["image_references"] = 4  # as for an editing model
        return settings

    @property
    def env(self):
        return {f"GREENROOM_{name.upper()}": str(value) for name, value in self.settings.items()}

    def fail_next(self, fault, times=1):
        """Takes "refusal", "timeout", "not an image", a status, a file or a whole response."""
        assert not isinstance(fault, str) or fault in ("refusal", "timeout", "not an image")
        self._faults.extend([fault] * times)

    async def until(self, condition, timeout=60):
        async with asyncio.timeout(timeout):
            while not condition():
                await asyncio.sleep(0.01)

    async def work_on(self, request):
        """The file that was drawn, or the fault to answer with."""
        self.requests.append(request)
        number = len(self.requests)
        fault = self._faults.popleft() if self._faults else None
        await (self._stopping if fault == "timeout" else self.hold).wait()
        if fault == "not an image":
            return b"<html>Sign in to continue</html>"
        if fault not in (None, "timeout"):
            return fault
        return png((number * 40 % 256, number * 7 % 256, 128), text=request.prompt)

    async def __aenter__(self):
        app = web.Application(middlewares=[self._gate], client_max_size=50 * 2**20)
        app.add_routes(self.api.routes)
        self._runner = web.AppRunner(app, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        path = "" if self.kind == "comfyui" else "/v1"
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}{path}"
        return self

    async def __aexit__(self, *_):
        await self.stop()

    async def stop(self):
        self._stopping.set()
        self.hold.set()
        await self._runner.cleanup()

    @web.middleware
    async def _gate(self, request, handler):
        if self.kind == "openai" and request.headers.get("Authorization") != f"Bearer {self.key}":
            raise web.HTTPUnauthorized
        return await handler(request)
