"""Names on turns. A story's timelines share them."""

import time
from dataclasses import dataclass
from itertools import count

from bot.domain.ids import new_id
from bot.domain.names import MAX_NAME, name_key
from bot.domain.turns import Turn
from bot.store.sql import Reader, Writer


@dataclass(frozen=True)
class Checkpoint:
    id: int
    turn_id: int
    depth: int
    name: str
    saved_by: int | None  # None: it was saved by itself
    saved_at: float


async def of_story(tx: Reader, story_id: int) -> list[Checkpoint]:
    """The latest comes first."""
    rows = await tx.all(
        """SELECT checkpoints.id, turn_id, depth, name, saved_by, saved_at
           FROM checkpoints JOIN turns ON turns.id = turn_id
           WHERE checkpoints.story_id = ? ORDER BY checkpoints.id DESC""",
        story_id,
    )
    return [Checkpoint(row[0], row[1], row[2], row[3], row[4], row[5]) for row in rows]


async def add(tx: Writer, turn: Turn, name: str, saved_by: int | None) -> bool:
    """False if the story has one of that name."""
    return bool(
        await tx.run(
            "INSERT INTO checkpoints VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
            *(new_id(), turn.story_id, turn.id, name, name_key(name), saved_by, time.time()),
        )
    )


async def add_automatic(tx: Writer, turn: Turn, name: str) -> str:
    """Saves the turn under `name`, numbered if that is taken. Returns the name that it has."""
    name = name[: MAX_NAME - 6]
    saved = {name_key(each.name): each for each in await of_story(tx, turn.story_id)}
    for each in saved.values():
        if each.turn_id == turn.id and each.name.startswith(name):
            return each.name
    numbered = (f"{name} {number}" if number > 1 else name for number in count(1))
    free = next(each for each in numbered if name_key(each) not in saved)
    await add(tx, turn, free, None)
    return free


async def delete(tx: Writer, checkpoint_id: int) -> None:
    await tx.run("DELETE FROM checkpoints WHERE id = ?", checkpoint_id)
