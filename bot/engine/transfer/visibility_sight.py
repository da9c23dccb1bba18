"""How much of a story's tree one player may see. Others may have branched it in private."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, replace

from bot.domain.realms import Actor
from bot.domain.timelines import Timeline
from bot.engine.transfer.visibility import unreadable
from bot.store import checkpoints, timelines, trees
from bot.store import trees_origins as origins
from bot.store.checkpoints import Checkpoint
from bot.store.db.interface import Reader
from bot.store.trees import Link, ancestry


@dataclass(frozen=True)
class Sight:
    timelines: list[Timeline]  # the one that they are in, then their others, last played first
    links: dict[int, Link]  # each leads to the nearest turn before it that is in sight
    checkpoints: list[Checkpoint]  # the latest first
    withheld: set[int]  # turns that lead to these and are not for them; the root stays, to be blank


async def sight(tx: Reader, actor: Actor, here: Timeline) -> Sight:
    """This timeline and their own, with the takes and abandoned turns that hang from them, up
    to where another player's timeline or words begin. Of those, only what they could read."""
    others = [each for each in await timelines.of_story(tx, here.story_id) if each.id != here.id]
    own = [each for each in others if each.owner_id == actor.user_id]
    own = [here, *sorted(own, key=lambda each: -each.played_at)]
    theirs = [head for each in others if each not in own for head in (each.head_id, *each.redo)]
    links = await trees.shape(tx, here.story_id)
    unseen = await origins.unseen_turns(tx, here, actor.user_id)
    closed = await unreadable(tx, actor.user_id, here)
    saved = await checkpoints.of_story(tx, here.story_id)

    def work_out() -> Sight:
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
        return Sight(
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
