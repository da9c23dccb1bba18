"""Who has let a character write first, the posts that ask for reminders, and what was sent."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from bot.domain.base import DAY, new_id
from bot.domain.realms import Shards
from bot.domain.timelines import Timeline
from bot.domain.turns import Turn
from bot.domain.writing_first import Try
from bot.store import turns
from bot.store.db.interface import Reader, Writer

KEPT = 100 * DAY  # longer than any reason lasts
MOST_POSTS = 300


class Consent(NamedTuple):
    user_id: int
    since: float


async def consent(tx: Reader, timeline_id: int) -> Consent | None:
    row = await tx.one(
        "SELECT user_id, since FROM writing_first WHERE timeline_id = ?", timeline_id
    )
    return Consent(row[0], row[1]) if row else None


async def switch_on(tx: Writer, timeline_id: int, user_id: int, now: float) -> None:
    await tx.run(
        """INSERT INTO writing_first (timeline_id, user_id, since) VALUES (?, ?, ?)
           ON CONFLICT (timeline_id) DO UPDATE
           SET user_id = excluded.user_id, since = excluded.since""",
        *(timeline_id, user_id, now),
    )


async def switch_off(tx: Writer, timeline_id: int) -> bool:
    """Whether it was on."""
    return bool(await tx.run("DELETE FROM writing_first WHERE timeline_id = ?", timeline_id))


async def switched_on(tx: Reader, shards: Shards, now: float) -> list[int]:
    """The timelines that may have something to come, the one last played first."""
    rows = await tx.all(
        """SELECT id, realm FROM writing_first JOIN timelines ON id = timeline_id
           WHERE played_at > ? OR since > ? ORDER BY played_at DESC""",
        *[now - KEPT] * 2,
    )
    return [row[0] for row in rows if shards.owns(row[1])]


async def posted_at(tx: Reader, timeline: Timeline) -> list[tuple[float, int]]:
    """The times and the authors of the latest posts."""
    rows = await tx.all(
        f"""SELECT at, author_id FROM path JOIN turns ON turns.id = path.turn_id
            WHERE timeline_id = ? AND path.depth > ? AND kind IN {turns.BY_PLAYER}""",
        *(timeline.id, timeline.depth - 2 * MOST_POSTS),
    )
    return [(row[0], row[1]) for row in rows]


async def reminder_posts(tx: Reader, timeline: Timeline) -> list[Turn]:
    rows = await tx.all(
        """SELECT turns.* FROM reminder_posts noted JOIN turns ON turns.id = noted.turn_id
           JOIN path ON path.timeline_id = noted.timeline_id AND path.depth = turns.depth
           WHERE noted.timeline_id = ? AND path.turn_id = turns.id
           AND NOT EXISTS (SELECT 1 FROM unrecallable WHERE unrecallable.turn_id = turns.id)
           ORDER BY turns.depth DESC LIMIT ?""",
        *(timeline.id, MOST_POSTS),
    )
    return [turns.from_row(row) for row in reversed(rows)]


async def note_reminder_posts(
    tx: Writer, timeline_id: int, turn_ids: Iterable[int], now: float
) -> None:
    await tx.run(
        """DELETE FROM reminder_posts WHERE timeline_id = ? AND NOT EXISTS
           (SELECT 1 FROM turns WHERE turns.id = reminder_posts.turn_id AND at > ?)""",
        *(timeline_id, now - KEPT),
    )
    await tx.run_many(
        """INSERT INTO reminder_posts (timeline_id, turn_id)
           SELECT timeline_id, ? FROM writing_first WHERE timeline_id = ? ON CONFLICT DO NOTHING""",
        [(turn_id, timeline_id) for turn_id in turn_ids],
    )


async def _tries(tx: Reader, condition: str, *values: object) -> list[Try]:
    rows = await tx.all(
        f"SELECT id, at, reason, revision FROM first_messages WHERE {condition} ORDER BY at, id",
        *values,
    )
    return [Try(row[0], row[1], row[2], row[3] is not None) for row in rows]


async def tries_in(tx: Reader, timeline_id: int) -> list[Try]:
    return await _tries(tx, "timeline_id = ?", timeline_id)


async def tries_to(tx: Reader, timeline: Timeline, user_id: int) -> list[Try]:
    """All that reach the same readers: a channel's, or those of one player's stories."""
    if timeline.binding:
        return await tries_in(tx, timeline.id)
    own = "(SELECT binding FROM timelines WHERE timelines.id = timeline_id) IS NULL"
    return await _tries(tx, f"user_id = ? AND {own}", user_id)


async def add_try(tx: Writer, timeline_id: int, user_id: int, reason: str, now: float) -> int:
    try_id = new_id()
    await tx.run(
        "DELETE FROM first_messages WHERE timeline_id = ? AND at < ?", timeline_id, now - KEPT
    )
    await tx.run(
        "INSERT INTO first_messages (id, timeline_id, user_id, at, reason) VALUES (?, ?, ?, ?, ?)",
        *(try_id, timeline_id, user_id, now, reason),
    )
    return try_id


async def get_try(tx: Reader, try_id: int) -> Try | None:
    return next(iter(await _tries(tx, "id = ?", try_id)), None)


async def at_head(tx: Reader, timeline: Timeline) -> Try | None:
    """The one whose message is the latest change to the timeline."""
    found = await _tries(tx, "timeline_id = ? AND revision = ?", timeline.id, timeline.revision)
    return next(iter(found), None)


async def set_sent(tx: Writer, try_id: int, timeline: Timeline, revision: int | None) -> None:
    """`timeline` is as it was before: nobody has played, so its time for deletion stays."""
    await tx.run("UPDATE first_messages SET revision = ? WHERE id = ?", revision, try_id)
    await tx.run("UPDATE timelines SET played_at = ? WHERE id = ?", timeline.played_at, timeline.id)


async def carry_over(tx: Writer, later: Mapping[str, Sequence[Mapping[str, Any]]]) -> None:
    """Into a backup. It stays on only where it is known not to have been stopped since."""
    still = {(row["timeline_id"], row["user_id"]) for row in later.get("writing_first", ())}
    for row in await tx.all("SELECT timeline_id, user_id FROM writing_first"):
        if (row[0], row[1]) not in still:
            await switch_off(tx, row[0])
    await tx.run_many(
        """INSERT INTO first_messages (id, timeline_id, user_id, at, reason, revision)
           SELECT ?, id, ?, ?, ?, ? FROM timelines WHERE id = ?
           ON CONFLICT (id) DO UPDATE SET revision = excluded.revision""",
        [
            (
                *(row["id"], row["user_id"], row["at"], row["reason"]),
                *(None if row["revision"] is None else -1, row["timeline_id"]),
            )
            for row in later.get("first_messages", ())
        ],
    )
