"""What one beat changed. A story's state is the fold of its readings and its edits."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from bot.domain.base_value import Value
from bot.domain.safety.filter import Topic
from bot.domain.setups import Setup
from bot.domain.state import Item, State
from bot.domain.state_edits import Edit
from bot.domain.state_relationships import Shift
from bot.domain.timelines import Pace, Timeline
from bot.domain.turns import Turn

MemoryKind = Literal["fact", "preference", "promise", "moment"]


@dataclass(frozen=True)
class Beat:
    """A closed beat with something in it to read."""

    timeline: Timeline  # one of those that it lies on
    setup: Setup  # of its spoken turns
    turns: Sequence[Turn]  # the spoken ones, less any that are blank or forgotten
    last: Turn  # the turn that closes it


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


class Reading(Value):
    depth: int = 0  # of the first turn read
    pace: Pace = "natural"  # as it was then, so that folding again gives the same values
    happened: str = ""
    added: dict[str, tuple[str, ...]] = {}  # by field of the world
    removed: dict[str, tuple[int, ...]] = {}  # fingerprints, by field
    shifts: tuple[Shift, ...] = ()
    memories: tuple[ProposedMemory, ...] = ()
    strayed: Topic | None = None  # what took it past its rating

    def applied_to(self, state: State) -> State:
        added = self.added | ({"events": (self.happened,)} if self.happened else {})
        for field in added.keys() | self.removed.keys():
            gone = self.removed.get(field, ())
            items = [item for item in state.items(field) if item.key not in gone]
            items += [Item(text=text, depth=self.depth) for text in added.get(field, ())]
            state = state.with_items(field, items)
        for shift in self.shifts:
            moved = state.relationship(shift.pair).shifted(shift, self.pace, self.depth)
            state = state.with_relationship(moved)
        return state.but(strayed=self.strayed)


def fold(state: State, changes: Iterable[Reading | Edit | None]) -> State:
    for change in changes:
        if change is not None:
            state = change.applied_to(state)
    return state
