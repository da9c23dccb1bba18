"""Which of a story's turns one user could read in Discord.

A timeline's path holds more than its thread does: the story that it was branched from, was
imported with, or had before it was reopened.
"""

import asyncio
from collections.abc import Mapping, Sequence

from bot.domain.setups import Setup
from bot.domain.timelines import Timeline
from bot.store import seats, timelines, trees, turns
from bot.store import trees_places as places
from bot.store.db.interface import Reader
from bot.store.trees_places import Written

Thread = tuple[int, bool]  # a timeline's id, and whether this is its latest place


async def unreadable(tx: Reader, user_id: int, here: Timeline) -> set[int]:
    """The turns that they neither played in, nor can scroll back to."""
    setups = await trees.setups(tx, here.story_id)
    absent = await asyncio.to_thread(_without, user_id, setups)
    if not absent:
        return set()
    branches = await timelines.of_story(tx, here.story_id)
    open_to_them = [
        each.id for each in branches if _beside(each, here) or await seats.plays(tx, each, user_id)
    ]
    written, shown = await places.written(tx, here.story_id), await places.shown(tx, here.story_id)
    # Where the moment was not kept, the bot's first post there stands for it.
    placed = {each.id: each.placed_at or shown.get(each.id, [0])[0] for each in branches}
    return await asyncio.to_thread(
        _out_of_reach, written, shown, placed, absent, open_to_them, here.id
    )


async def readable_from(tx: Reader, user_id: int, here: Timeline) -> int:
    """The depth from which they could read all of its path. A card's first scene is no secret."""
    closed = await unreadable(tx, user_id, here)
    path = await turns.path_ids(tx, here.id) if closed else []
    return max(
        (depth + 1 for depth, each in enumerate(path) if depth and each in closed), default=0
    )


def _without(user_id: int, setups: Mapping[int, str]) -> set[int]:
    return {
        setup_id
        for setup_id, setup in setups.items()
        if not Setup.model_validate_json(setup).player(user_id)
    }


def _beside(other: Timeline, here: Timeline) -> bool:
    return bool(other.place and here.place and other.place.audience == here.place.audience)


def _out_of_reach(
    written: Mapping[int, Written],
    shown: Mapping[int, Sequence[int]],
    placed: Mapping[int, int],
    absent: set[int],
    open_to_them: Sequence[int],
    here_id: int,
) -> set[int]:
    def thread_of(turn_id: int) -> Thread | None:
        # Ids sort by time, so a turn that is older than its timeline was brought there.
        if turn_id < (timeline_id := written[turn_id].timeline_id or here_id):
            return None
        return timeline_id, turn_id >= placed.get(timeline_id, 0)

    # Whoever played in a thread could read it back, though they have since left or it has gone.
    read_to = {thread_of(t): t for t, where in written.items() if where.setup_id not in absent}
    read_to |= {(timeline_id, True): max(written) for timeline_id in open_to_them}
    read_to.pop(None, None)
    posted = {turn_id for timeline_id in open_to_them for turn_id in shown.get(timeline_id, ())}
    return {
        turn_id
        for turn_id, where in written.items()
        if where.setup_id in absent
        and turn_id not in posted
        and turn_id > read_to.get(thread_of(turn_id), 0)
    }
