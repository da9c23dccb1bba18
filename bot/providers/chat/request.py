"""The portable request, what a model has refused of it, and where the answer lies in its text."""

import base64
import json
import re
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

from bot.domain.chat import ChatRequest

Json = dict[str, Any]

MAX_STOPS = 4
THINKING_TOKENS = 2048
_OPTIONAL_FIELDS = (
    "temperature",
    "top_p",
    "frequency_penalty",
    "presence_penalty",
    "stop",
    "stream_options",
)
_JSON_INSTRUCTION = Path(__file__).with_name("json_instruction.txt").read_text("utf-8")

_TAG = r"(?:think|thinking|reasoning)"
_THOUGHT_END = re.compile(rf"</{_TAG}>", re.IGNORECASE)
_THOUGHT_START = re.compile(rf"\s*<{_TAG}>", re.IGNORECASE)
_OBJECT_START = re.compile(r'\{\s*["}]')


@dataclass(frozen=True)
class Dialect:
    """The portable request, and what has been learnt about the parts that a model refuses."""

    limit_field: str = "max_tokens"  # Ollama silently ignores the newer name
    refused: frozenset[str] = frozenset()
    json_mode: str | None = "json_schema"
    thinking_tokens: int = 0
    sees: bool = True

    def body(
        self, request: ChatRequest, model: str, schema: Json | None = None, *, stream: bool = False
    ) -> Json:
        messages = _merge_roles(request)
        body: Json = {
            "model": model,
            "messages": messages,
            self.limit_field: request.max_tokens + self.thinking_tokens,
            **request.sampling.model_dump(exclude_none=True),
        }
        if stops := [stop for stop in dict.fromkeys(request.stops) if stop.strip()]:
            body["stop"] = stops[:MAX_STOPS]
        if schema is not None and self.json_mode == "json_schema":
            named = {"name": "answer", "schema": schema}
            body["response_format"] = {"type": "json_schema", "json_schema": named}
        elif schema is not None:
            messages[-1]["content"] += f"\n\n{_JSON_INSTRUCTION}{json.dumps(schema)}"
            if self.json_mode:
                body["response_format"] = {"type": self.json_mode}
        if stream:
            body |= {"stream": True, "stream_options": {"include_usage": True}}
        if self.sees:
            _add_pictures(messages, request)
        return {name: value for name, value in body.items() if name not in self.refused}

    def after_refusal(self, body: Json, complaint: str) -> "Dialect | None":
        """A plainer dialect that may get past the server's complaint, if there is one."""
        if "max_tokens" in body and "max_completion_tokens" in complaint:
            return replace(self, limit_field="max_completion_tokens")
        named = {f for f in _OPTIONAL_FIELDS if f in body and re.search(rf"\b{f}\b", complaint)}
        if named:
            return replace(self, refused=self.refused | named)
        if any(isinstance(message["content"], list) for message in body["messages"]):
            return replace(self, sees=False)
        if "response_format" in body:  # servers word this complaint in too many ways to match
            plainer = "json_object" if self.json_mode == "json_schema" else None
            return replace(self, json_mode=plainer)
        return None

    def with_room_to_think(self) -> "Dialect | None":
        """For a model that spent the whole limit on reasoning."""
        return None if self.thinking_tokens else replace(self, thinking_tokens=THINKING_TOKENS)


def _add_pictures(merged: list[Json], request: ChatRequest) -> None:
    runs = groupby(request.messages, lambda message: message.role)
    for message, (_, run) in zip(merged, runs, strict=True):
        encoded = [base64.b64encode(jpeg).decode() for each in run for jpeg in each.pictures]
        if encoded:
            message["content"] = [{"type": "text", "text": message["content"]}] + [
                {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{data}"}}
                for data in encoded
            ]


def _merge_roles(request: ChatRequest) -> list[Json]:
    merged: list[Json] = []
    for message in request.messages:
        # A lone surrogate, which a JSON card can hold, cannot be sent as UTF-8.
        content = message.content.encode(errors="replace").decode()
        if merged and merged[-1]["role"] == message.role:
            merged[-1]["content"] += f"\n\n{content}"
        else:
            merged.append({"role": message.role, "content": content})
    return merged


# Finds the answer in what a model wrote.


def without_thinking(text: str) -> str:
    """The opening tag may be missing, since some chat templates write it themselves."""
    answer = _THOUGHT_END.split(text)[-1]
    return "" if _THOUGHT_START.match(answer) else answer.strip()


def find_json(text: str) -> Json | None:
    """The first object, whatever fences or chatter surround it.

    If that one is broken there is none: an object nested in it must not pass for the answer.
    """
    if not text.lstrip().startswith("{"):
        text = without_thinking(text)
    if not (start := _OBJECT_START.search(text)):
        return None
    try:
        found: Json = json.JSONDecoder(strict=False).raw_decode(text, start.start())[0]
    except (ValueError, RecursionError):
        return None
    return found
