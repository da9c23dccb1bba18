"""Deleting a story's turns a few at a time."""

from collections.abc import Iterable, Sequence

from bot.domain.timelines import Timeline
from bot.store import inbox, turns
from bot.store.db.interface import Reader, Writer, marks
from bot.store.trees import Origin


async def origins(tx: Reader, story_id: int) -> dict[int, Origin]:
    """By turn, oldest first."""
    rows = await tx.all(
        "SELECT id, parent_id, written_in FROM turns WHERE story_id = ? ORDER BY id", story_id
    )
    return {row[0]: Origin(row[1], row[2]) for row in rows}


async def heir(tx: Reader, going: Timeline, staying: Sequence[int]) -> int | None:
    """A branch that its owner has to themselves, from which its checkpoints stay within reach."""
    found: int | None = await tx.value(
        f"""SELECT MIN(id) FROM timelines WHERE id IN ({marks(staying)}) AND owner_id = ?
            AND NOT EXISTS (SELECT 1 FROM seats WHERE timeline_id = timelines.id
                            AND user_id <> owner_id)""",
        *(*staying, going.owner_id),
    )
    return found


async def set_written_in(tx: Writer, turn_ids: Sequence[int], timeline_id: int) -> None:
    await tx.run(
        f"UPDATE turns SET written_in = ? WHERE id IN ({marks(turn_ids)})", timeline_id, *turn_ids
    )


async def messages(tx: Reader, timeline_ids: Sequence[int]) -> list[int]:
    """The players' and the characters'."""
    here = f"timeline_id IN ({marks(timeline_ids)})"
    rows = await tx.all(
        f"""SELECT message_id FROM inbox WHERE {here}
            UNION ALL SELECT message_id FROM posts WHERE {here}""",
        *(*timeline_ids, *timeline_ids),
    )
    return [row[0] for row in rows]


async def drop_messages(tx: Writer, message_ids: Sequence[int]) -> None:
    await inbox.delete(tx, message_ids)
    await tx.run(f"DELETE FROM posts WHERE message_id IN ({marks(message_ids)})", *message_ids)


async def begin(tx: Writer, story_id: int) -> None:
    await tx.run("UPDATE stories SET pruning = 1 WHERE id = ?", story_id)


async def is_under_way(tx: Reader, story_id: int) -> bool:
    return bool(await tx.value("SELECT pruning FROM stories WHERE id = ?", story_id))


async def drop_leaves(tx: Writer, story_id: int, turn_ids: Iterable[int]) -> None:
    """In that order. One that still has a child stays."""
    await tx.run_many(
        """DELETE FROM turns WHERE id = ?
           AND NOT EXISTS (SELECT 1 FROM turns child WHERE child.parent_id = turns.id)""",
        [(each,) for each in turn_ids],
    )
    await turns.note_change(tx, story_id)


async def drop_setup(tx: Writer, story_id: int, setup_id: int) -> None:
    """Unless a turn still has it. Erasure finds setups by their turns, and would miss it."""
    await tx.run(
        """DELETE FROM setups WHERE id = ?
           AND NOT EXISTS (SELECT 1 FROM turns WHERE story_id = ? AND setup_id = setups.id)""",
        *(setup_id, story_id),
    )


async def drop_unused(tx: Writer, story_id: int) -> None:
    """Setups that no turn has, and the story itself if it has no timeline."""
    await tx.run("UPDATE stories SET pruning = 0 WHERE id = ?", story_id)
    await tx.run(
        """DELETE FROM setups WHERE story_id = ?
           AND id NOT IN (SELECT setup_id FROM turns WHERE story_id = ?)""",
        *(story_id, story_id),
    )
    await tx.run(
        """DELETE FROM stories WHERE id = ?
           AND NOT EXISTS (SELECT 1 FROM timelines WHERE story_id = stories.id)""",
        story_id,
    )
