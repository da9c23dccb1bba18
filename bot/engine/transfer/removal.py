"""Deleting a timeline, with the turns that were its alone."""

from collections.abc import Callable

from bot.domain.realms import Actor
from bot.domain.timelines import Timeline
from bot.engine.access import own_timeline
from bot.engine.conversations import Conversations
from bot.store import checkpoints, timelines, trees
from bot.store.sql import Database, Writer
from bot.store.trees import ancestry


class Removal:
    def __init__(
        self, db: Database, conversations: Conversations, changed: Callable[[Timeline], None]
    ) -> None:
        self._db = db
        self._conversations = conversations
        self._changed = changed

    async def consequence(self, timeline: Timeline) -> str:
        """What its owner should know before agreeing."""
        async with self._db.read() as tx:
            alone = len(await timelines.of_story(tx, timeline.story_id)) == 1
        if alone:
            return "The whole story goes for good, with its takes and checkpoints."
        return "This branch goes for good. The story's other branches and its checkpoints stay."

    async def delete(self, actor: Actor, timeline_id: int) -> None:
        async with self._db.read() as tx:  # before a reply under way is withdrawn
            await own_timeline(tx, actor, timeline_id)
        async with self._conversations.hold(timeline_id), self._db.write() as tx:
            timeline = await own_timeline(tx, actor, timeline_id)
            await timelines.delete(tx, timeline)
            await prune(tx, timeline)
        self._changed(timeline)


async def prune(tx: Writer, gone: Timeline) -> None:
    others = await timelines.of_story(tx, gone.story_id)
    if not others:
        return
    links = await trees.shape(tx, gone.story_id)
    wanted = [head for each in others for head in (each.head_id, *each.redo)]
    wanted += [each.turn_id for each in await checkpoints.of_story(tx, gone.story_id)]
    unwanted = ancestry(links, (gone.head_id, *gone.redo)) - ancestry(links, wanted)
    for turn_id, link in links.items():
        if link.parent_id in unwanted:
            unwanted.add(turn_id)
    await trees.prune(tx, gone.story_id, unwanted)
