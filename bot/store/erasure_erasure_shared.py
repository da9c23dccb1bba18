"""Taking one player out of a story that goes on."""

from collections.abc import Iterable, Sequence

from bot.domain.setups import Setup
from bot.domain.state import State
from bot.domain.timelines import Timeline
from bot.domain.turns import Turn
from bot.store import recall_index, states, turns
from bot.store.db.interface import Reader, Writer, marks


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


async def has_had_others(tx: Reader, story_id: int, user_id: int) -> bool:
    rows = await tx.all("SELECT setup FROM setups WHERE story_id = ?", story_id)
    setups = (Setup.model_validate_json(row[0]) for row in rows)
    return any(each.user_id != user_id for setup in setups for each in setup.players)


async def unseat(tx: Writer, story_id: int, user_id: int) -> None:
    """With what they have written that is not yet a turn. A removal stands."""
    here = "timeline_id IN (SELECT id FROM timelines WHERE story_id = ?)"
    await tx.run(
        f"DELETE FROM seats WHERE {here} AND user_id = ? AND standing <> 'declined'",
        *(story_id, user_id),
    )
    await tx.run(
        f"DELETE FROM inbox WHERE {here} AND waiting = 1 AND author_id = ?", story_id, user_id
    )


async def rewrite_turns(tx: Writer, changed: Sequence[Turn]) -> None:
    """They are of one story."""
    if not changed:
        return
    await tx.run_many(
        "UPDATE turns SET speaker = ?, text = ?, direction = ? WHERE id = ?",
        [(t.speaker, t.text, t.direction, t.id) for t in changed],
    )
    await tx.run_many(
        "DELETE FROM drawings WHERE turn_id = ?", [(t.id,) for t in changed if not t.text]
    )
    await recall_index.forget_turns(tx, changed)
    await turns.note_change(tx, changed[0].story_id)


async def rewrite_setup(tx: Writer, setup_id: int, setup: Setup) -> None:
    await tx.run("UPDATE setups SET setup = ? WHERE id = ?", setup.to_json(), setup_id)


async def disown(tx: Writer, turn_ids: Sequence[int], user_id: int) -> None:
    these = marks(turn_ids)
    await tx.run(
        f"UPDATE turns SET author_id = NULL WHERE id IN ({these}) AND author_id = ?",
        *(*turn_ids, user_id),
    )
    await tx.run(f"DELETE FROM turn_payers WHERE turn_id IN ({these})", *turn_ids)


async def outdate(tx: Writer, timeline_id: int) -> None:
    """A reply that was begun before this can no longer be committed."""
    await tx.run("UPDATE timelines SET revision = revision + 1 WHERE id = ?", timeline_id)


async def drop_first_state(tx: Writer, story_id: int, user_id: int) -> None:
    first = await states.first_state(tx, story_id)
    others = tuple(each for each in first.relationships if each.pair.user_id != user_id)
    if others != first.relationships:
        await tx.run(
            "UPDATE first_states SET state = ? WHERE story_id = ?",
            *(State(relationships=others).to_json(), story_id),
        )


async def tellings_read_from(tx: Reader, story_id: int) -> list[tuple[int, int, int | None, str]]:
    """The id, source, turn and words of each memory that came from something said in the story."""
    rows = await tx.all(
        """SELECT id, source_id, turn_id, text FROM tellings
           WHERE story_id = ? AND source_id IS NOT NULL""",
        story_id,
    )
    return [(row[0], row[1], row[2], row[3]) for row in rows]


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
        "UPDATE checkpoints SET name = ?, saved_by = NULL WHERE id = ?", name, checkpoint_id
    )


async def retitle(tx: Writer, timeline_id: int, title: str) -> None:
    await tx.run("UPDATE timelines SET title = ? WHERE id = ?", title, timeline_id)
