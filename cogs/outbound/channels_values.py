from dataclasses import dataclass, field


@dataclass(frozen=True)
class Voice:
    """The name and picture that a message appears under."""

    name: str
    avatar_url: str | None = None


@dataclass(frozen=True)
class Posted:
    """A message of ours. With no webhook, the bot sent it as itself."""

    message_id: int
    webhook_id: int | None = None


@dataclass(frozen=True)
class Upload:
    filename: str
    data: bytes = field(repr=False)
    description: str = ""  # its alt text
