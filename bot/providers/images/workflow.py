"""A ComfyUI graph with marked places for the prompt and the references."""

import re
import secrets
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import TypeAdapter, ValidationError

from bot.errors import SetupError
from bot.providers.images.http import Failure
from bot.providers.images.workflow_graphs import (
    Graph,
    Kind,
    Node,
    feeding,
    in_order,
    shaping,
    without,
)

DEFAULT = Path(__file__).with_name("flux2_klein.json")
_PROMPT = "%prompt%"
_REFERENCE = re.compile(r"%reference([1-9]\d?)%")
_OUTPUTS = ("SaveImage", "PreviewImage")


class Workflow:
    """Holds only the nodes that its one output needs."""

    def __init__(self, graph: Graph) -> None:
        self.output = _output(graph)
        needed = feeding(graph, self.output)
        self.graph = {key: node for key, node in graph.items() if key in needed}
        self.max_references = self._references_in(self.graph)

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            graph = TypeAdapter(Graph).validate_json(path.read_text(encoding="utf-8-sig"))
            if missing := [key for key in in_order(graph) if key not in graph]:
                raise SetupError(f"links to a node {missing[0]} that it does not have")
            return cls(graph)
        except OSError as error:
            problem = f"cannot be read: {error.strerror}"
        except (ValidationError, UnicodeError):
            problem = "is not JSON in ComfyUI's API format. Save it with Export (API)"
        except ValueError:
            problem = "has a loop"
        except SetupError as error:
            problem = str(error)
        raise SetupError(f"The workflow {path} {problem}. Check GREENROOM_IMAGE_WORKFLOW.")

    def filled(
        self, prompt: str, files: Sequence[str], size: str, kinds: Mapping[str, Kind]
    ) -> dict[str, Any]:
        """The graph to send, less the places for references that there are no `files` for."""
        spare = [key for key, node in self.graph.items() if _number(node) > len(files)]
        graph = without(self.graph, spare, kinds)
        if not _is_prompted(graph, self.output) or self._references_in(graph) < len(files):
            raise _needs_more(len(files))
        width, height = map(int, size.split("x"))
        values: dict[str, Any] = {"%width%": width, "%height%": height}
        values |= {f"%reference{number}%": file for number, file in enumerate(files, start=1)}
        for node in graph.values():
            for name, value in node.inputs.items():
                if name in ("seed", "noise_seed") and name not in node.links:
                    node.inputs[name] = secrets.randbelow(2**31)
                elif isinstance(value, str):
                    node.inputs[name] = values.get(value) or value.replace(_PROMPT, prompt)
        return {key: graph[key].model_dump() for key in feeding(graph, self.output)}

    def _references_in(self, graph: Graph) -> int:
        """How many, counting from the first, all reach the picture."""
        numbers = {_number(graph[key]) for key in shaping(graph, self.output)}
        return next(count for count in range(100) if count + 1 not in numbers)


def _output(graph: Graph) -> str:
    for class_type in _OUTPUTS:
        for key, node in graph.items():
            if node.class_type == class_type and _is_prompted(graph, key):
                return key
    raise SetupError(f"has no {_PROMPT} in a text that leads to a SaveImage or PreviewImage node")


def _is_prompted(graph: Graph, output: str) -> bool:
    return any(_PROMPT in text for key in shaping(graph, output) for text in _texts(graph[key]))


def _texts(node: Node) -> list[str]:
    return [value for value in node.inputs.values() if isinstance(value, str)]


def _number(node: Node) -> int:
    """Which reference a node loads, or 0."""
    found = (_REFERENCE.fullmatch(text) for text in _texts(node))
    return max((int(each[1]) for each in found if each), default=0)


def _needs_more(given: int) -> Failure:
    what = f"only {given} reference picture{'s' if given > 1 else ''}" if given else "text alone"
    return Failure(
        f"The picture server is not set up to draw from {what}.",
        "The workflow in GREENROOM_IMAGE_WORKFLOW makes no picture once its unused references "
        "are taken out. Chain them through ReferenceLatent nodes, as the default does.",
    )
