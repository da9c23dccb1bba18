"""Readings of beats, and the state after each. On any path the snapshots cover a prefix."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bot.domain.realms import Realm, Shards
from bot.domain.state import Edit, Reading, State
from bot.domain.timelines import Timeline
from bot.domain.turns import Kind, Turn
from bot.store import payers, stops, timelines, turns
from bot.store.db.interface import Reader, Writer

# Snapshots cover a prefix, so a timeline is behind just when its last closed beat has none.
_BEHIND = """FROM timelines JOIN turns head ON head.id = timelines.head_id
             JOIN path ON path.timeline_id = timelines.id AND path.depth =
                 CASE WHEN head.closes_beat = 1 THEN head.depth ELSE head.beat_start - 1 END
             WHERE NOT EXISTS (SELECT 1 FROM chronicles
                               WHERE turn_id = path.turn_id AND state IS NOT NULL)"""

# A branch that has no place and was never played, as after an import, is left until it is.
_PLAYED = "(timelines.place_id IS NOT NULL OR head.written_in = timelines.id)"

_SPOKEN = turns.kinds(lambda each: each.spoken)
_CLOSING = turns.kinds(lambda each: each.closes_beat)
_FROM_TURN_ON = """WITH RECURSIVE later (id) AS (
                       SELECT id FROM turns WHERE id = ?
                       UNION ALL
                       SELECT turns.id FROM later JOIN turns ON turns.parent_id = later.id)
                   SELECT id FROM later"""

_ENDS_OF_BEAT = """WITH RECURSIVE later (id, closes) AS (
                       SELECT id, closes_beat FROM turns WHERE id = ?
                       UNION ALL
                       SELECT turns.id, closes_beat FROM later
                       JOIN turns ON turns.parent_id = later.id WHERE closes = 0)
                   SELECT id FROM later WHERE closes = 1"""


@dataclass(frozen=True)
class Unfolded:
    """A closed beat that has no snapshot."""

    last: Turn
    reading: Reading | None  # None: it has yet to be read
    edit: Edit | None


class BeatState(NamedTuple):
    last: Turn  # which closes the beat
    skipped: bool
    reading: str  # as JSON, as is the state
    state: str | None


async def forget_turn(tx: Writer, turn: Turn, by: int | None = None) -> None:
    """Drops all that came from a turn, on every branch. Nudge the state worker afterwards.

    `by` pays for making it again. Without one, a post's writer does.
    """
    if by := by or turn.author_id:
        await payers.note_turns(tx, [turn.id], by)
    await stops.forget_words(tx, turn.id)
    await drop_readings(tx, turn, by)


async def drop_readings(tx: Writer, turn: Turn, by: int | None) -> None:
    """Of the turn's beat, with the summaries over it and the snapshots after it."""
    story_id = turn.story_id
    undone = await tx.all(
        f"""DELETE FROM summaries
            WHERE story_id = ? AND first_depth <= ? AND turn_id IN ({_FROM_TURN_ON})
            RETURNING turn_id, level""",
        *(story_id, turn.depth, turn.id),
    )
    if by is not None:
        unread = await tx.all(_ENDS_OF_BEAT, turn.id)
        owed = {(row[0], row[1]) for row in undone} | {(row[0], 0) for row in unread}
        await payers.owe_rework(tx, story_id, owed, by)
    await tx.run(
        f"DELETE FROM chronicles WHERE story_id = ? AND beat = ? AND turn_id IN ({_FROM_TURN_ON})",
        *(story_id, turn.beat, turn.id),
    )
    await tx.run(
        f"""UPDATE chronicles SET state = NULL
            WHERE state IS NOT NULL AND turn_id IN ({_FROM_TURN_ON})""",
        turn.id,
    )
    await tx.run("UPDATE stories SET changes = changes + 1 WHERE id = ?", story_id)


async def set_first_state(tx: Writer, story_id: int, state: State) -> None:
    await tx.run(
        "INSERT INTO first_states (story_id, state) VALUES (?, ?)", story_id, state.to_json()
    )


async def first_state(tx: Reader, story_id: int) -> State:
    stored = await tx.value("SELECT state FROM first_states WHERE story_id = ?", story_id)
    return State.model_validate_json(stored) if stored else State()


