"""What came with players' posts: their pictures, and the turns that they reply to."""

from collections.abc import Mapping, Sequence

from bot.domain.turns import Turn
from bot.store import turns
from bot.store.db.interface import Reader, Writer, marks


async def set_pictures(tx: Writer, message_id: int, jpegs: Mapping[int, bytes]) -> None:
    await keep_pictures(tx, message_id, ())
    await tx.run_many(
        "INSERT INTO inbox_pictures VALUES (?, ?, ?)",
        ((message_id, attachment_id, jpeg) for attachment_id, jpeg in jpegs.items()),
    )


async def keep_pictures(tx: Writer, message_id: int, attachment_ids: Sequence[int]) -> None:
    """Removes the message's other pictures."""
    others = f"AND attachment_id NOT IN ({marks(attachment_ids)})" if attachment_ids else ""
    await tx.run(
        f"DELETE FROM inbox_pictures WHERE message_id = ? {others}", message_id, *attachment_ids
    )


async def latest_pictures(
    tx: Reader, turn_ids: Sequence[int], limit: int
) -> list[tuple[int, bytes]]:
    """With the turn of each, the newest first."""
    rows = await tx.all(
        f"""SELECT turn_id, jpeg FROM inbox JOIN inbox_pictures USING (message_id)
            WHERE turn_id IN ({marks(turn_ids)})
              AND turn_id NOT IN (SELECT turn_id FROM unrecallable)
            ORDER BY message_id DESC, attachment_id DESC LIMIT ?""",
        *(*turn_ids, limit),
    )
    return [(row[0], bytes(row[1])) for row in rows]


async def quoted(tx: Reader, timeline_id: int, turn_ids: Sequence[int]) -> dict[int, Turn]:
    """By post, the turn that it replies to, where that is on the path and may be recalled."""
    rows = await tx.all(
        f"""SELECT inbox.turn_id AS post_id, turns.* FROM inbox
            JOIN turns ON turns.id = inbox.quotes_id
            JOIN path ON path.timeline_id = ? AND path.depth = turns.depth
                     AND path.turn_id = turns.id
            WHERE inbox.turn_id IN ({marks(turn_ids)}) AND turns.text <> ''
              AND turns.id NOT IN (SELECT turn_id FROM unrecallable)""",
        *(timeline_id, *turn_ids),
    )
    return {row["post_id"]: turns.from_row(row) for row in rows}
