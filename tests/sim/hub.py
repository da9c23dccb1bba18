"""A loopback model hub that serves `files`, keyed by "owner/model/filename"."""

import hashlib

from aiohttp import web


class HubSim:
    def __init__(self):
        self.files = {}
        self.starts = []  # the first byte asked for, by each download
        self.cuts = []  # each of the next downloads breaks after this many bytes
        self.ignores_ranges = False
        self.garbles = False

    async def __aenter__(self):
        app = web.Application()
        app.router.add_get("/{owner}/{model}/resolve/main/{filename:.+}", self._serve)
        self._runner = web.AppRunner(app, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        await self.stop()

    async def stop(self):
        await self._runner.cleanup()

    async def _serve(self, request):
        data = self.files.get("{owner}/{model}/{filename}".format(**request.match_info))
        if data is None:
            raise web.HTTPNotFound
        headers = {"ETag": f'"{hashlib.sha256(data).hexdigest()}"', "X-Repo-Commit": "0" * 40}
        if request.method == "HEAD":
            return web.Response(body=data, headers=headers)
        start = 0 if self.ignores_ranges else request.http_range.start or 0
        self.starts.append(start)
        body = (data[::-1] if self.garbles else data)[start:]
        response = web.StreamResponse(status=206 if start else 200, headers=headers)
        response.content_length = len(body)
        response.force_close()
        await response.prepare(request)
        await response.write(body[: self.cuts.pop(0)] if self.cuts else body)
        return response
