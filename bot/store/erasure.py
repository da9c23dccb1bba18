"""Deleting a user's records or a whole realm's, and taking one player out of a shared story."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bot.domain.base import new_id
from bot.domain.realms import Realm, dm_realm
from bot.domain.setups import Setup
from bot.domain.state import State
from bot.domain.timelines import Timeline
from bot.domain.turns import Turn
from bot.store import own_characters, personal_data, recall_index, states, turns
from bot.store.db.interface import Reader, Writer, marks
from bot.store.turns import BY_PLAYER

ERASED = "erased their data"  # on record, so that restoring a backup erases them again


async def stories_of(tx: Reader, user_id: int) -> list[int]:
    """Every story that the user has had a hand in."""
    rows = await tx.all(
        """SELECT story_id FROM turns WHERE author_id = ?
           UNION SELECT story_id FROM setups WHERE setup LIKE ?
           UNION SELECT story_id FROM turns JOIN editors ON turn_id = id WHERE user_id = ?
           UNION SELECT story_id FROM checkpoints WHERE saved_by = ?
           UNION SELECT story_id FROM timelines WHERE owner_id = ? OR owed LIKE ?
               OR id IN (SELECT timeline_id FROM seats WHERE user_id = ? AND standing = 'seated')
               OR id IN (SELECT timeline_id FROM inbox WHERE author_id = ?)
           ORDER BY 1""",
        *(user_id, f'%"user_id":{user_id},%', user_id, user_id),
        *(user_id, f'%"asker":{user_id},%', user_id, user_id),
    )
    return [row[0] for row in rows]


async def report_copies(tx: Reader, user_id: int) -> list[tuple[int, int]]:
    """The channel and message of each posted report that quotes the user, or card of theirs."""
    rows = await tx.all(
        """SELECT posted_channel_id, posted_message_id FROM reports
           WHERE posted_message_id IS NOT NULL
           AND (id IN (SELECT report_id FROM report_quotes WHERE user_id = ?)
                OR turn_id IN (SELECT turn_id FROM editors WHERE user_id = ?))
           UNION SELECT posted_channel_id, posted_message_id FROM share_requests
           WHERE posted_message_id IS NOT NULL AND user_id = ?""",
        *(user_id, user_id, user_id),
    )
    return [(row[0], row[1]) for row in rows]


async def begin(tx: Writer, user_id: int, now: float) -> None:
    await tx.run("INSERT INTO erasures (user_id) VALUES (?) ON CONFLICT DO NOTHING", user_id)
    await _record(tx, user_id, now)


async def _record(tx: Writer, user_id: int, now: float) -> None:
    await tx.run(
        "INSERT INTO audit (id, realm, user_id, at, action, subject) VALUES (?, ?, ?, ?, ?, '')",
        *(new_id(), dm_realm(user_id), user_id, now, ERASED),
    )


async def unfinished(tx: Reader) -> list[int]:
    return [row[0] for row in await tx.all("SELECT user_id FROM erasures")]


async def story_under_way(tx: Reader, user_id: int) -> int | None:
    story_id: int | None = await tx.value(
        "SELECT story_id FROM erasures WHERE user_id = ?", user_id
    )
    return story_id


async def clues(tx: Reader, user_id: int, story_id: int) -> str | None:
    stored: str | None = await tx.value(
        "SELECT clues FROM erasures WHERE user_id = ? AND story_id = ?", user_id, story_id
    )
    return stored


async def set_story_under_way(
    tx: Writer, user_id: int, story_id: int | None, clues: str | None = None
) -> None:
    await tx.run(
        "UPDATE erasures SET story_id = ?, clues = ? WHERE user_id = ?", story_id, clues, user_id
    )


async def finish(tx: Writer, user_id: int) -> None:
    await tx.run("DELETE FROM erasures WHERE user_id = ?", user_id)


async def turn_count(tx: Reader, story_id: int) -> int:
    return int(await tx.value("SELECT COUNT(*) FROM turns WHERE story_id = ?", story_id))


async def messages_of(tx: Reader, user_id: int) -> list[int]:
    return [
        row[0] for row in await tx.all("SELECT message_id FROM inbox WHERE author_id = ?", user_id)
    ]


async def erase_user(tx: Writer, user_id: int, now: float, month: str) -> None:
    """All but their stories, which go first. This month's spending stays, for the ceilings."""
    await personal_data.erase_rows(tx, user_id)
    await tx.run("UPDATE timelines SET moved_by = 0 WHERE moved_by = ?", user_id)
    await tx.run("DELETE FROM spending WHERE user_id = ? AND period < ?", user_id, month)
    held_until = await tx.value(
        "DELETE FROM consents WHERE user_id = ? RETURNING minor_until", user_id
    )
    if held_until and held_until > now:
        await tx.run(
            "INSERT INTO consents (user_id, minor_until) VALUES (?, ?)", user_id, held_until
        )
    for row in await tx.all("SELECT id FROM entries WHERE owner_id = ?", user_id):
        await own_characters.erase(tx, row[0])
    await tx.run(
        "UPDATE audit SET subject = ? WHERE subject LIKE ?",
        *(f"a character by <@{user_id}>", f"character %, by <@{user_id}>"),
    )
    await delete_realm(
        tx, dm_realm(user_id), month, but=("credit_balances", "credit_entries", "imports")
    )
    await _record(tx, user_id, now)  # again, since the first went with their DMs


