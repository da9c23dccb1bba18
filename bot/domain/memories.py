"""Facts that characters remember of a player, and which of them stand."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from bot.domain.realms import Realm
from bot.domain.state import MemoryKind
from bot.errors import Refusal

MemoryMode = Literal["ask", "auto", "off"]

MAX_TEXT = 300
MAX_MEMORIES = 1000  # of one user in one realm
MAX_PINS = 5  # of one persona with one character
PIN_TOKENS = 300  # of those together

MODES: dict[MemoryMode, str] = {
    "ask": "Nothing leaves its story until you keep it, in /memory review.",
    "auto": "What characters learn about you is kept without asking.",
    "off": "Characters note nothing new. What you have kept stays until you /memory forget it.",
}


@dataclass(frozen=True)
class Owner:
    realm: Realm
    user_id: int
    persona_id: int


@dataclass(frozen=True)
class Telling:
    """One time that one character learnt a fact. Repeats and witnesses share a `memory_id`."""

    memory_id: int
    owner: Owner
    character_id: int
    text: str
    at: float
    kept: bool
    pinned: bool = False
    kind: MemoryKind = "fact"
    feeling: str = ""
    story_id: int | None = None
    turn_id: int | None = None  # it holds only while this turn is on a path
    source_id: int | None = None  # the turn that said it
    audience: int | None = None  # None: nobody but its owner has seen it
    replaces_id: int | None = None
    due_at: float | None = None
    situations: str = ""  # that should bring it to mind, between semicolons


@dataclass(frozen=True)
class Memory:
    """A fact as its owner is shown it."""

    number: int  # in their list
    latest: Telling
    characters: dict[int, str]  # who knows it
    persona: str  # empty if they played as themselves
    replaced: bool

    @property
    def id(self) -> int:
        return self.latest.memory_id

    @property
    def text(self) -> str:
        return self.latest.text

    @property
    def notes(self) -> list[str]:
        told = self.latest
        notes = (
            *self.characters.values(),
            self.persona and f"as {self.persona}",
            told.feeling,
            "pinned" if told.pinned else "kept" if told.kept else "waiting",
            "replaced by a newer memory" if self.replaced else "",
        )
        return [note for note in notes if note]


@dataclass(frozen=True)
class Offer:
    """Tells a table that memories are waiting, without saying whose or what."""

    character_id: int
    character: str
    chapter: int | None = None  # that has just begun

    @property
    def text(self) -> str:
        if self.chapter:
            return (
                f"Should {self.character} keep what they have learnt of you, for other stories too?"
            )
        return f"{self.character} noticed something. /memory review, whenever you like."


def checked_text(text: str) -> str:
    text = " ".join(text.replace("\0", "").split())
    if not text:
        raise Refusal("A memory needs some words. To remove one, use /memory forget.")
    if len(text) > MAX_TEXT:
        raise Refusal(
            f"A memory can have {MAX_TEXT} characters, and this has {len(text):,}. "
            "Shorten it to one fact."
        )
    return text


def latest_of_each(tellings: Iterable[Telling]) -> list[Telling]:
    """In the order in which the facts were first told. `tellings` are oldest first."""
    return list({each.memory_id: each for each in tellings}.values())


def replaced(tellings: Sequence[Telling]) -> set[int]:
    """The memories that a newer one has overturned, and that have not been told again since."""
    overturned: set[int] = set()
    for telling in tellings:
        overturned.discard(telling.memory_id)
        if telling.replaces_id:
            overturned.add(telling.replaces_id)
    return overturned


def standing(tellings: Sequence[Telling]) -> list[Telling]:
    """Each as first told, so that a repeat changes no prompt, unless it is of something to come."""
    gone, chosen = replaced(tellings), dict[int, Telling]()
    for each in tellings:
        if each.memory_id not in chosen or each.due_at or each.replaces_id:
            chosen[each.memory_id] = each
    return [each for each in chosen.values() if each.pinned or each.memory_id not in gone]


def counted(count: int) -> str:
    return f"{count} {'memory' if count == 1 else 'memories'}"


@dataclass(frozen=True)
class RecalledPassage:
    """Words from a turn that has left the context window: all of it, or a part of a long one."""

    turn_id: int
    depth: int
    speaker: str
    text: str
    at: float
    score: float
