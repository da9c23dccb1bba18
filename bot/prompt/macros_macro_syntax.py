"""Parses macros into a tree, so that inserted text is never read as syntax."""

import re
from dataclasses import dataclass
from itertools import islice

MAX_DEPTH = 16
MAX_TOKENS = 10_000  # of one text; any further macros stay as written

_TOKEN = re.compile(r"\{\{(?!\{)|\}\}|<(user|bot|char)>", re.IGNORECASE)
_HEAD = re.compile(r"\s*(//|\w+)(\s*::?|\s*)")
_COMMA = re.compile(r"(?<!\\),")


@dataclass(frozen=True)
class Call:
    name: str  # in lower case
    argument: "list[Node] | None"
    body: "list[Node]"  # all that stood between the braces
    offset: int


Node = str | Call


def parse(text: str) -> list[Node]:
    levels: list[list[Node]] = [[]]
    done = too_deep = 0
    for token in islice(_TOKEN.finditer(text), MAX_TOKENS):
        if token[0] == "{{" and len(levels) > MAX_DEPTH:
            too_deep += 1
            continue
        if token[0] == "}}" and (too_deep or len(levels) == 1):
            too_deep = max(too_deep - 1, 0)
            continue
        levels[-1].append(text[done : token.start()])
        done = token.end()
        if token[1]:
            levels[-1].append(Call(token[1].lower(), None, [], done))
        elif token[0] == "{{":
            levels.append([])
        else:
            body = levels.pop()
            levels[-1].append(_call(body, done))
    nodes = levels[0]
    for unclosed in levels[1:]:
        nodes += ["{{", *unclosed]
    return [*nodes, text[done:]]


def choices(argument: list[Node]) -> list[list[Node]]:
    """Split an argument at `::` if it has any, and otherwise at commas."""
    by_colons = any(isinstance(node, str) and "::" in node for node in argument)
    options: list[list[Node]] = [[]]
    for node in argument:
        if isinstance(node, Call):
            options[-1].append(node)
            continue
        pieces = node.split("::") if by_colons else _COMMA.split(node)
        first, *others = (piece.replace("\\,", ",") for piece in pieces)
        options[-1].append(first)
        options += [[other] for other in others]
    return options


def _call(body: list[Node], offset: int) -> Call:
    first = body[0]
    if not isinstance(first, str) or not (head := _HEAD.match(first)):
        return Call("", None, body, offset)
    argument = [first[head.end() :], *body[1:]]
    is_bare = argument == [""] and ":" not in head[2]
    return Call(head[1].lower(), None if is_bare else argument, body, offset)
