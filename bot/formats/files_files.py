"""What a file turned out to hold. Warnings are plain text and may quote the file."""

from dataclasses import dataclass, field, replace
from typing import Self

from bot.domain.cards_card import Card, World
from bot.domain.cards_gallery import Gallery
from bot.domain.chat_log import ChatLog


@dataclass(frozen=True, kw_only=True)
class _File:
    format: str
    warnings: tuple[str, ...] = ()

    def warned(self, *warnings: str) -> Self:
        return replace(self, warnings=tuple(dict.fromkeys((*self.warnings, *warnings))))


@dataclass(frozen=True, kw_only=True)
class CardFile(_File):
    card: Card
    picture: bytes | None = None  # a small PNG with no metadata
    gallery: Gallery = field(default_factory=dict)
    written_description: str | None = None  # set where the card's placeholders were translated


@dataclass(frozen=True, kw_only=True)
class LorebookFile(_File):
    world: World


@dataclass(frozen=True, kw_only=True)
class ChatFile(_File):
    log: ChatLog


AnyFile = CardFile | LorebookFile | ChatFile
