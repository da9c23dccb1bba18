"""What goes into a scan for lore, and what comes out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bot.domain.chat import Role
from bot.domain.lore import Position
from bot.prompt.macros import Macros


@dataclass(frozen=True)
class LoreScan:
    messages: Sequence[str]  # the recent ones as "Name: text", oldest first
    length: int  # messages in the whole story
    replies: int  # how many of those are a character's
    greeting: int  # which one opened the story; 0 is the first
    timers: Mapping[str, int]  # `Fired.timers` of the previous reply on the path
    macros: Macros  # its turn_seed decides every roll
    budget: int  # tokens
    similar: frozenset[str] = frozenset()  # ids of the entries matched by meaning


@dataclass(frozen=True)
class FiredLore:
    id: str
    title: str
    text: str
    position: Position | None
    depth: int
    role: Role
    outlet: str
    constant: bool
    reason: str


@dataclass(frozen=True)
class Fired:
    entries: tuple[FiredLore, ...]  # in the order to emit them
    timers: dict[str, int]  # entry id: the story's length when it fired
