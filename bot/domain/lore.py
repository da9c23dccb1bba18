"""Lorebooks, in the terms of SillyTavern's World Info."""

from enum import IntEnum
from typing import Any

from bot.domain.base import Value
from bot.domain.chat import Role


class Logic(IntEnum):
    """What the secondary keys must do."""

    ANY = 0
    NOT_ALL = 1
    NONE = 2
    ALL = 3


class Position(IntEnum):
    BEFORE_CHARACTER = 0
    AFTER_CHARACTER = 1
    ABOVE_NOTE = 2
    BELOW_NOTE = 3
    IN_CHAT = 4
    BEFORE_EXAMPLES = 5
    AFTER_EXAMPLES = 6
    OUTLET = 7


class LoreEntry(Value):
    content: str = ""  # with its V3 decorator lines, if any
    keys: tuple[str, ...] = ()
    secondary_keys: tuple[str, ...] = ()
    comment: str = ""
    enabled: bool = True
    constant: bool = False
    selective: bool = False
    logic: Logic = Logic.ANY
    order: int = 100
    position: Position | None = None  # None: the file names none, so it goes where it costs least
    depth: int = 4
    role: Role = "system"
    outlet: str = ""
    probability: int = 100
    group: str = ""
    group_override: bool = False
    group_weight: int = 100
    group_scoring: bool | None = None
    sticky: int = 0
    cooldown: int = 0
    delay: int = 0
    by_meaning: bool = False
    scan_depth: int | None = None
    case_sensitive: bool | None = None
    whole_words: bool | None = None
    exclude_recursion: bool = False
    prevent_recursion: bool = False
    delay_until_recursion: int = 0
    ignore_budget: bool = False
    priority: int | None = None
    unread: dict[str, Any] = {}  # what the file held besides, kept for export


class Lorebook(Value):
    name: str = ""
    description: str = ""
    entries: tuple[LoreEntry, ...] = ()
    scan_depth: int | None = None
    token_budget: int | None = None
    recursive: bool | None = None
    unread: dict[str, Any] = {}
