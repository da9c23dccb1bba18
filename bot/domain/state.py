"""All that a story keeps track of, and how beats and edits change it."""

import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from bot.domain.arcs import CHAPTERS, LAST_CHAPTER, MEASURES, Start, chapter_named
from bot.domain.base import Value
from bot.domain.names import name_key, pick
from bot.domain.relationships import Pair, Relationship, Shift
from bot.domain.safety.filter import Topic
from bot.domain.setups import Setup
from bot.domain.story_settings import Pace
from bot.domain.timelines import Timeline
from bot.domain.turns import Turn
from bot.errors import Refusal

# Each field of the world: what players call it, and how many items it keeps.
WORLD_FIELDS = {
    "location": "Location",
    "time": "Time",
    "present": "Present",
    "possessions": "Possessions",
    "threads": "Open threads",
    "events": "What has happened",
}
ITEMS_KEPT = {"location": 1, "time": 1, "present": 16, "possessions": 12, "threads": 6, "events": 6}
IN_PLAIN_SIGHT = ("location", "time", "present")  # of whoever walks in
LASTING = ("possessions", "threads")  # into a sequel
LET_GO_KEPT = 60

RELATIONSHIP_FIELDS = (*MEASURES, "chapter")
# What a player types, and the field that it means.
FIELDS = {label.lower(): field for field, label in WORLD_FIELDS.items()} | {
    field: field for field in RELATIONSHIP_FIELDS
}
MAX_VALUE = 1000
MAX_ITEM = 300
NOTHING = "none"

MemoryKind = Literal["fact", "preference", "promise", "moment"]


def fingerprint(text: str) -> int:
    """Names an item without repeating it, so that erasing its source leaves no copy."""
    return zlib.crc32(name_key(text).rstrip(".").encode("utf-8", "replace"))


class Item(Value):
    text: str
    depth: int  # where it came from, which says who witnessed it
    by_hand: bool = False

    @property
    def key(self) -> int:
        return fingerprint(self.text)


class State(Value):
    world: dict[str, tuple[Item, ...]] = {}  # by the fields in LABELS, oldest first
    relationships: tuple[Relationship, ...] = ()
    strayed: Topic | None = None  # what took the latest beat past its rating
    # What a sequel no longer has of the story before: some items, and whole lists.
    let_go: tuple[int, ...] = ()
    replaced: tuple[str, ...] = ()

    def items(self, field: str) -> tuple[Item, ...]:
        return self.world.get(field, ())

    def texts(self, field: str) -> list[str]:
        return [item.text for item in self.items(field)]

    def relationship(self, pair: Pair) -> Relationship:
        found = (each for each in self.relationships if each.pair == pair)
        return next(found, None) or Relationship(pair=pair)

    def with_relationship(self, relationship: Relationship) -> "State":
        by_pair = {each.pair: each for each in (*self.relationships, relationship)}
        return self.but(relationships=tuple(by_pair.values()))

    def with_items(self, field: str, items: Iterable[Item]) -> "State":
        """A full list lets go of its oldest item, and of what a player set last of all."""
        kept = list({item.key: item for item in items}.values())
        while len(kept) > ITEMS_KEPT[field]:
            kept.remove(next((item for item in kept[:-1] if not item.by_hand), kept[0]))
        world = {**self.world, field: tuple(kept)}
        return self.but(world={name: world[name] for name in WORLD_FIELDS if world.get(name)})

    def seen(self, witnessed: Callable[[int], bool]) -> "State":
        """Only what came from the depths that someone was there for."""
        return self.but(
            world={
                field: tuple(item for item in items if witnessed(item.depth))
                for field, items in self.world.items()
            },
            relationships=tuple(each.seen(witnessed) for each in self.relationships),
        )

    def without(self, field: str, keys: Iterable[int]) -> "State":
        held = {item.key: item for item in self.items(field)}
        elsewhere = [key for key in keys if held.pop(key, None) is None and field in LASTING]
        let_go = (*self.let_go, *elsewhere)[-LET_GO_KEPT:]
        return self.but(let_go=let_go).with_items(field, held.values())

    def after(self, earlier: "State") -> "State":
        """With what the story before has left to it. This is shown, and never stored."""
        state = self
        for field in (each for each in LASTING if each not in self.replaced):
            left = [
                Item(text=i.text, depth=0) for i in earlier.items(field) if i.key not in self.let_go
            ]
            state = state.with_items(field, [*left, *self.items(field)])
        bonds = (each.after(earlier.relationship(each.pair)) for each in self.relationships)
        return state.but(relationships=tuple(bonds))

    def seen_by(self, setup: Setup, character_id: int | None = None) -> "State":
        """What one of the cast knows, or else all of them: what they witnessed, and the setting."""
        ids = [each.id for each in setup.cast] if character_id is None else [character_id]
        seen = self.seen(lambda depth: all(setup.witnessed(each, depth) for each in ids))
        setting = {field: self.world[field] for field in IN_PLAIN_SIGHT if field in self.world}
        return seen.but(world=seen.world | setting)


