"""Nobody can see another's whisper, so it neither goes with a rewind nor stands in its way.

A turn has one parent, so a whisper that outlasts what came before it is copied.
"""

from collections.abc import Sequence
from dataclasses import replace

from bot.domain.timelines import Timeline
from bot.domain.turns import Turn, next_turn
from bot.domain.whispers import copy_of
from bot.engine.safety.ratings import require_unstopped
from bot.engine.turns import append, recent
from bot.store import editors, messages, timelines, trees, turns, whispers
from bot.store.db.interface import Writer


async def move_keeping(
    tx: Writer, timeline: Timeline, head: Turn, kept: Sequence[Turn], redo: Sequence[int] = ()
) -> Timeline:
    """As `timelines.move`, and then puts `kept` back, but for those that the new path has."""
    if not kept:
        return await timelines.move(tx, timeline, head, redo)
    await require_unstopped(tx, timeline)  # a stop would stay behind with the original
    timeline = await timelines.move(tx, timeline, head)
    there = await recent(tx, timeline)
    for turn in kept:
        if not (copy := copy_of(turn, there)):
            timeline, copy = await _put_back(tx, timeline, turn)
            head = copy
        await messages.hand_over(tx, timeline.id, turn.id, copy.id)
    return await timelines.move(tx, timeline, head, redo)


async def _put_back(tx: Writer, timeline: Timeline, turn: Turn) -> tuple[Timeline, Turn]:
    """An earlier copy is used again, so that going to and fro stores nothing more."""
    if copy := next(iter(await whispers.copies(tx, turn, timeline.head_id)), None):
        return await timelines.move(tx, timeline, copy), copy
    timeline = await append(tx, timeline, turn.content, turn.setup_id)
    return timeline, await turns.get(tx, timeline.head_id)


async def bring_takes(tx: Writer, timeline: Timeline, reply: Turn) -> Timeline:
    """Copies a reply and its other takes to after the head, where its next take will be."""
    head = shown = await turns.get(tx, timeline.head_id)
    takes = await turns.get_many(tx, await trees.takes(tx, timeline, reply))
    forgotten = await trees.unrecallable(tx, timeline.story_id)
    for take in sorted(takes, key=lambda each: each.id):
        copy = replace(next_turn(head, take.content), carried=take.carried)
        timeline = await timelines.extend(tx, timeline, copy)
        await messages.hand_over(tx, timeline.id, take.id, copy.id)
        await trees.add_unrecallable(tx, [copy.id] if take.id in forgotten else [])
        for user_id in await editors.of_turns(tx, [take.id]):
            await editors.add(tx, copy.id, user_id, take.id)
        shown = copy if take.id == reply.id else shown
    return await timelines.move(tx, timeline, shown)