async def save_all(tx: Writer, rows: Sequence[BeatState]) -> None:
    """A beat that has a reading keeps it, and gets only the snapshot."""
    await tx.run_many(
        """INSERT INTO chronicles (turn_id, story_id, beat, depth, skipped, reading, state)
           VALUES (?, ?, ?, ?, ?, ?, ?)
           ON CONFLICT (turn_id) DO UPDATE SET state = excluded.state""",
        [(t.id, t.story_id, t.beat, t.depth, int(skipped), *rest) for t, skipped, *rest in rows],
    )


async def latest(tx: Reader, timeline: Timeline, depth: int) -> tuple[int, State]:
    """The last snapshot up to that depth, with its own depth: -1 if there is none."""
    row = await tx.one(
        """SELECT depth, state FROM chronicles
           WHERE story_id = ? AND depth <= ? AND state IS NOT NULL AND turn_id =
               (SELECT turn_id FROM path WHERE timeline_id = ? AND path.depth = chronicles.depth)
           ORDER BY depth DESC LIMIT 1""",
        *(timeline.story_id, depth, timeline.id),
    )
    if row is None:
        return -1, await first_state(tx, timeline.story_id)
    return row[0], State.model_validate_json(row[1])


async def unfolded(
    tx: Reader, timeline_id: int, after: int, last: int, limit: int, *, known_only: bool = False
) -> list[Unfolded]:
    """Closed beats past a snapshot. `known_only` leaves out those with no reading and no edit."""
    known = "AND (reading IS NOT NULL OR kind = 'edit')" if known_only else ""
    rows = await tx.all(
        f"""SELECT turns.*, reading FROM path JOIN turns ON turns.id = path.turn_id
            LEFT JOIN chronicles ON chronicles.turn_id = turns.id
            WHERE timeline_id = ? AND path.depth > ? AND path.depth <= ? AND closes_beat = 1 {known}
            ORDER BY path.depth LIMIT ?""",
        *(timeline_id, after, last, limit),
    )
    beats = []
    for row in rows:
        turn, stored, edit = turns.from_row(row), row["reading"], None
        if turn.kind is Kind.EDIT:
            edit = Edit.of(turn, await turns.setup(tx, turn.setup_id))
        beats.append(Unfolded(turn, Reading.model_validate_json(stored) if stored else None, edit))
    return beats


async def known(
    tx: Reader, timeline: Timeline, depth: int
) -> tuple[State, list[Reading | Edit | None]]:
    """The last snapshot up to that depth, and what is still to be folded into it."""
    after, state = await latest(tx, timeline, depth)
    later = await unfolded(tx, timeline.id, after, depth, depth + 1, known_only=True)
    return state, [change for beat in later for change in (beat.reading, beat.edit)]


async def played_with(
    tx: Reader, realm: Realm, user_id: int, character_id: int, but_for: int, limit: int
) -> list[int]:
    """A user's timelines in other stories that the character has been in, the last played first.

    Their own come before those where they are a guest, which others keep playing.
    """
    rows = await tx.all(
        """SELECT timelines.id FROM timelines
           JOIN turns head ON head.id = head_id JOIN setups ON setups.id = head.setup_id
           WHERE timelines.id IN (
               SELECT id FROM timelines WHERE realm = ? AND owner_id = ?
               UNION SELECT timeline_id FROM seats WHERE user_id = ? AND standing = 'seated')
           AND realm = ? AND timelines.story_id <> ? AND timelines.depth > 0 AND setup LIKE ?
           ORDER BY CASE WHEN owner_id = ? THEN 0 ELSE 1 END, played_at DESC LIMIT ?""",
        *(realm, user_id, user_id, realm, but_for),
        *(f"%{character_id}%", user_id, limit),
    )
    return [row[0] for row in rows]


async def sequels_to(tx: Reader, timeline: Timeline) -> list[int]:
    """The stories that follow it. Its id can be in a setup for no other reason."""
    rows = await tx.all(
        """SELECT DISTINCT story_id FROM stories JOIN setups ON story_id = stories.id
           WHERE realm = ? AND setup LIKE ?""",
        *(timeline.realm, f"%{timeline.id}%"),
    )
    return [row[0] for row in rows]


