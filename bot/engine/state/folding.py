"""A story's state at any turn. It waits for no worker or model."""

import asyncio

from bot.domain.state import State, fold
from bot.domain.timelines import Timeline
from bot.store import states
from bot.store.db.interface import Reader


async def state_at(tx: Reader, timeline: Timeline, depth: int) -> State:
    """The last snapshot, and then edits and any readings that a correction left unfolded.

    Not for `db.reading`, where nothing but statements may be awaited.
    """
    state, changes = await states.known(tx, timeline, depth)
    return await asyncio.to_thread(fold, state, changes) if changes else state
