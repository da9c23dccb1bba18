"""Where a story's turns were written and shown."""

from typing import NamedTuple

from bot.store.db.interface import Reader


class Written(NamedTuple):
    setup_id: int
    timeline_id: int | None  # None for the opening, and for imported turns


async def written(tx: Reader, story_id: int) -> dict[int, Written]:
    """By turn, oldest first."""
    rows = await tx.all(
        "SELECT id, setup_id, written_in FROM turns WHERE story_id = ? ORDER BY id", story_id
    )
    return {row[0]: Written(row[1], row[2]) for row in rows}


async def shown(tx: Reader, story_id: int) -> dict[int, list[int]]:
    """By timeline, the turns that the bot has posted in its latest place, in that order."""
    rows = await tx.all(
        """SELECT timeline_id, turn_id FROM posts WHERE turn_id IS NOT NULL AND timeline_id IN
           (SELECT id FROM timelines WHERE story_id = ?) ORDER BY message_id""",
        story_id,
    )
    found: dict[int, list[int]] = {}
    for row in rows:
        found.setdefault(row[0], []).append(row[1])
    return found