def field_named(typed: str) -> str:
    typed = typed.replace("_", " ")
    if (key := name_key(typed)) in WORLD_FIELDS:
        return key
    see = f"the fields: {', '.join(FIELDS)}"
    return FIELDS[pick(FIELDS, typed, str, what="field", see=see, loose=True)]


def checked_value(field: str, typed: str, state: State) -> str:
    """The value as an EDIT turn stores it, or a refusal."""
    if len(typed) > MAX_VALUE:
        raise Refusal(f"A value can have {MAX_VALUE} characters; this has {len(typed)}.")
    value = " ".join(typed.replace("\0", "").split())
    if field in MEASURES:
        if (number := _number(value, 0, 100)) is None:
            raise Refusal(f"{field.capitalize()} is a whole number from 0 to 100.")
        return str(number)
    if field == "chapter":
        if (number := chapter_named(value)) is None:
            known = ", ".join(f"{n} ({name})" for n, name in enumerate(CHAPTERS["open"], 1))
            raise Refusal(f"The chapters are {known}.")
        return str(number)
    _check_items(field, value, state)
    return value


def _check_items(field: str, value: str, state: State) -> None:
    sign, texts = _parts(field, value)
    if not texts and value.lower() != NOTHING:
        raise Refusal(f"Give a value, or “{NOTHING}” to clear it.")
    if len(texts) > ITEMS_KEPT[field]:
        raise Refusal(
            f"{WORLD_FIELDS[field]} can list {ITEMS_KEPT[field]} things; this has {len(texts)}."
        )
    held = {item.key for item in state.items(field)}
    for text in texts:
        if len(text) > MAX_ITEM:
            raise Refusal(f"One entry can have {MAX_ITEM} characters; this has {len(text)}.")
        if sign == "-" and fingerprint(text) not in held:
            raise Refusal(f"“{text}” is not listed there. See /story status for its wording.")


def _number(value: str, least: int, most: int) -> int | None:
    return int(value) if value.isdecimal() and least <= int(value) <= most else None


def _parts(field: str, value: str) -> tuple[str, list[str]]:
    """A list's leading + or -, and its entries."""
    if value.lower() == NOTHING:
        return "", []
    if ITEMS_KEPT[field] == 1:
        return "", [value] if value else []
    sign = value[:1] if value.startswith(("+", "-")) else ""
    return sign, [text for part in value[len(sign) :].split(";") if (text := part.strip())]


