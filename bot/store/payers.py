"""Who pays for the background work on a story: the user whose act made it necessary."""

import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bot.domain.base import new_id
from bot.domain.budgets import OPERATOR_ID
from bot.domain.timelines import Timeline
from bot.store.db.interface import Reader, Writer

_SOURCE = """SELECT COALESCE(user_id, author_id) FROM turns LEFT JOIN turn_payers ON turn_id = id
             WHERE id = ?"""
_OWE = "INSERT INTO rework (turn_id, level, story_id, user_id, at)"
_TAKE_OVER = """ON CONFLICT (turn_id, level)
                DO UPDATE SET user_id = excluded.user_id, at = excluded.at, postponed = 0"""


class Debt(NamedTuple):
    """A reading (level 0) or a summary that ends at a turn, and who pays for it."""

    turn_id: int
    level: int
    user_id: int
    corrected_at: float = 0


async def note_turns(tx: Writer, turn_ids: Iterable[int], user_id: int) -> None:
    """The user asked for these replies, or has changed these turns' words."""
    await tx.run_many(
        """INSERT INTO turn_payers (turn_id, user_id, since) VALUES (?, ?, ?) ON CONFLICT (turn_id)
           DO UPDATE SET user_id = excluded.user_id, since = excluded.since""",
        [(turn_id, user_id, new_id()) for turn_id in turn_ids],
    )


async def of_turn(tx: Reader, timeline: Timeline, turn_id: int) -> int:
    """Whoever takes a turn into a branch of their own pays for what it needs there."""
    user_id: int | None = await tx.value(f"{_SOURCE} AND written_in = ?", turn_id, timeline.id)
    return timeline.owner_id if user_id is None else user_id  # 0 is the server


async def source_of(tx: Reader, turn_id: int) -> int | None:
    """Who wrote, asked for or last changed the turn, in whichever timeline."""
    user_id: int | None = await tx.value(_SOURCE, turn_id)
    return user_id


async def of_vectors(
    tx: Reader, story_id: int, turn_ids: Sequence[int], edition_id: int
) -> dict[int, list[int]]:
    """Those turns, by payer. Words that are older than the index are part of its rebuilding."""
    rows = await tx.all(
        """SELECT id, COALESCE(since, id), COALESCE(user_id, author_id,
               (SELECT owner_id FROM timelines WHERE timelines.id = written_in),
               (SELECT owner_id FROM timelines WHERE story_id = ? ORDER BY timelines.id LIMIT 1))
           FROM turns LEFT JOIN turn_payers ON turn_id = id
           WHERE story_id = ? AND id BETWEEN ? AND ? ORDER BY depth""",
        *(story_id, story_id, min(turn_ids, default=0), max(turn_ids, default=0)),
    )
    wanted = set(turn_ids)
    found: dict[int, list[int]] = {}
    for row in rows:
        if row[0] in wanted:
            found.setdefault(row[2] if row[1] > edition_id else OPERATOR_ID, []).append(row[0])
    return found


async def owe_rework(
    tx: Writer, story_id: int, undone: Iterable[tuple[int, int]], user_id: int
) -> None:
    """`undone` holds the turn and the level of each thing that the user's act has undone."""
    await tx.run_many(
        f"{_OWE} SELECT id, ?, ?, ?, ? FROM turns WHERE id = ? {_TAKE_OVER}",
        [(level, story_id, user_id, time.time(), turn_id) for turn_id, level in undone],
    )


async def rework(tx: Reader, turn_id: int, level: int) -> Debt | None:
    row = await tx.one(
        "SELECT user_id, at FROM rework WHERE turn_id = ? AND level = ?", turn_id, level
    )
    return Debt(turn_id, level, row[0], row[1]) if row else None


async def postpone(tx: Writer, story_id: int, debt: Debt) -> None:
    await tx.run(
        """INSERT INTO rework (story_id, turn_id, level, user_id, at, postponed)
           VALUES (?, ?, ?, ?, ?, 1) ON CONFLICT (turn_id, level) DO UPDATE SET postponed = 1""",
        *(story_id, *debt),
    )


async def postponed(tx: Reader, timeline: Timeline, *, readings: bool) -> list[Debt]:
    """Each payer's first on that path, of the readings or else of the summaries."""
    rows = await tx.all(
        f"""SELECT rework.turn_id, level, user_id, rework.at
            FROM rework JOIN turns ON id = rework.turn_id
            WHERE rework.story_id = ? AND postponed = 1 AND level {"=" if readings else ">"} 0
            AND id = (SELECT turn_id FROM path WHERE timeline_id = ? AND path.depth = turns.depth)
            ORDER BY level DESC, depth DESC""",
        *(timeline.story_id, timeline.id),
    )
    return list({row[2]: Debt(row[0], row[1], row[2], row[3]) for row in rows}.values())


async def settle(tx: Writer, *done: tuple[int, int]) -> None:
    """Each is a turn and a level."""
    await tx.run_many("DELETE FROM rework WHERE turn_id = ? AND level = ?", done)
