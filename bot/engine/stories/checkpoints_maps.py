"""A story's tree, reduced to its branches and checkpoints and the forks between them."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass
from itertools import count

from bot.charts.story_map import Mark, Stop, draw_map
from bot.domain.realms import Actor
from bot.engine.access import as_player
from bot.engine.transfer.visibility_sight import Sight, sight
from bot.store.db.interface import Database
from bot.store.trees import ancestry

MOST_MARKS = 14  # what stays legible on a phone


@dataclass(frozen=True)
class StoryMap:
    title: str
    stops: list[Stop]  # a side branch follows its fork at once, one lane further in
    left_out: int

    @property
    def footnote(self) -> str:
        more = f"{self.left_out:,} more not shown: see /checkpoint list and /story list."
        return more if self.left_out else ""

    async def picture(self) -> bytes:
        return await asyncio.to_thread(draw_map, self.stops)


class Maps:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def of(self, actor: Actor, place_id: int, most: int = MOST_MARKS) -> StoryMap:
        async with self._db.read() as tx:
            seen = await sight(tx, actor, await as_player(tx, actor, place_id))
        return await asyncio.to_thread(_reduce, seen, most)


def _marks(seen: Sight, most: int) -> list[tuple[int, Mark, str]]:
    """Those most worth showing first. Branches leave half of the room to checkpoints."""
    here, *others = seen.timelines
    branches = [(each.head_id, Mark.BRANCH, each.title) for each in others]
    by_hand_first = sorted(seen.checkpoints, key=lambda each: each.saved_by is None)
    saved = [(each.turn_id, Mark.CHECKPOINT, each.name) for each in by_hand_first]
    half = most // 2
    return [(here.head_id, Mark.HERE, here.title), *branches[:half], *saved, *branches[half:]]


def _reduce(seen: Sight, most: int) -> StoryMap:
    marks, links, here = _marks(seen, most), seen.links, seen.timelines[0]
    root = next(iter(links))
    marked: dict[int, list[tuple[Mark, str]]] = defaultdict(list, {root: [(Mark.START, "")]})
    for turn_id, mark, name in reversed(marks[:most]):
        marked[turn_id].append((mark, name))
    children: dict[int | None, list[int]] = defaultdict(list)
    for turn_id in sorted(ancestry(links, marked)):
        children[links[turn_id].parent_id].append(turn_id)
    path, numbers = ancestry(links, [here.head_id]), count(1)
    stops: list[Stop] = []

    def next_stop(turn_id: int) -> int:
        while turn_id not in marked and len(children[turn_id]) == 1:
            turn_id = children[turn_id][0]
        return turn_id

    def ends(turn_id: int) -> int:
        return sum(ends(next_stop(child)) for child in children[turn_id]) or 1

    def lay(turn_id: int, lane: int, after: int | None) -> None:
        for mark, name in marked.get(turn_id) or [(Mark.FORK, "")]:
            number = next(numbers) if name else None
            stops.append(
                Stop(mark, name, links[turn_id].depth, number, lane, after, turn_id in path)
            )
            after = len(stops) - 1
        # The largest branch keeps the lane, so that lanes stay few however the story forks.
        onward = sorted(map(next_stop, children[turn_id]), key=lambda t: (t in path, ends(t)))
        for each in onward:
            lay(each, lane + (each != onward[-1]), after)

    lay(root, 0, None)
    return StoryMap(here.title, stops, len(marks[most:]))
