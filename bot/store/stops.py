"""Stories that are stopped over a hard limit. A stop hangs on no path, so nothing rewinds it."""

from collections.abc import Iterable
from typing import NamedTuple

from bot.domain.base import new_id
from bot.domain.reports import Decision, Shown
from bot.domain.timelines import Timeline
from bot.domain.turns import Turn
from bot.store.db.interface import Reader, Writer


class Stop(NamedTuple):
    report_id: int | None  # None: there are no moderators
    depth: int | None  # of the turn at fault, unless that has been deleted


async def add(
    tx: Writer, timeline: Timeline, turn: Turn, user_id: int, report_id: int | None
) -> None:
    await tx.run(
        """INSERT INTO stops (id, story_id, timeline_id, turn_id, user_id, report_id)
           VALUES (?, ?, ?, ?, ?, ?)""",
        *(new_id(), timeline.story_id, timeline.id, turn.id, user_id, report_id),
    )


async def of_timeline(tx: Reader, timeline: Timeline) -> Stop | None:
    """A timeline is stopped while it holds the turn.

    A reported stop also follows the user at fault: to all that they own of the story, and to
    their seat where it happened or in any later branch. So another player can go on without them.
    """
    row = await tx.one(
        """SELECT report_id, depth FROM stops LEFT JOIN turns ON turns.id = stops.turn_id
           WHERE stops.story_id = ? AND (
               turns.id = (SELECT turn_id FROM path WHERE timeline_id = ? AND depth = turns.depth)
               OR report_id IS NOT NULL AND (user_id = ? OR (timeline_id = ? OR stops.id < ?)
                   AND user_id IN (SELECT user_id FROM seats
                                   WHERE timeline_id = ? AND standing = 'seated')))
           ORDER BY stops.id LIMIT 1""",
        *(timeline.story_id, timeline.id, timeline.owner_id, *[timeline.id] * 3),
    )
    return Stop(row[0], row[1]) if row else None


async def story_of(tx: Reader, report_id: int) -> int | None:
    story_id: int | None = await tx.value(
        "SELECT story_id FROM stops WHERE report_id = ?", report_id
    )
    return story_id


async def lift(tx: Writer, report_id: int) -> None:
    await tx.run("DELETE FROM stops WHERE report_id = ?", report_id)


async def lift_for(tx: Writer, user_id: int) -> int:
    """All over what this user wrote or asked for. Returns how many."""
    return await tx.run("DELETE FROM stops WHERE user_id = ?", user_id)


async def note_reported(tx: Writer, report_id: int, turns: Iterable[Turn]) -> None:
    await tx.run_many(
        "INSERT INTO reported_turns (turn_id, report_id) VALUES (?, ?)",
        [(turn.id, report_id) for turn in turns],
    )


async def was_reported(tx: Reader, turn_id: int) -> bool:
    """Whether these very words are before the moderators, or have been passed by them."""
    return bool(
        await tx.value(
            """SELECT 1 FROM reported_turns WHERE turn_id = ? AND report_id NOT IN
               (SELECT report_id FROM report_decisions WHERE decision = ?)""",
            *(turn_id, Decision.REMOVE.value),
        )
    )


async def forget_words(tx: Writer, turn_id: int) -> None:
    """The turn's words have changed. A reported stop still waits for its moderator."""
    await tx.run("DELETE FROM reported_turns WHERE turn_id = ?", turn_id)
    await tx.run("DELETE FROM stops WHERE turn_id = ? AND report_id IS NULL", turn_id)


async def message_of(tx: Reader, timeline: Timeline, turn: Turn) -> Shown:
    """Where the turn stands in that timeline's place. An id is 0 if there is none."""
    place_id = timeline.place.id if timeline.place else 0
    where = "WHERE timeline_id = ? AND turn_id = ?"
    if turn.by_character:
        sql = f"SELECT message_id, webhook_id FROM posts {where} ORDER BY message_id"
    else:
        sql = f"SELECT COALESCE(repost_id, message_id), NULL FROM inbox {where}"
    row = await tx.one(sql, timeline.id, turn.id)
    return Shown(place_id, row[0] if row else 0, turn.by_character, row[1] if row else None)
