"""Which turns are worth indexing now."""

from bot.domain.timelines import Timeline
from bot.store import recall_index, timelines, turns
from bot.store.db.interface import Reader

# A story is left alone until an unindexed turn is this far back, or has left the prompt.
# So short stories cost nothing, and long ones are indexed in batches.
LAG_TURNS = 16


async def due(tx: Reader, story_id: int, *, urgent: bool = False) -> list[int]:
    """The ids of all the story's unindexed turns, or none if they can wait."""
    waiting = await recall_index.unindexed(tx, story_id)
    if not waiting or urgent:
        return list(waiting)
    oldest = min(waiting.values())
    for timeline in await timelines.of_story(tx, story_id):
        if oldest < await _horizon(tx, timeline):
            return list(waiting)
    return []


async def _horizon(tx: Reader, timeline: Timeline) -> int:
    head = await turns.get(tx, timeline.head_id)
    return max(timeline.depth + 1 - LAG_TURNS, head.carried.window_start)
