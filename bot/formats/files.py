"""What a file turned out to hold, and the limits on it, which docs/admins/formats.md lists."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

from bot.domain.cards import Card, Gallery, World
from bot.domain.catalogue import EntryKind
from bot.domain.chat_log import ChatLog
from bot.errors import BadFile

MB = 1024 * 1024

MAX_FILE_BYTES = 500 * MB  # a CHARX full of pictures reaches hundreds of megabytes
MAX_TEXT_BYTES = 50 * MB  # JSON or a chat log, once inflated
MAX_YAML_BYTES = 4 * MB  # with its aliases expanded; YAML is far slower to parse
MAX_VALUES = 1_500_000
MAX_CHAT_VALUES = 4_000_000  # a chat is parsed a line at a time
MAX_YAML_VALUES = 200_000
MAX_NESTING = 64
MAX_FIELD_CHARACTERS = 1_000_000
MAX_LIST_ITEMS = 2_000  # greetings, tags, keys, assets or swipes
MAX_NAME_CHARACTERS = 80
MAX_LORE_ENTRIES = 20_000
MAX_MESSAGES = 100_000

MAX_PIXELS = 50_000_000
MAX_PNG_CHUNKS = 200_000
PICTURE_SIDE = 512

# Past these, only the further expressions are left out.
MAX_EXPRESSIONS = 40
EXPRESSION_SECONDS = 8
EXPRESSION_SIDE = 256  # they are only ever avatars, and an export must fit in an upload

MAX_ZIP_MEMBERS = 50_000
MAX_MEMBER_BYTES = 100 * MB
MAX_BUNDLE_FILES = 5_000
MAX_BUNDLE_BYTES = 2048 * MB


@dataclass(frozen=True, kw_only=True)
class _File:
    format: str
    warnings: tuple[str, ...] = ()  # plain text, which may quote the file

    def warned(self, *warnings: str) -> Self:
        return replace(self, warnings=tuple(dict.fromkeys((*self.warnings, *warnings))))


@dataclass(frozen=True, kw_only=True)
class CardFile(_File):
    kind: ClassVar[EntryKind] = "character"

    card: Card
    picture: bytes | None = None  # a small PNG with no metadata
    gallery: Gallery = field(default_factory=dict)
    written_description: str | None = None  # set where the card's placeholders were translated
    stated: frozenset[str] = frozenset()  # the parts that the file has a field for, even if blank
    # Pictures are slow to read, so `read_file` does it last, and only if they are wanted.
    add_pictures: Callable[["CardFile"], "CardFile"] | None = None

    @property
    def definition(self) -> Card:
        return self.card


@dataclass(frozen=True, kw_only=True)
class LorebookFile(_File):
    kind: ClassVar[EntryKind] = "world"

    world: World

    @property
    def definition(self) -> World:
        return self.world


@dataclass(frozen=True, kw_only=True)
class ChatFile(_File):
    log: ChatLog


AnyFile = CardFile | LorebookFile | ChatFile


class TooLarge(BadFile):
    """Past a limit, as opposed to damaged."""


def check_size(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise TooLarge(f"{what} is too large: the limit is {limit // MB:,} MB.")


def check_count(count: int, limit: int, things: str) -> None:
    if count > limit:
        raise TooLarge(f"This file has too many {things}: the limit is {limit:,}.")


def check_nesting(depth: int) -> None:
    if depth > MAX_NESTING:
        raise TooLarge(f"This file is nested too deeply: the limit is {MAX_NESTING} levels.")
