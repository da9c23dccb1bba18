"""A story's branches share one tree, but not their readers."""

from bot.domain.timelines import Timeline
from bot.domain.turns import Turn
from bot.store import seats, turns
from bot.store.db.interface import Reader

# A timeline that the user plays in, or can read from here.
_READABLE = """(owner_id = ? OR audience = ? OR EXISTS (SELECT 1 FROM seats WHERE
    timeline_id = timelines.id AND seats.user_id = ? AND standing = 'seated'))"""
# An imported turn, or a first scene, is its first timeline's.
_HOME = "COALESCE(written_in, (SELECT MIN(id) FROM timelines WHERE story_id = turns.story_id))"
# A turn off this path, from no such timeline.
_UNSEEN = f"""written_in <> ?
    AND NOT EXISTS (SELECT 1 FROM path WHERE timeline_id = ? AND path.depth = turns.depth
                    AND turn_id = turns.id)
    AND NOT EXISTS (SELECT 1 FROM timelines WHERE timelines.id = written_in AND {_READABLE})"""


async def _unseen(
    tx: Reader, here: Timeline, user_id: int, among: str, key: int | None
) -> set[int]:
    rows = await tx.all(
        f"SELECT id FROM turns WHERE {among} AND {_UNSEEN}",
        *(key, here.id, here.id, user_id, here.place.audience if here.place else None, user_id),
    )
    return {row[0] for row in rows}


async def unseen_turns(tx: Reader, here: Timeline, user_id: int) -> set[int]:
    return await _unseen(tx, here, user_id, "story_id = ?", here.story_id)


async def unseen_saved(tx: Reader, here: Timeline, user_id: int) -> set[int]:
    """Of the turns that checkpoints name."""
    saved = "id IN (SELECT turn_id FROM checkpoints WHERE checkpoints.story_id = ?)"
    return await _unseen(tx, here, user_id, saved, here.story_id)


async def closed_timelines(tx: Reader, here: Timeline, user_id: int) -> set[int]:
    """The story's other timelines that the user can neither play in nor read."""
    rows = await tx.all(
        f"""SELECT id FROM timelines WHERE story_id = ? AND id <> ?
            AND NOT COALESCE({_READABLE}, FALSE)""",
        *(here.story_id, here.id, user_id, here.place.audience if here.place else None, user_id),
    )
    return {row[0] for row in rows}


async def home(tx: Reader, turn: Turn) -> int | None:
    """The timeline in which it was written, which may since have been deleted."""
    found: int | None = await tx.value(f"SELECT {_HOME} FROM turns WHERE id = ?", turn.id)
    return found


async def others_built_on(tx: Reader, turn: Turn, user_id: int) -> bool:
    """Whether another player did anything from that turn on, outside the user's own timelines.

    Undone turns count, since a redo or a checkpoint brings them back.
    """
    return bool(
        await tx.value(
            f"""WITH RECURSIVE later (id) AS (
                    SELECT id FROM turns WHERE id = ?
                    UNION ALL
                    SELECT turns.id FROM later JOIN turns ON turns.parent_id = later.id)
                SELECT 1 FROM later JOIN turns ON turns.id = later.id
                WHERE author_id <> ?
                AND {_HOME} IN (SELECT id FROM timelines WHERE story_id = ? AND owner_id <> ?)
                LIMIT 1""",
            *(turn.id, user_id, turn.story_id, user_id),
        )
    )


async def takes(tx: Reader, here: Timeline, turn: Turn) -> list[int]:
    """Those that the whole table may see: one from elsewhere may tell a player's own memories."""
    found = await turns.takes(tx, turn)
    if len(found) > 1:
        for user_id in {here.owner_id, *(each.user_id for each in await seats.seated(tx, here.id))}:
            unseen = await _unseen(tx, here, user_id, "parent_id = ?", turn.parent_id)
            found = [each for each in found if each == turn.id or each not in unseen]
    return found
