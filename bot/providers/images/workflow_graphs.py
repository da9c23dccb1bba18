"""ComfyUI's graphs, in its API format: nodes by id, whose inputs are values or links."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from graphlib import TopologicalSorter
from typing import Any

from pydantic import BaseModel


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


Graph = dict[str, Node]


@dataclass(frozen=True)
class Kind:
    """What the server says of a class of node."""

    inputs: dict[str, list[Any]]  # each one's type, and then its options
    required: Collection[str]
    outputs: list[Any]

    def choices(self, name: str) -> list[Any] | None:
        match self.inputs.get(name):
            case [list() as choices, *_] | ["COMBO", {"options": list() as choices}]:
                return choices
        return None


def in_order(graph: Graph) -> list[str]:
    """Sources first. Raises ValueError if there is a loop."""
    sources = {key: [source for source, _ in node.links.values()] for key, node in graph.items()}
    return list(TopologicalSorter(sources).static_order())


def feeding(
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


def shaping(graph: Graph, end: str) -> set[str]:
    """The nodes whose content, as far as the graph shows, can appear in `end`."""

    def carries_content(node: Node, name: str) -> bool:
        source, output = node.links[name]
        mask = output == 1 and source in graph and graph[source].class_type == "LoadImage"
        noised_away = name == "latent_image" and node.inputs.get("denoise") == 1
        return not (mask or noised_away or name in ("negative", "width", "height"))

    return feeding(graph, end, carries_content)


def without(graph: Graph, unwanted: Collection[str], kinds: Mapping[str, Kind]) -> Graph:
    """Takes nodes out. One that needed them is bypassed, as in ComfyUI's editor, or goes too."""
    kept: Graph = {}
    detours: dict[tuple[str, int], list[Any]] = {}
    for key in (key for key in in_order(graph) if key not in unwanted):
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
