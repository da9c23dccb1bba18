"""ComfyUI: upload the references, queue the graph, wait for it and fetch the picture."""

import asyncio
import hashlib
import logging
import re
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote

import aiohttp

from bot.providers.images import http
from bot.providers.images.http import Drawn, ImageFailure, ImageServer, OnProgress
from bot.providers.images.workflow import NodeKind, Workflow

log = logging.getLogger(__name__)

_NAME = re.compile(r"[\w.:| +-]{1,80}")
FIRST_PAUSE, LONGEST_PAUSE = 0.05, 1.0
_TIDYING_SECONDS = 5


class Comfy:
    def __init__(self, server: ImageServer, workflow: Workflow, size: str) -> None:
        self._server, self._workflow, self._size = server, workflow, size
        self._kinds: dict[str, NodeKind] = {}
        self.model = "comfyui"
        self.max_references = workflow.max_references

    async def draw(
        self, prompt: str, references: Sequence[bytes], on_progress: OnProgress
    ) -> Drawn:
        with _understood():
            await self._learn_kinds()
            files = [await self._upload(data) for data in references]
            graph = self._workflow.filled(prompt, files, self._size, self._kinds)
            # Named here, so that it can be cancelled even if the answer never comes.
            job = str(uuid.uuid4())
            try:
                job = await self._submit(job, graph)
                await self._wait(job, on_progress)
                return Drawn(await self._fetch(job))
            finally:
                await self._tidy(job)

    async def check(self) -> str:
        with _understood():
            await self._learn_kinds()
        missing = [
            f"{value} ({node.class_type})"
            for node in self._workflow.graph.values()
            for name, value in node.inputs.items()
            if isinstance(value, str) and not value.startswith("%")
            if (choices := self._kinds[node.class_type].choices(name)) is not None
            if value not in choices
        ]
        if missing:
            raise _unfit(f"ComfyUI lacks {', '.join(missing)}.")
        return "ComfyUI has every node and model of the workflow"

    async def _learn_kinds(self) -> None:
        for name in sorted({node.class_type for node in self._workflow.graph.values()}):
            if name in self._kinds:
                continue
            if not (info := (await self._get(f"/object_info/{quote(name, safe='')}")).get(name)):
                raise _unfit(f"ComfyUI has no node {name}. Update or add to it.")
            required, optional = (info["input"].get(each, {}) for each in ("required", "optional"))
            self._kinds[name] = NodeKind(required | optional, required, info["output"])

    async def _upload(self, data: bytes) -> str:
        # ComfyUI empties its temporary folder when it starts, and stores a repeated file once.
        form = aiohttp.FormData({"type": "temp"})
        name = f"greenroom-{hashlib.sha256(data).hexdigest()[:32]}.png"
        form.add_field("image", data, filename=name, content_type="image/png")
        stored = await (await self._server.ask("POST", "/upload/image", data=form)).json()
        return f"{stored['name']} [{stored['type']}]"

    async def _submit(self, job: str, graph: dict[str, Any]) -> str:
        body = {"prompt": graph, "prompt_id": job}
        answer = await self._server.ask("POST", "/prompt", also=400, json=body)
        if answer.status == 400:
            raise _rejected(await answer.json())
        return str((await answer.json())["prompt_id"])  # old versions choose their own

    async def _wait(self, job: str, on_progress: OnProgress) -> None:
        told, pause = None, FIRST_PAUSE
        while (ahead := await self._jobs_ahead(job)) is not None:
            if ahead != told:
                told = ahead
                on_progress(http.waiting_behind(ahead) if ahead else "Drawing")
            await asyncio.sleep(pause)
            pause = min(LONGEST_PAUSE, pause * 1.3)

    async def _jobs_ahead(self, job: str) -> int | None:
        """None once it has left ComfyUI's queue."""
        queue = await self._get("/queue")
        pending = sorted(queue["queue_pending"], key=lambda item: item[0])
        jobs = [item[1] for item in (*queue["queue_running"], *pending)]
        return jobs.index(job) if job in jobs else None

    async def _fetch(self, job: str) -> bytes:
        if not (record := (await self._get(f"/history/{quote(job, safe='')}")).get(job)):
            raise _lost()
        if record["status"]["status_str"] != "success":
            raise _stopped(record["status"])
        [file, *_] = record["outputs"][self._workflow.output]["images"]
        query = {name: file[name] for name in ("filename", "subfolder", "type")}
        return (await self._server.ask("GET", "/view", params=query)).body

    async def _tidy(self, job: str) -> None:
        """Stops a job that nobody waits for, and takes its prompt out of ComfyUI's history."""
        try:
            async with asyncio.timeout(_TIDYING_SECONDS):
                with _understood():
                    await self._server.ask("POST", "/queue", json={"delete": [job]})
                    # Asked first, because old versions interrupt whatever is running.
                    if await self._jobs_ahead(job) == 0:
                        await self._server.ask("POST", "/interrupt", json={"prompt_id": job})
                        await self._wait(job, lambda _: None)
                    await self._server.ask("POST", "/history", json={"delete": [job]})
        except (ImageFailure, TimeoutError):
            log.warning("A job may be left in ComfyUI's queue or history.")

    async def _get(self, path: str) -> Any:
        return await (await self._server.ask("GET", path)).json()


@contextmanager
def _understood() -> Iterator[None]:
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError):
        raise http.no_picture() from None


def _unfit(remedy: str) -> ImageFailure:
    return ImageFailure("The picture server is not set up for the bot's workflow.", remedy)


def _rejected(answer: Any) -> ImageFailure:
    problems = [
        f"{_name(node['class_type'])} {_name(error.get('extra_info', {}).get('input_name'))}: "
        f"{_name(error['type'])}"
        for node in (answer.get("node_errors") or {}).values()
        for error in node["errors"]
    ]
    found = "; ".join(problems[:5]) or _name(answer["error"]["type"])
    return _unfit(f"ComfyUI rejected it ({found}). Run greenroom doctor.")


def _stopped(status: Any) -> ImageFailure:
    events = dict(status["messages"])
    if "execution_error" not in events:
        return _lost()
    error = events["execution_error"]
    return ImageFailure(
        "The picture server had an error while drawing.",
        f"{_name(error['node_type'])} raised {_name(error['exception_type'])}. See ComfyUI's log.",
    )


def _lost() -> ImageFailure:
    return ImageFailure(
        "The picture server dropped this picture. Try again.",
        "ComfyUI was restarted, or somebody cancelled the job there.",
    )


def _name(value: Any) -> str:
    """Of a complaint, only names of nodes, inputs and errors are repeated, never a value."""
    return value if isinstance(value, str) and _NAME.fullmatch(value) else "?"
