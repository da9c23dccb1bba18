"""ComfyUI's HTTP API: uploads, a queue that runs one job at a time, history and files."""

import asyncio
import itertools
import uuid

from aiohttp import web

from tests.sim.images.comfy_nodes import core_nodes, errors_of, sources
from tests.sim.images.pictures import Request

_OUTPUTS = ("SaveImage", "PreviewImage")


class Comfy:
    def __init__(self, sim):
        self._sim = sim
        self.kinds = core_nodes()
        self.files = {}  # by "name [folder]"
        self.jobs = {}  # queued or running: (number, task)
        self.running = None
        self.history = {}
        self.interrupted = []
        self._numbers = itertools.count()
        self._worker = asyncio.Lock()
        self.routes = [
            web.get("/object_info/{name}", self._object_info),
            web.post("/upload/image", self._upload),
            web.post("/prompt", self._prompt),
            web.get("/queue", self._queue),
            web.post("/queue", self._dequeue),
            web.post("/interrupt", self._interrupt),
            web.get("/history/{job}", self._record),
            web.post("/history", self._forget),
            web.get("/view", self._view),
        ]

    async def _object_info(self, request):
        name = request.match_info["name"]
        return web.json_response({name: self.kinds[name]} if name in self.kinds else {})

    async def _upload(self, request):
        form = {"type": b"input"}
        async for part in await request.multipart():
            form[part.name] = bytes(await part.read())
            name = part.filename if part.name == "image" else None
        folder = form["type"].decode()
        if not name or "/" in name or folder not in ("input", "temp", "output"):
            raise web.HTTPBadRequest
        self.files[f"{name} [{folder}]"] = form["image"]
        return web.json_response({"name": name, "subfolder": "", "type": folder})

    async def _prompt(self, request):
        body = await request.json()
        graph, job = body["prompt"], str(uuid.UUID(body["prompt_id"]))
        if problems := self._problems(graph):
            error = {"type": "prompt_outputs_failed_validation"}
            return web.json_response({"error": error, "node_errors": problems}, status=400)
        task = asyncio.create_task(self._run(job, graph))
        task.add_done_callback(lambda _: self.jobs.pop(job, None))
        self.jobs[job] = (next(self._numbers), task)
        return web.json_response({"prompt_id": job, "number": self.jobs[job][0], "node_errors": {}})

    def _problems(self, graph):
        problems = {}
        for key, node in graph.items():
            if errors := [
                {"type": error, "details": str(node["inputs"]), "extra_info": {"input_name": name}}
                for name, error in errors_of(node, graph, self.kinds, self.files)
            ]:
                problems[key] = {"class_type": node["class_type"], "errors": errors}
        return problems

    async def _run(self, job, graph):
        [output] = [key for key, node in graph.items() if node["class_type"] in _OUTPUTS]
        used = [graph[key] for key in sources(graph, output)]
        texts = [node["inputs"]["text"] for node in used if node["class_type"] == "CLIPTextEncode"]
        loaded = [node["inputs"]["image"] for node in used if node["class_type"] == "LoadImage"]
        request = Request(texts[0], [self.files[name] for name in loaded], graph)
        async with self._worker:
            self.running = job
            try:
                self._finish(job, output, await self._sim.work_on(request), request)
            except asyncio.CancelledError:
                self._fail(job, "execution_interrupted", {})
            self.running = None

    def _finish(self, job, output, result, request):
        if not isinstance(result, bytes):
            error = {"node_type": "KSampler", "exception_type": "torch.OutOfMemoryError"}
            self._fail(job, "execution_error", error | {"exception_message": request.prompt})
            return
        self.files[f"{job}.png [temp]"] = result
        file = {"filename": f"{job}.png", "subfolder": "", "type": "temp"}
        status = {"status_str": "success", "completed": True, "messages": []}
        self.history[job] = {"outputs": {output: {"images": [file]}}, "status": status}

    def _fail(self, job, event, data):
        status = {"status_str": "error", "completed": False, "messages": [[event, data]]}
        self.history[job] = {"outputs": {}, "status": status}

    async def _queue(self, _):
        items = [[number, job, {}, {}, []] for job, (number, _) in self.jobs.items()]
        running = [item for item in items if item[1] == self.running]
        pending = [item for item in reversed(items) if item not in running]  # a heap has no order
        return web.json_response({"queue_running": running, "queue_pending": pending})

    async def _dequeue(self, request):
        for job in (await request.json())["delete"]:
            if job in self.jobs and job != self.running:
                self.jobs.pop(job)[1].cancel()
        return web.Response()

    async def _interrupt(self, request):
        if self.running and (await request.json()).get("prompt_id") in (None, self.running):
            self.interrupted.append(self.running)
            self.jobs[self.running][1].cancel()
        return web.Response()

    async def _record(self, request):
        job = request.match_info["job"]
        return web.json_response({job: self.history[job]} if job in self.history else {})

    async def _forget(self, request):
        for job in (await request.json())["delete"]:
            self.history.pop(job, None)
        return web.Response()

    async def _view(self, request):
        name = f"{request.query['filename']} [{request.query.get('type', 'output')}]"
        if name not in self.files:
            raise web.HTTPNotFound
        return web.Response(body=self.files[name], content_type="image/png")
