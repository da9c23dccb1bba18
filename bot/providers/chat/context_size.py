"""Asks a server how much a request may hold. Each kind says it in a place of its own."""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

OLLAMA_DEFAULT = 4096
_FIELDS = ("context_length", "max_model_len", "context_window", "max_context_length", "n_ctx")


class ContextReport(NamedTuple):
    tokens: int | None
    final: bool = True


async def ask_context_size(look_up: Callable[[str], Awaitable[Any]], model: str) -> ContextReport:
    for entry in _entries(await look_up("models"), "data"):
        if entry.get("id") == model and (tokens := _size(entry)):
            return ContextReport(tokens)
    llama = await look_up("../props")
    if isinstance(llama, dict) and (tokens := _size(llama.get("default_generation_settings"))):
        return ContextReport(tokens)
    ollama = await look_up("../api/ps")
    if isinstance(ollama, dict) and "models" in ollama:
        for entry in _entries(ollama, "models"):
            if entry.get("name") in (model, f"{model}:latest"):
                return ContextReport(_size(entry) or OLLAMA_DEFAULT)
        # Ollama tells only once the model is loaded, and drops an overflow silently.
        return ContextReport(OLLAMA_DEFAULT, final=False)
    return ContextReport(None)


def _entries(answer: Any, key: str) -> list[dict[str, Any]]:
    entries = answer.get(key) if isinstance(answer, dict) else None
    return [e for e in entries if isinstance(e, dict)] if isinstance(entries, list) else []


def _size(entry: Any) -> int | None:
    sizes = (entry.get(field) for field in _FIELDS) if isinstance(entry, dict) else ()
    return next((size for size in sizes if isinstance(size, int) and size > 0), None)
