"""The images API, as OpenAI's SDK describes it and as stable-diffusion.cpp implements it."""

import base64
import hashlib
import json
import re

from aiohttp import web

from tests.sim.images.pictures import Request, is_picture, png

MODEL = "gpt-image-2.6-flare"
_FIELDS = {"model", "prompt", "size", "quality", "n", "output_format", "background", "moderation"}
_EXTRA_ARGS = re.compile("<sd_cpp_extra_args>(.*?)</sd_cpp_extra_args>")


def _error(message, code=None):
    return json.dumps({"error": {"message": message, "code": code}})


def _check(holds, message, code=None):
    if not holds:
        raise web.HTTPBadRequest(text=_error(message, code), content_type="application/json")


class Edits:
    def __init__(self, sim):
        self._sim = sim
        self.heeds_references = True  # stable-diffusion.cpp's model is one for editing
        self.probes = 0
        self.routes = [
            web.get("/v1/models", self._models),
            web.post("/v1/images/edits", self._edit),
            web.post("/v1/images/generations", self._generate),
        ]

    async def _models(self, _):
        name = MODEL if self._sim.kind == "openai" else "sd-cpp-local"
        return web.json_response({"data": [{"id": name, "object": "model"}]})

    async def _edit(self, request):
        _check(request.content_type == "multipart/form-data", "send a multipart form")
        fields, references = {}, []
        async for part in await request.multipart():
            if part.name == "image[]":
                _check(part.filename, "image[] is a file")
                _check(part.headers["Content-Type"].startswith("image/"), "unsupported mimetype")
                references.append(bytes(await part.read()))
            else:
                _check(part.name not in fields, "duplicate parameter")
                fields[part.name] = await part.text()
        _check(1 <= len(references) <= 16, "image[] takes 1 to 16 files")
        _check(all(map(is_picture, references)), "invalid image file")
        return await self._draw(fields, references)

    async def _generate(self, request):
        _check(request.content_type == "application/json", "send JSON")
        return await self._draw(await request.json(), [])

    async def _draw(self, fields, references):
        _check(fields.keys() <= _FIELDS, "unknown parameter")
        prompt = fields.pop("prompt", "")
        _check(0 < len(prompt) <= 32_000, "prompt takes 1 to 32000 characters")
        _check(re.fullmatch(r"\d+x\d+", fields.get("size", "1x1")), "invalid size")
        if self._sim.kind == "openai":
            _check(fields.get("model") == MODEL, "The model does not exist.", "model_not_found")
            qualities = ("low", "medium", "high", "xhigh", "max", "auto")
            _check(fields.get("quality", "auto") in qualities, "invalid quality")
        elif first := _EXTRA_ARGS.search(prompt):
            fields |= json.loads(first[1])
            prompt = _EXTRA_ARGS.sub("", prompt)
        request = Request(prompt, references, fields)
        probing = "sample_params" in fields
        match self._probe(request) if probing else await self._sim.work_on(request):
            case "refusal":
                _check(False, f"Rejected by the safety system: {prompt}", "moderation_blocked")
            case int(status):
                return web.Response(status=status, text=_error(f"Scripted, for {prompt}"))
            case web.Response() as response:
                return response
            case picture:
                answer = {"created": 0, "data": [{"b64_json": base64.b64encode(picture).decode()}]}
        if self._sim.kind == "openai":
            answer["usage"] = {"input_tokens": 50 + 300 * len(references), "output_tokens": 1000}
        return web.json_response(answer)

    def _probe(self, request):
        """A function of the seed, the starting picture and whatever else the model heeds."""
        self.probes += 1
        heeded = request.references if self.heeds_references else request.references[:1]
        return png(tuple(hashlib.sha256(repr([request.fields, heeded]).encode()).digest()[:3]))