async def delete_realm(tx: Writer, realm: Realm, month: str, but: tuple[str, ...] = ()) -> None:
    """This month's spending stays, so that removing the bot resets no ceiling."""
    for table in personal_data.OF_REALM:
        if table not in ("spending", *but):
            await tx.run(f"DELETE FROM {table} WHERE realm = ?", realm)
    await tx.run("DELETE FROM spending WHERE realm = ? AND period < ?", realm, month)
    await tx.run(
        """DELETE FROM pictures
           WHERE hash NOT IN (SELECT picture FROM versions WHERE picture IS NOT NULL)
             AND hash NOT IN (SELECT picture FROM version_pictures)"""
    )


async def readings_of(tx: Reader, story_id: int) -> list[str]:
    rows = await tx.all("SELECT reading FROM chronicles WHERE story_id = ? ORDER BY beat", story_id)
    return [row[0] for row in rows]


async def summaries_of(tx: Reader, story_id: int) -> list[str]:
    rows = await tx.all(
        "SELECT text FROM summaries WHERE story_id = ? AND text <> '' ORDER BY level, beat",
        story_id,
    )
    return [row[0] for row in rows]


async def last_by_another(tx: Reader, timeline: Timeline, user_id: int) -> Turn | None:
    """The latest post of a former player that would be lost with this timeline."""
    row = await tx.one(
        f"""SELECT turns.* FROM path JOIN turns ON turns.id = path.turn_id
            WHERE path.timeline_id = ? AND kind IN {BY_PLAYER} AND author_id <> ?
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
        f"DELETE FROM inbox WHERE {here} AND waiting IN (1, 2) AND author_id = ?", story_id, user_id
    )


async def rewrite_turns(tx: Writer, changed: Sequence[Turn]) -> None:
    """They are of one story."""
    if not changed:
        return
    await tx.run_many(
        """UPDATE turns SET speaker = ?, text = ?, direction = ?, for_model = ?, carried = ?
           WHERE id = ?""",
        [(t.speaker, t.text, t.direction, t.for_model, t.carried.to_json(), t.id) for t in changed],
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
        f"""UPDATE turns SET author_id = NULL, to_player = NULL
            WHERE id IN ({these}) AND author_id = ?""",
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


class ReadTelling(NamedTuple):
    id: int
    memory_id: int
    source_id: int
    turn_id: int | None
    text: str
    situations: str


async def tellings_read_from(tx: Reader, story_id: int) -> list[ReadTelling]:
    """Those that came from something said in the story."""
    rows = await tx.all(
        """SELECT id, memory_id, source_id, turn_id, text, situations FROM tellings
           WHERE story_id = ? AND source_id IS NOT NULL""",
        story_id,
    )
    return [ReadTelling(*(row[at] for at in range(6))) for row in rows]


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