@dataclass(frozen=True)
class Edit:
    """State set by hand."""

    field: str
    value: str
    depth: int
    pair: Pair | None

    @classmethod
    def of(cls, turn: Turn, setup: Setup) -> "Edit":
        player = setup.player(turn.author_id)
        pair = Pair.of(player, turn.character_id) if player and turn.character_id else None
        return cls(turn.edited_field, turn.text, turn.depth, pair)

    def applied_to(self, state: State) -> State:
        """One that was erased, or came damaged from an imported file, changes nothing."""
        if not self.value or len(self.value) > MAX_VALUE:
            return state
        if self.field in WORLD_FIELDS:
            return self._in_world(state)
        if self.pair is None:
            return state
        limits = (1, LAST_CHAPTER) if self.field == "chapter" else (0, 100)
        if (
            self.field not in RELATIONSHIP_FIELDS
            or (number := _number(self.value, *limits)) is None
        ):
            return state
        bond = state.relationship(self.pair)
        return state.with_relationship(bond.set_by_hand(self.field, number, self.depth))

    def _in_world(self, state: State) -> State:
        sign, texts = _parts(self.field, self.value)
        given = [Item(text=text, depth=self.depth, by_hand=True) for text in texts]
        if sign == "-":
            return state.without(self.field, map(fingerprint, texts))
        if sign == "+":
            return state.with_items(self.field, [*state.items(self.field), *given])
        if self.field in LASTING and self.field not in state.replaced:
            state = state.but(replaced=(*state.replaced, self.field))
        return state.with_items(self.field, given)


# What one beat changed. A story's state is the fold of its readings and its edits.


@dataclass(frozen=True)
class Beat:
    """A closed beat with something in it to read."""

    timeline: Timeline  # one of those that it lies on
    setup: Setup  # of its spoken turns
    turns: Sequence[Turn]  # the spoken ones, less any that are blank or forgotten
    last: Turn  # the turn that closes it

    @property
    def pairs(self) -> list[Pair]:
        """Each player who took part, with each character."""
        authors = {turn.author_id for turn in self.turns if turn.by_player}
        players = (each for each in self.setup.players if each.user_id in authors)
        return [Pair.of(each, other.id) for each in players for other in self.setup.acquaintances]


@dataclass(frozen=True)
class Label:
    """What the model says that a turn holds, whether or not that is allowed."""

    turn: Turn
    topic: Topic


class ProposedMemory(Value):
    player: int  # a user id; the beat's setup gives the persona
    text: str
    kind: MemoryKind = "fact"
    feeling: str = ""
    turn_id: int
    upcoming_in_days: int | None = None
    replaces: str = ""  # an earlier fact that it overturns, in the model's words
    situations: str = ""  # that should bring it to mind


class Reading(Value):
    depth: int = 0  # of the first turn read
    pace: Pace = "natural"  # as it was then, so that folding again gives the same values
    may_fall: bool = False  # likewise: whether chapters could
    happened: str = ""
    added: dict[str, tuple[str, ...]] = {}  # by field of the world
    removed: dict[str, tuple[int, ...]] = {}  # fingerprints, by field
    shifts: tuple[Shift, ...] = ()
    memories: tuple[ProposedMemory, ...] = ()
    strayed: Topic | None = None  # what took it past its rating

    def applied_to(self, state: State) -> State:
        added = self.added | ({"events": (self.happened,)} if self.happened else {})
        for field, keys in self.removed.items():
            state = state.without(field, keys)
        for field, texts in added.items():
            new = (Item(text=text, depth=self.depth) for text in texts)
            state = state.with_items(field, [*state.items(field), *new])
        for shift in self.shifts:
            bond = state.relationship(shift.pair)
            moved = bond.shifted(shift, self.pace, self.depth, may_fall=self.may_fall)
            state = state.with_relationship(moved)
        return state.but(strayed=self.strayed)

    def starting_from(self, starts: Mapping[Pair, Start]) -> "Reading":
        shifts = (each.but(start=starts.get(each.pair, each.start)) for each in self.shifts)
        return self.but(shifts=tuple(shifts))


def fold(state: State, changes: Iterable[Reading | Edit | None]) -> State:
    for change in changes:
        if change is not None:
            state = change.applied_to(state)
    return state
