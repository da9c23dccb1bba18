"""Taking one player out of a story that goes on."""

from collections.abc import Iterable, Mapping

from bot.domain.names import name_key
from bot.domain.readings import Reading
from bot.domain.setups import Setup
from bot.domain.state import State
from bot.domain.timelines import Timeline
from bot.domain.turns import Turn
from bot.store import chronicles, turns
from bot.store.sql import Reader, Writer


async def last_by_another(tx: Reader, timeline: Timeline, user_id: int) -> Turn | None:
    """The latest post of a former player that would be lost with this timeline."""
    row = await tx.one(
        """SELECT turns.* FROM path JOIN turns ON turns.id = path.turn_id
           WHERE path.timeline_id = ? AND kind = 'post' AND author_id <> ?
           AND author_id NOT IN (SELECT user_id FROM optouts)
           AND author_id NOT IN
               (SELECT user_id FROM seats WHERE timeline_id = ? AND standing = 'declined')
           AND NOT EXISTS (SELECT 1 FROM timelines JOIN path other ON other.timeline_id = id
                           WHERE timelines.story_id = turns.story_id AND owner_id <> ?
                           AND other.depth = path.depth AND other.turn_id = path.turn_id)
           ORDER BY path.depth DESC LIMIT 1""",
        *(timeline.id, user_id, timeline.id, user_id),
    )
    return turns.from_row(row) if row else None


async def rewrite(
    tx: Writer, story_id: int, changed: Iterable[Turn], setups: Mapping[int, Setup]
) -> None:
    """Whatever was read from the story before this can no longer be committed."""
    await tx.run_many(
        "UPDATE turns SET speaker = ?, text = ?, direction = ?, author_id = ? WHERE id = ?",
        [(t.speaker, t.text, t.direction, t.author_id, t.id) for t in changed],
    )
    await tx.run_many(
        "UPDATE setups SET setup = ? WHERE id = ?",
        [(setup.to_json(), setup_id) for setup_id, setup in setups.items()],
    )
    await tx.run("UPDATE stories SET changes = changes + 1 WHERE id = ?", story_id)
    await tx.run("UPDATE timelines SET revision = revision + 1 WHERE story_id = ?", story_id)


async def unindex(tx: Writer, story_id: int) -> None:
    await tx.run("DELETE FROM index_blocks WHERE story_id = ?", story_id)
    await tx.run(
        """UPDATE index_entries SET turn_id = NULL
           WHERE turn_id IN (SELECT id FROM turns WHERE story_id = ?)""",
        story_id,
    )


async def forget_from(tx: Writer, story_id: int, depth: int, user_id: int, reread: int) -> None:
    """Drops the words of every reading from that depth on, since each saw the state before it.

    The last `reread` beats of each timeline are left unread. The chronicler would skip older
    ones, so those keep the steps by which they moved other players' relationships.
    """
    await tx.run("DELETE FROM summaries WHERE story_id = ? AND depth >= ?", story_id, depth)
    await tx.run(
        """DELETE FROM chronicles WHERE story_id = ? AND depth >= ? AND EXISTS
           (SELECT 1 FROM timelines JOIN turns head ON head.id = head_id
            JOIN path ON path.timeline_id = timelines.id AND path.depth = chronicles.depth
            WHERE timelines.story_id = chronicles.story_id AND path.turn_id = chronicles.turn_id
            AND chronicles.beat > head.beat - ?)""",
        *(story_id, depth, reread),
    )
    rows = await tx.all(
        "SELECT turn_id, reading FROM chronicles WHERE story_id = ? AND depth >= ?", story_id, depth
    )
    await tx.run_many(
        "UPDATE chronicles SET reading = ?, state = NULL WHERE turn_id = ?",
        ((_wordless(row[1], user_id), row[0]) for row in rows),
    )
    first = await chronicles.first_state(tx, story_id)
    others = tuple(each for each in first.relationships if each.pair.user_id != user_id)
    if others != first.relationships:
        await tx.run(
            "UPDATE first_states SET state = ? WHERE story_id = ?",
            *(State(relationships=others).to_json(), story_id),
        )


def _wordless(stored: str, user_id: int) -> str:
    reading = Reading.model_validate_json(stored)
    shifts = tuple(each.but(reason="") for each in reading.shifts if each.pair.user_id != user_id)
    return Reading(depth=reading.depth, pace=reading.pace, shifts=shifts).to_json()


async def tellings_read_from(tx: Reader, story_id: int) -> list[tuple[int, int, str]]:
    """The id, source and words of each memory that came from something said in the story."""
    rows = await tx.all(
        "SELECT id, source_id, text FROM tellings WHERE story_id = ? AND source_id IS NOT NULL",
        story_id,
    )
    return [(row[0], row[1], row[2]) for row in rows]


async def drop_tellings(tx: Writer, telling_ids: Iterable[int]) -> None:
    for telling_id in telling_ids:
        memory_id = await tx.value(
            "DELETE FROM tellings WHERE id = ? RETURNING memory_id", telling_id
        )
        await tx.run(
            """DELETE FROM memories WHERE id = ?
               AND NOT EXISTS (SELECT 1 FROM tellings WHERE memory_id = memories.id)""",
            memory_id,
        )


async def rename_checkpoint(tx: Writer, checkpoint_id: int, name: str) -> None:
    await tx.run(
        "UPDATE checkpoints SET name = ?, name_key = ?, saved_by = NULL WHERE id = ?",
        *(name, name_key(name), checkpoint_id),
    )


async def retitle(tx: Writer, timeline_id: int, title: str) -> None:
    await tx.run("UPDATE timelines SET title = ? WHERE id = ?", title, timeline_id)
