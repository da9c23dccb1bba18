"""What is sent to a chat model."""

from dataclasses import dataclass, field
from typing import Literal

from bot.domain.base_value import Value
from bot.domain.budgets_metering import Usage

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
