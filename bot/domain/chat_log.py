"""A conversation as another program saved it."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class LoggedMessage:
    name: str
    from_user: bool
    takes: tuple[str, ...]  # at least one
    chosen: int = 0
    hidden: bool = False
    sent_at: float | None = None  # Unix seconds
    picture: Mapping[str, str] | None = None  # it is one of Greenroom's, as a story file has it

    @property
    def text(self) -> str:
        return self.takes[self.chosen]


@dataclass(frozen=True)
class ChatLog:
    character_name: str
    user_name: str
    messages: tuple[LoggedMessage, ...]