async def last_until(tx: Reader, timeline_id: int, turn_id: int) -> int:
    """That turn, or if the timeline has been rewound, the last on its path that is no newer."""
    found = await tx.value(
        """SELECT turn_id FROM path WHERE timeline_id = ? AND (turn_id <= ? OR depth = 0)
           ORDER BY depth DESC LIMIT 1""",
        *(timeline_id, turn_id),
    )
    return int(found)


async def backlog_end(tx: Reader, timeline_id: int, after: int, keep: int) -> int:
    """The depth up to which unread beats must be passed over to leave `keep` of them, or -1."""
    depth = await tx.value(
        f"""SELECT path.depth FROM path JOIN turns ON turns.id = path.turn_id
            WHERE timeline_id = ? AND path.depth > ? AND closes_beat = 1
            AND NOT (beat_start = path.depth AND kind IN {_CLOSING})
            AND NOT EXISTS (SELECT 1 FROM chronicles WHERE turn_id = turns.id)
            ORDER BY path.depth DESC LIMIT 1 OFFSET ?""",
        *(timeline_id, after, keep),
    )
    return -1 if depth is None else int(depth)


async def readable(tx: Reader, timeline_id: int, first: int, last: int) -> list[Turn]:
    """What was said between two depths, less what has been deleted or forgotten."""
    rows = await tx.all(
        f"""SELECT turns.* FROM path JOIN turns ON turns.id = path.turn_id
            WHERE timeline_id = ? AND path.depth BETWEEN ? AND ?
            AND kind IN {_SPOKEN} AND (text <> '' OR direction <> '')
            AND NOT EXISTS (SELECT 1 FROM unrecallable WHERE turn_id = turns.id)
            ORDER BY path.depth""",
        *(timeline_id, first, last),
    )
    return [turns.from_row(row) for row in rows]


async def stories_behind(tx: Reader, shards: Shards) -> list[int]:
    rows = await tx.all(
        f"""SELECT timelines.story_id, timelines.realm {_BEHIND} AND {_PLAYED}
            UNION SELECT id, realm FROM rework JOIN stories ON id = story_id WHERE postponed = 1
            ORDER BY 1"""
    )
    return [row[0] for row in rows if shards.owns(row[1])]


async def played(tx: Reader, story_id: int) -> list[Timeline]:
    """The timelines that are worth reading, the one last played first.

    One that is stopped waits, so that it files one report at a time.
    """
    rows = await tx.all(
        f"""SELECT timelines.id FROM timelines JOIN turns head ON head.id = head_id
            WHERE timelines.story_id = ? AND {_PLAYED} ORDER BY played_at DESC""",
        story_id,
    )
    found = [await timelines.get(tx, row[0]) for row in rows]
    return [each for each in found if not await stops.of_timeline(tx, each)]


async def new_beat(tx: Reader, timeline_id: int) -> int | None:
    """The turn that closes the latest beat, if that has never been read."""
    turn_id: int | None = await tx.value(
        f"""SELECT path.turn_id {_BEHIND} AND timelines.id = ?
            AND NOT EXISTS (SELECT 1 FROM chronicles WHERE turn_id = path.turn_id)
            AND NOT EXISTS (SELECT 1 FROM rework WHERE turn_id = path.turn_id)""",
        timeline_id,
    )
    return turn_id


async def is_behind(tx: Reader, timeline_id: int) -> bool:
    return bool(await tx.value(f"SELECT 1 {_BEHIND} AND timelines.id = ?", timeline_id))


async def history(tx: Reader, timeline: Timeline, every: int) -> Sequence[State]:
    """The snapshot after every so many beats, oldest first."""
    rows = await tx.all(
        """SELECT state FROM chronicles
           WHERE story_id = ? AND (beat + 1) % ? = 0 AND state IS NOT NULL AND turn_id =
               (SELECT turn_id FROM path WHERE timeline_id = ? AND path.depth = chronicles.depth)
           ORDER BY beat""",
        *(timeline.story_id, every, timeline.id),
    )
    return [State.model_validate_json(row[0]) for row in rows]
