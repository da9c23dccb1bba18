"""How much of a story's tree one player may see, and could read in Discord.

Others may have branched it in private.
"""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from bot.domain.realms import Actor
from bot.domain.setups import Setup
from bot.domain.timelines import Timeline
from bot.store import checkpoints, seats, timelines, trees, turns
from bot.store.checkpoints import Checkpoint
from bot.store.db.interface import Reader
from bot.store.trees import Link, Written, ancestry

Thread = tuple[int, bool]  # a timeline's id, and whether this is its latest place


async def unreadable(tx: Reader, user_id: int, here: Timeline) -> set[int]:
    """The turns that a user neither played in, nor can scroll back to in Discord.

    A timeline's path holds more than its thread does: the story that it was branched from, was
    imported with, or had before it was reopened.
    """
    setups = await trees.setups(tx, here.story_id)
    absent = await asyncio.to_thread(_without, user_id, setups)
    if not absent:
        return set()
    branches = await timelines.of_story(tx, here.story_id)
    open_to_them = [
        each.id for each in branches if _beside(each, here) or await seats.plays(tx, each, user_id)
    ]
    written, shown = (
        await trees.written_places(tx, here.story_id),
        await trees.shown_turns(tx, here.story_id),
    )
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


@dataclass(frozen=True)
class VisibleTree:
    timelines: list[Timeline]  # the one that they are in, then their others, last played first
    links: dict[int, Link]  # each leads to the nearest turn before it that is visible
    checkpoints: list[Checkpoint]  # the latest first
    withheld: set[int]  # turns that lead to these and are not for them; the root stays, to be blank


async def visible_tree(tx: Reader, actor: Actor, here: Timeline) -> VisibleTree:
    """This timeline and their own, with the takes and abandoned turns that hang from them, up
    to where another player's timeline or words begin. Of those, only what they could read."""
    others = [each for each in await timelines.of_story(tx, here.story_id) if each.id != here.id]
    own = [each for each in others if each.owner_id == actor.user_id]
    own = [here, *sorted(own, key=lambda each: -each.played_at)]
    theirs = [head for each in others if each not in own for head in (each.head_id, *each.redo)]
    links = await trees.shape(tx, here.story_id)
    unseen = await trees.unseen_turns(tx, here, actor.user_id)
    closed = await unreadable(tx, actor.user_id, here)
    saved = await checkpoints.of_story(tx, here.story_id)

    def work_out() -> VisibleTree:
        paths = ancestry(links, (each.head_id for each in own))
        seen, foreign = set(paths), ancestry(links, theirs) | unseen
        for turn_id, (parent_id, _, author_id) in links.items():
            if parent_id in seen and turn_id not in foreign and author_id in (None, actor.user_id):
                seen.add(turn_id)
        # The opening was written in no timeline, so it goes with the turns that follow it.
        root = next(iter(links))
        withheld = closed & paths if closed & paths != {root} else set()
        seen -= closed - {root}
        nearest = _nearest(links, seen)
        return VisibleTree(
            [replace(each, head_id=nearest[each.head_id]) for each in own],
            {
                turn_id: link._replace(parent_id=link.parent_id and nearest[link.parent_id])
                for turn_id, link in links.items()
                if turn_id in seen
            },
            [each for each in saved if each.turn_id in seen and each.turn_id not in withheld],
            withheld,
        )

    return await asyncio.to_thread(work_out)


def _nearest(links: Mapping[int, Link], seen: set[int]) -> dict[int, int]:
    """For each turn, itself if it is seen, or else the last one before it that is."""
    nearest: dict[int, int] = {}
    for turn_id, link in links.items():
        nearest[turn_id] = turn_id if turn_id in seen else nearest[link.parent_id or 0]
    return nearest
