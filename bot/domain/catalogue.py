"""Characters and worlds as a realm lists them, and what differs between two versions.

A difference names the parts, and never quotes them.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from bot.domain.cards import EXPRESSION, REFERENCE, Card, Voice, World, voice_of
from bot.domain.held_pictures import SHOWN
from bot.domain.lore import Lorebook
from bot.domain.realms import SHARED, Realm

EntryKind = Literal["character", "world"]
# What admins have done about a member's character: taken it out of the catalogue, or after a
# report, kept its maker from playing it too.
Sanction = Literal["", "removed", "barred"]
Definition = TypeVar("Definition", Card, World)

_WORDS = {
    "examples": "example dialogue",
    "post_history": "post-history instructions",
    "creator_notes": "creator's notes",
    "unread": "other programs' data",
}


@dataclass(frozen=True)
class Own:
    """How a member's character stands with their server."""

    shared_version_id: int | None  # what others are offered, which may be an earlier version
    sanction: Sanction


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
    own: Own | None = None  # where this is a member's character as its maker has it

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
    private: bool  # a member's, which has never been shared


def part_name(field: str) -> str:
    return _WORDS.get(field, field.replace("_", " "))


def what_changed(old: Card | World, new: Card | World) -> list[str]:
    changed: list[str] = []
    for field in type(new).model_fields:
        if field == "lore":
            changed += _lore_changes(old.lore or Lorebook(), new.lore or Lorebook())
        elif field == "voice" and isinstance(old, Card) and isinstance(new, Card):
            changed += _voice_changes(voice_of(old), voice_of(new))
        elif getattr(old, field, None) != getattr(new, field):
            changed.append(part_name(field))
    return changed


def gallery_changes(old: Mapping[str, str], new: Mapping[str, str]) -> list[str]:
    """Takes the pictures' hashes, by role."""
    roles = {role for role, _ in old.items() ^ new.items()}
    parts = {
        "reference picture": REFERENCE in roles,
        "expressions": any(role.startswith(EXPRESSION) for role in roles),
        "greetings' pictures": any(role.startswith(SHOWN) for role in roles),
    }
    return [part for part, differs in parts.items() if differs]


def _lore_changes(old: Lorebook, new: Lorebook) -> Iterator[str]:
    before, after = (Counter(e.model_dump_json() for e in book.entries) for book in (old, new))
    gone, come = (before - after).total(), (after - before).total()
    edited = min(gone, come)  # entries have no ids, so one that goes as another comes is an edit
    for count, verb in ((come - edited, "added"), (edited, "changed"), (gone - edited, "removed")):
        if count:
            yield f"{count:,} lore {'entry' if count == 1 else 'entries'} {verb}"
    if before == after and old.entries != new.entries:
        yield "lore order"
    if old.but(entries=()) != new.but(entries=()):
        yield "lore settings"


def _voice_changes(old: Voice, new: Voice) -> list[str]:
    if old.but(pace=new.pace, pitch=new.pitch) != new:
        return ["voice"]
    tuning = {"speaking pace": old.pace != new.pace, "voice pitch": old.pitch != new.pitch}
    return [part for part, differs in tuning.items() if differs]
