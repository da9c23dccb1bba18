"""Names on turns. A story's timelines share them."""

import time
from dataclasses import dataclass
from itertools import count

from bot.domain.base import new_id
from bot.domain.names import MAX_NAME, name_key
from bot.domain.turns import Turn
from bot.store.db.interface import Reader, Writer


@dataclass(frozen=True)
class Checkpoint:
    id: int
    turn_id: int
    depth: int
    name: str
    saved_by: int | None  # None: it was saved by itself
    saved_at: float
    saved_in: int | None  # a timeline, which may since have been deleted


async def of_story(tx: Reader, story_id: int) -> list[Checkpoint]:
    """The latest comes first."""
    rows = await tx.all(
        """SELECT checkpoints.id, turn_id, depth, name, saved_by, saved_at, saved_in
           FROM checkpoints JOIN turns ON turns.id = turn_id
           WHERE checkpoints.story_id = ? ORDER BY checkpoints.id DESC""",
        story_id,
    )
    return [Checkpoint(row[0], row[1], row[2], row[3], row[4], row[5], row[6]) for row in rows]


async def add(
    tx: Writer, turn: Turn, name: str, saved_by: int | None, saved_in: int | None = None
) -> None:
    """Without a timeline, it is saved in the one where the turn was written.

    Two players' branches may each have one of the same name.
    """
    await tx.run(
        """INSERT INTO checkpoints
               (id, story_id, turn_id, name, saved_by, saved_at, saved_in)
           VALUES (?, ?, ?, ?, ?, ?, COALESCE(?, (SELECT written_in FROM turns WHERE id = ?)))""",
        *(new_id(), turn.story_id, turn.id, name),
        *(saved_by, time.time(), saved_in, turn.id),
    )


async def add_automatic(tx: Writer, turn: Turn, name: str, saved_in: int | None = None) -> str:
    """Saves the turn under `name`, numbered if that is taken. Returns the name that it has."""
    name, saved = name[: MAX_NAME - 6], await of_story(tx, turn.story_id)
    for each in saved:
        if (
            each.turn_id == turn.id
            and each.name.startswith(name)
            and saved_in in (None, each.saved_in)
        ):
            return each.name
    taken = {name_key(each.name) for each in saved}
    numbered = (f"{name} {number}" if number > 1 else name for number in count(1))
    free = next(each for each in numbered if name_key(each) not in taken)
    await add(tx, turn, free, None, saved_in)
    return free


async def delete(tx: Writer, checkpoint_id: int) -> None:
    await tx.run("DELETE FROM checkpoints WHERE id = ?", checkpoint_id)
