"""Deleting a timeline, with the turns that were its alone."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from bot.domain.realms import Actor
from bot.domain.timelines import Timeline
from bot.engine.access import own_timeline
from bot.engine.reply.worker import Conversations
from bot.store import checkpoints, memories, pruning, timelines
from bot.store.db.interface import Database, Reader, write_alone
from bot.store.trees import Origin, ancestry
from bot.tasks import slices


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
        async with self._conversations.hold(timeline_id):
            async with self._db.read() as tx:
                timeline = await own_timeline(tx, actor, timeline_id)
            await remove(self._db, timeline.story_id, [timeline])
        self._changed(timeline)


async def remove(db: Database, story_id: int, going: Sequence[Timeline]) -> list[Timeline]:
    """Deletes those timelines, and the story once it has none. Returns the ones that are left.

    A long story takes many transactions. It is out of reach from when its timeline goes.
    With none `going`, this finishes a deletion that was cut short.
    """
    async with db.read() as tx:
        staying = [t for t in await timelines.of_story(tx, story_id) if t.id not in _ids(going)]
        if staying and not going and not await pruning.is_under_way(tx, story_id):
            return staying
        wanted = await _held(tx, staying)
        origins = await pruning.origins(tx, story_id)
        messages = await pruning.messages(tx, list(_ids(going)))
        heir = await pruning.heir(tx, going[0], list(_ids(staying))) if going else None
    unwanted = _unwanted(origins, going, staying, wanted)

    async for some in slices(messages):
        async with write_alone(db) as tx:
            await pruning.drop_messages(tx, some)
    if heir:
        orphans = [t for t, o in origins.items() if o.written_in in _ids(going)]
        async for some in slices([each for each in orphans if each not in unwanted]):
            async with write_alone(db) as tx:
                await pruning.set_written_in(tx, some, heir)
    for timeline in going:
        async with write_alone(db) as tx:
            await timelines.delete(tx, timeline, heir)
            await pruning.begin(tx, story_id)
            await memories.let_go(tx, story_id, unwanted)
    async for some in slices(sorted(unwanted, reverse=True)):  # children go first
        async with write_alone(db) as tx:
            held = await _held(tx, await timelines.of_story(tx, story_id))
            await pruning.drop_leaves(tx, story_id, [each for each in some if each not in held])
    async with write_alone(db) as tx:
        await pruning.drop_unused(tx, story_id)
    return staying


def _ids(among: Iterable[Timeline]) -> set[int]:
    return {each.id for each in among}


async def _held(tx: Reader, staying: Sequence[Timeline]) -> set[int]:
    """The turns that their heads, their redo and the story's checkpoints name."""
    saved = await checkpoints.of_story(tx, staying[0].story_id) if staying else []
    return {head for t in staying for head in (t.head_id, *t.redo)} | {c.turn_id for c in saved}


def _unwanted(
    origins: Mapping[int, Origin],
    going: Sequence[Timeline],
    staying: Sequence[Timeline],
    wanted: set[int],
) -> set[int]:
    """A take or an undone turn of a timeline that stays is that timeline's, whoever holds it."""
    if not staying:
        return set(origins)
    homes: set[int | None] = {*_ids(staying)}
    first = min([*going, *staying], key=lambda each: each.id)  # an import's turns are its owner's
    if not going or first.owner_id != going[0].owner_id:
        homes.add(None)
    kept = ancestry(origins, [*wanted, *(t for t, o in origins.items() if o.written_in in homes)])
    heads = [head for each in going for head in (each.head_id, *each.redo)]
    unwanted = ancestry(origins, heads or origins) - kept
    for turn_id, origin in origins.items():
        if origin.parent_id in unwanted:
            unwanted.add(turn_id)
    return unwanted
