"""Reads macros into a tree, so that inserted text is never read as syntax."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

MAX_DEPTH = 16
MAX_TOKENS = 10_000  # of one text; any further macros stay as written

# Besides <USER>, authors write {user}, and leave out one of the four braces.
_TOKEN = re.compile(
    r"\{(?:\{?(?P<slip>user|char)\}(?!\})|(?<!\{\{)(?P<slip2>user|char)\}\}|\{(?!\{))"
    r"|\}\}|<(?P<tag>user|bot|char)>",
    re.IGNORECASE,
)
_HEAD = re.compile(r"\s*(?P<flag>#|/(?!/)|/(?=//))?\s*(?P<name>//|\?|:?\w*)(?P<gap>\s*::?|\s*)")
_COMMA = re.compile(r"(?<!\\),")
_ENCLOSING = re.compile(r"if|if_pure|reverse|trim|(set|add)(global)?var")


@dataclass(frozen=True)
class Macro:
    name: str  # in lower case; blank for the short forms of variables
    argument: "list[Node] | None"
    body: "list[Node]"  # all that stood between the braces
    offset: int
    flag: str = ""  # "#" opens a block, and "/" closes one
    inside: "list[Node] | None" = None  # what stood before its closing tag
    slip: str = ""  # as it was written, if its braces were too few


Node = str | Macro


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
        if name := token.lastgroup and token[token.lastgroup]:
            slip = "" if token["tag"] else token[0]
            levels[-1].append(Macro(name.lower(), None, [], done, slip=slip))
        elif token[0] == "{{":
            levels.append([])
        else:
            body = _in_blocks(levels.pop())
            levels[-1].append(_macro(body, done))
    nodes = levels[0]
    for unclosed in levels[1:]:
        nodes += [Macro("{{", None, [], len(text)), *unclosed]
    return _in_blocks([*nodes, text[done:]])


def split(argument: list[Node], *, commas: bool = False) -> list[list[Node]]:
    """Splits an argument at `::`. With `commas`, one that has no `::` is split at those."""
    by_commas = commas and not _has_parts(argument)
    parts: list[list[Node]] = [[]]
    for node in argument:
        if isinstance(node, Macro):
            parts[-1].append(node)
            continue
        pieces = _COMMA.split(node) if by_commas else node.split("::")
        first, *others = (piece.replace("\\,", ",") if commas else piece for piece in pieces)
        parts[-1].append(first)
        parts += [[other] for other in others]
    return parts


def branches(inside: list[Node]) -> tuple[list[Node], list[Node]]:
    """What stands before a block's {{else}}, and what after."""
    for at, node in enumerate(inside):
        if isinstance(node, Macro) and node.name in ("else", ":else"):
            first, *rest = node.argument or [""]
            if isinstance(first, str) and first.lower().startswith("if "):
                test, body = [first[3:], *rest], [first, *rest]
                return inside[:at], [Macro("if", test, body, node.offset, inside=inside[at + 1 :])]
            return inside[:at], inside[at + 1 :]
    return inside, []


def walk(nodes: list[Node]) -> Iterator[Macro]:
    """Every macro outside comments, in whichever branch."""
    waiting = nodes[::-1]
    while waiting:
        if isinstance(node := waiting.pop(), Macro) and node.name != "//":
            yield node
            before, after = branches(node.inside or [])
            waiting += [*node.body, *before, *after][::-1]


def _macro(body: list[Node], offset: int) -> Macro:
    first = body[0]
    if not isinstance(first, str) or not (head := _HEAD.match(first)):
        return Macro("", None, body, offset)
    argument = [first[head.end() :], *body[1:]]
    is_bare = argument == [""] and ":" not in head["gap"]
    name, flag = head["name"].lower(), head["flag"] or ""
    return Macro(name, None if is_bare else argument, body, offset, flag)


def _has_parts(argument: list[Node] | None) -> bool:
    return any(isinstance(node, str) and "::" in node for node in argument or ())


def _in_blocks(nodes: list[Node]) -> list[Node]:
    """Puts what lies between a macro and its closing tag inside it."""
    kept: list[Node] = []
    opened: list[tuple[int, Macro]] = []
    for node in nodes:
        if isinstance(node, Macro) and node.flag == "/":
            nearest = range(len(opened) - 1, max(-1, len(opened) - 1 - MAX_DEPTH), -1)
            found = next((n for n in nearest if _closes(node, opened[n][1])), None)
            if found is not None:
                at, opener = opened[found]
                kept[at:] = [replace(opener, inside=kept[at + 1 :])]
                del opened[found:]
                continue
        elif isinstance(node, Macro) and _may_open(node):
            opened.append((len(kept), node))
        kept.append(node)
    return kept


def _may_open(macro: Macro) -> bool:
    if macro.name in ("//", "trim"):
        return macro.argument is None
    if _ENCLOSING.fullmatch(macro.name):
        return not _has_parts(macro.argument)
    return macro.flag == "#"


def _closes(closer: Macro, opener: Macro) -> bool:
    """RisuAI closes any block with {{/}}, or with a number of the author's choosing."""
    if not closer.name or closer.name.isdecimal():
        return opener.flag == "#"
    return closer.name.removesuffix("_pure") == opener.name.removesuffix("_pure")
