"""What is sent to a chat model, and how many tokens it is."""

import math
from dataclasses import dataclass, field
from typing import Literal

from bot.domain.base import Value
from bot.domain.budgets import Usage

Role = Literal["system", "user", "assistant"]


@dataclass(frozen=True)
class Message:
    role: Role
    content: str
    pictures: tuple[bytes, ...] = field(default=(), repr=False)  # JPEG


class Sampling(Value):
    """Only the fields that are set are sent, since some servers refuse the others."""

    temperature: float | None = None
    top_p: float | None = None
    frequency_penalty: float | None = None
    presence_penalty: float | None = None


@dataclass(frozen=True)
class ChatRequest:
    messages: tuple[Message, ...]
    max_tokens: int
    stops: tuple[str, ...] = ()
    sampling: Sampling = field(default_factory=Sampling)
    model: str | None = None  # None: the operator's


@dataclass(frozen=True)
class Chunk:
    """A piece of a streamed reply. `cut` says that the token limit ended the stream."""

    text: str = ""
    cut: bool = False
    # For the meter, and no further.
    usage: Usage | None = None
    reasoning: str = field(default="", repr=False)


def estimate_tokens(text: str) -> int:
    """A slightly high guess that needs no tokenizer, since the model's own is unknown.

    English runs at about four characters a token. Other scripts cost up to a token for every
    two bytes of UTF-8.
    """
    if text.isascii():
        return math.ceil(len(text) / 3.5)
    plain = len(text.encode("ascii", "ignore"))
    return math.ceil(plain / 3.5 + (len(text.encode("utf-8", "replace")) - plain) / 2)


def clip_tokens(text: str, tokens: int) -> str:
    """Keeps the beginning and the end, where writers put what matters."""
    if estimate_tokens(text) <= tokens:
        return text
    keep = min(len(text), tokens * 4)
    while keep > 0:
        clipped = f"{text[: keep * 2 // 3]} … {text[len(text) - keep // 3 :]}"
        if (size := estimate_tokens(clipped)) <= tokens:
            return clipped
        keep = min(keep - 1, keep * tokens // size)
    return ""
