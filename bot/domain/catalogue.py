"""Characters and worlds as a realm lists them."""

from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from bot.domain.cards_card import Card, World
from bot.domain.realms import SHARED, Realm

EntryKind = Literal["character", "world"]
Definition = TypeVar("Definition", Card, World)


@dataclass(frozen=True)
class Entry:
    """A character or a world, with the face of its current version in one realm."""

    id: int
    kind: EntryKind
    home: Realm
    owner_id: int | None  # the member who made it; None for an admin's or the operator's
    version_id: int
    name: str
    tagline: str
    tags: tuple[str, ...]
    picture: str | None  # its hash
    retired: bool
    world_id: int | None  # the entry of the world that it is attached to

    @property
    def shared(self) -> bool:
        return self.home == SHARED


@dataclass(frozen=True)
class Version(Generic[Definition]):
    id: int
    entry_id: int
    definition: Definition
    picture: str | None


@dataclass(frozen=True)
class Release:
    """A line of an entry's history."""

    version_id: int
    number: int
    name: str
    published_by: int | None
    published_at: float
