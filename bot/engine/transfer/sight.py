"""How much of a story's tree one player may see. Others may have branched it in private."""

from dataclasses import dataclass

from bot.domain.realms import Actor
from bot.domain.timelines import Timeline
from bot.store import checkpoints, origins, timelines, trees
from bot.store.checkpoints import Checkpoint
from bot.store.sql import Reader
from bot.store.trees import Link, ancestry


@dataclass(frozen=True)
class Sight:
    timelines: list[Timeline]  # the one that they are in, then their others, last played first
    links: dict[int, Link]
    checkpoints: list[Checkpoint]  # the latest first


async def sight(tx: Reader, actor: Actor, here: Timeline) -> Sight:
    """This timeline and their own, with the takes and abandoned turns that hang from them, up
    to where another player's timeline or words begin."""
    others = [each for each in await timelines.of_story(tx, here.story_id) if each.id != here.id]
    own = [each for each in others if each.owner_id == actor.user_id]
    own = [here, *sorted(own, key=lambda each: -each.played_at)]
    links = await trees.shape(tx, here.story_id)
    seen = ancestry(links, (each.head_id for each in own))
    theirs = (head for each in others if each not in own for head in (each.head_id, *each.redo))
    foreign = ancestry(links, theirs) | await origins.unseen_turns(tx, here, actor.user_id)
    for turn_id, (parent_id, _, author_id) in links.items():
        if parent_id in seen and turn_id not in foreign and author_id in (None, actor.user_id):
            seen.add(turn_id)
    return Sight(
        own,
        {turn_id: link for turn_id, link in links.items() if turn_id in seen},
        [each for each in await checkpoints.of_story(tx, here.story_id) if each.turn_id in seen],
    )
