"""ComfyUI's complaints. Only names of nodes, inputs and errors are repeated, never a value."""

import re
from typing import Any

from bot.providers.images.http import Failure

_NAME = re.compile(r"[\w.:| +-]{1,80}")


def unfit(remedy: str) -> Failure:
    return Failure("The picture server is not set up for the bot's workflow.", remedy)


def rejected(answer: Any) -> Failure:
    problems = [
        f"{_name(node['class_type'])} {_name(error.get('extra_info', {}).get('input_name'))}: "
        f"{_name(error['type'])}"
        for node in (answer.get("node_errors") or {}).values()
        for error in node["errors"]
    ]
    found = "; ".join(problems[:5]) or _name(answer["error"]["type"])
    return unfit(f"ComfyUI rejected it ({found}). Run greenroom doctor.")


def stopped(status: Any) -> Failure:
    events = dict(status["messages"])
    if "execution_error" not in events:
        return lost()
    error = events["execution_error"]
    return Failure(
        "The picture server had an error while drawing.",
        f"{_name(error['node_type'])} raised {_name(error['exception_type'])}. See ComfyUI's log.",
    )


def lost() -> Failure:
    return Failure(
        "The picture server dropped this picture. Try again.",
        "ComfyUI was restarted, or somebody cancelled the job there.",
    )


def _name(value: Any) -> str:
    return value if isinstance(value, str) and _NAME.fullmatch(value) else "?"
