"""A ComfyUI graph in its API format, with marked places for the prompt and the references."""

import re
import secrets
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, TypeAdapter, ValidationError

from bot.errors import SetupError
from bot.providers.images.http import ImageFailure

DEFAULT = Path(__file__).with_name("flux2_klein.json")
_PROMPT = "%prompt%"
_REFERENCE = re.compile(r"%reference([1-9]\d?)%")
_OUTPUTS = ("SaveImage", "PreviewImage")


class Node(BaseModel):
    class_type: str
    inputs: dict[str, Any]

    @property
    def links(self) -> dict[str, tuple[str, int]]:
        """Each linked input's source: a node, and which of its outputs."""
        return {
            name: (value[0], value[1])
            for name, value in self.inputs.items()
            if isinstance(value, list) and [type(part) for part in value] == [str, int]
        }


Graph = dict[str, Node]  # by id


@dataclass(frozen=True)
class NodeKind:
    """What the server says of a class of node."""

    inputs: dict[str, list[Any]]  # each one's type, and then its options
    required: Collection[str]
    outputs: list[Any]

    def choices(self, name: str) -> list[Any] | None:
        match self.inputs.get(name):
            case [list() as choices, *_] | ["COMBO", {"options": list() as choices}]:
                return choices
        return None


class Workflow:
    """Holds only the nodes that its one output needs."""

    def __init__(self, graph: Graph) -> None:
        self.output = _output(graph)
        needed = _feeding(graph, self.output)
        self.graph = {key: node for key, node in graph.items() if key in needed}
        self.max_references = self._references_in(self.graph)

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            graph = TypeAdapter(Graph).validate_json(path.read_text(encoding="utf-8-sig"))
            if missing := [key for key in _in_order(graph) if key not in graph]:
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
        self, prompt: str, files: Sequence[str], size: str, kinds: Mapping[str, NodeKind]
    ) -> dict[str, Any]:
        """The graph to send, less the places for references that there are no `files` for."""
        spare = [key for key, node in self.graph.items() if _reference_number(node) > len(files)]
        graph = _without(self.graph, spare, kinds)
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
        return {key: graph[key].model_dump() for key in _feeding(graph, self.output)}

    def _references_in(self, graph: Graph) -> int:
        """How many, counting from the first, all reach the picture."""
        numbers = {_reference_number(graph[key]) for key in _shaping(graph, self.output)}
        return next(count for count in range(100) if count + 1 not in numbers)


def _in_order(graph: Graph) -> list[str]:
    """Sources first. Raises ValueError if there is a loop."""
    sources = {key: [source for source, _ in node.links.values()] for key, node in graph.items()}
    return list(TopologicalSorter(sources).static_order())


def _feeding(
    graph: Graph, end: str, follows: Callable[[Node, str], bool] = lambda *_: True
) -> set[str]:
    """A node and all that it is made from, by the inputs that `follows` accepts."""
    found, unseen = set(), [end]
    while unseen:
        if (key := unseen.pop()) in graph and key not in found:
            found.add(key)
            node = graph[key]
            unseen += [source for name, (source, _) in node.links.items() if follows(node, name)]
    return found


def _shaping(graph: Graph, end: str) -> set[str]:
    """The nodes whose content, as far as the graph shows, can appear in `end`."""

    def carries_content(node: Node, name: str) -> bool:
        source, output = node.links[name]
        mask = output == 1 and source in graph and graph[source].class_type == "LoadImage"
        noised_away = name == "latent_image" and node.inputs.get("denoise") == 1
        return not (mask or noised_away or name in ("negative", "width", "height"))

    return _feeding(graph, end, carries_content)


def _without(graph: Graph, unwanted: Collection[str], kinds: Mapping[str, NodeKind]) -> Graph:
    """Takes nodes out. One that needed them is bypassed, as in ComfyUI's editor, or goes too."""
    kept: Graph = {}
    detours: dict[tuple[str, int], list[Any]] = {}
    for key in (key for key in _in_order(graph) if key not in unwanted):
        node, kind = graph[key].model_copy(deep=True), kinds[graph[key].class_type]
        whole = True
        for name, link in node.links.items():
            if link in detours:
                node.inputs[name] = detours[link]
            elif link[0] not in kept:
                del node.inputs[name]
                whole = whole and name not in kind.required
        if whole:
            kept[key] = node
            continue
        spare = [name for name in kind.inputs if name in node.links]
        for output, carries in enumerate(kind.outputs):
            if through := next((name for name in spare if kind.inputs[name][0] == carries), None):
                detours[key, output] = node.inputs[through]
                spare.remove(through)
    return kept


def _output(graph: Graph) -> str:
    for class_type in _OUTPUTS:
        for key, node in graph.items():
            if node.class_type == class_type and _is_prompted(graph, key):
                return key
    raise SetupError(f"has no {_PROMPT} in a text that leads to a SaveImage or PreviewImage node")


def _is_prompted(graph: Graph, output: str) -> bool:
    return any(_PROMPT in text for key in _shaping(graph, output) for text in _texts(graph[key]))


def _texts(node: Node) -> list[str]:
    return [value for value in node.inputs.values() if isinstance(value, str)]


def _reference_number(node: Node) -> int:
    """Which reference a node loads, or 0."""
    found = (_REFERENCE.fullmatch(text) for text in _texts(node))
    return max((int(each[1]) for each in found if each), default=0)


def _needs_more(given: int) -> ImageFailure:
    what = f"only {given} reference picture{'s' if given > 1 else ''}" if given else "text alone"
    return ImageFailure(
        f"The picture server is not set up to draw from {what}.",
        "The workflow in GREENROOM_IMAGE_WORKFLOW makes no picture once its unused references "
        "are taken out. Chain them through ReferenceLatent nodes, as the default does.",
    )
