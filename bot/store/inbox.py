"""Players' messages, stored under their Discord ids before anything else is done with them."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, fields, replace
from enum import IntEnum

from bot.domain.turns import Turn
from bot.store import turns
from bot.store.db.interface import Reader, Row, Writer, marks

PROXY_HABIT = 3  # messages


class Stage(IntEnum):
    """What the column `waiting` holds."""

    CLOSED = 0
    WAITING = 1  # to become a turn
    HELD = 2  # until the narrator says whether its direction is one
    ASIDE = 3  # the narrator said that it is not


@dataclass(frozen=True)
class InboxMessage:
    message_id: int
    timeline_id: int
    author_id: int
    text: str
    direction: str
    at: float
    turn_id: int | None = None
    addressee: int | None = None
    continues: bool = False
    quotes_id: int | None = None
    speaker: str = ""  # blank: the author's persona
    repost_id: int | None = None
    removed: bool = False  # it was deleted soon enough for that to be a proxy bot's doing
    expected_by: float = 0

    @property
    def shown_by(self) -> int:
        """The message whose edits and deletion count. A webhook that only echoes gets no say."""
        return self.repost_id if self.repost_id and self.removed else self.message_id


_COLUMNS = [each.name for each in fields(InboxMessage)]


def _from_row(row: Row) -> InboxMessage:
    incoming = InboxMessage(*(row[name] for name in _COLUMNS))
    return replace(incoming, continues=bool(incoming.continues), removed=bool(incoming.removed))


async def add(tx: Writer, incoming: InboxMessage, stage: Stage = Stage.WAITING) -> bool:
    """False if that message has been seen before."""
    values = [int(v) if isinstance(v, bool) else v for v in (*astuple(incoming), stage.value)]
    return bool(
        await tx.run(
            f"""INSERT INTO inbox ({", ".join(_COLUMNS)}, waiting) VALUES ({marks(values)})
                ON CONFLICT DO NOTHING""",
            *values,
        )
    )


async def get(tx: Reader, message_id: int) -> InboxMessage | None:
    """By its own id, its repost's or its transcript's."""
    row = await tx.one(
        """SELECT * FROM inbox WHERE message_id = ? OR repost_id = ?
           OR message_id = (SELECT voice_message_id FROM transcripts WHERE message_id = ?)""",
        *[message_id] * 3,
    )
    return None if row is None else _from_row(row)


async def waiting(tx: Reader, timeline_id: int) -> list[InboxMessage]:
    rows = await tx.all(
        "SELECT * FROM inbox WHERE timeline_id = ? AND waiting = 1 ORDER BY at, message_id",
        timeline_id,
    )
    return [_from_row(row) for row in rows]


async def between(tx: Reader, timeline_id: int, first_id: int, last_id: int) -> list[InboxMessage]:
    """Those that still have words, waiting or in a turn."""
    rows = await tx.all(
        """SELECT * FROM inbox WHERE message_id BETWEEN ? AND ? AND timeline_id = ?
           AND (waiting IN (1, 2) OR EXISTS (SELECT 1 FROM turns WHERE turns.id = inbox.turn_id
                                             AND (turns.text <> '' OR turns.direction <> '')))
           ORDER BY message_id""",
        *(first_id, last_id, timeline_id),
    )
    return [_from_row(row) for row in rows]


async def close(tx: Writer, message_id: int, turn_id: int | None) -> None:
    await tx.run(
        """UPDATE inbox SET waiting = 0, text = '', direction = '', speaker = '', turn_id = ?
           WHERE message_id = ?""",
        turn_id,
        message_id,
    )


async def reword(tx: Writer, message_id: int, text: str, direction: str) -> None:
    await tx.run(
        "UPDATE inbox SET text = ?, direction = ? WHERE message_id = ? AND waiting IN (1, 2)",
        *(text, direction, message_id),
    )


async def release(tx: Writer, message_id: int) -> None:
    """A held message waits to become a turn, with whatever words it has by now."""
    await tx.run("UPDATE inbox SET waiting = 1 WHERE message_id = ? AND waiting = 2", message_id)


async def set_aside(tx: Writer, message_id: int) -> None:
    """A held message is no part of the story."""
    await tx.run(
        """UPDATE inbox SET waiting = 3, text = '', direction = '', speaker = ''
           WHERE message_id = ? AND waiting = 2""",
        message_id,
    )


async def renumber(tx: Writer, old_id: int, message_id: int) -> None:
    await tx.run("UPDATE inbox SET message_id = ? WHERE message_id = ?", message_id, old_id)


async def move_to_turn(tx: Writer, old_id: int, turn_id: int) -> None:
    await tx.run("UPDATE inbox SET turn_id = ? WHERE turn_id = ?", turn_id, old_id)


async def link_repost(tx: Writer, message_id: int, repost_id: int) -> None:
    await tx.run("UPDATE inbox SET repost_id = ? WHERE message_id = ?", repost_id, message_id)


async def mark_removed(tx: Writer, message_id: int) -> None:
    await tx.run("UPDATE inbox SET removed = 1 WHERE message_id = ?", message_id)


async def rewrite(tx: Writer, incoming: InboxMessage) -> None:
    """For a message that is not yet a turn. It waits again, if its deletion had closed it."""
    await tx.run(
        """UPDATE inbox SET waiting = CASE WHEN waiting = 2 THEN 2 ELSE 1 END, text = ?,
                            direction = ?, speaker = ?, continues = ?, expected_by = 0
           WHERE message_id = ? AND waiting <> 3""",
        *(
            incoming.text,
            incoming.direction,
            incoming.speaker,
            int(incoming.continues),
            incoming.message_id,
        ),
    )


async def delete(tx: Writer, message_ids: Sequence[int]) -> None:
    await tx.run(f"DELETE FROM inbox WHERE message_id IN ({marks(message_ids)})", *message_ids)


async def writers(tx: Reader, timeline_id: int, user_ids: Sequence[int]) -> set[int]:
    """Those of the users who have written there."""
    wrote = "SELECT 1 FROM inbox WHERE author_id = ? AND timeline_id = ? LIMIT 1"
    return {each for each in user_ids if await tx.value(wrote, each, timeline_id)}


async def proxies(tx: Reader, timeline_id: int, author_id: int) -> bool:
    """Whether any of the player's last few messages there was reposted."""
    rows = await tx.all(
        """SELECT repost_id FROM inbox WHERE author_id = ? AND timeline_id = ?
           ORDER BY message_id DESC LIMIT ?""",
        *(author_id, timeline_id, PROXY_HABIT),
    )
    return any(row[0] for row in rows)


# What came with players' posts: their pictures, and the turns that they reply to.


async def set_pictures(tx: Writer, message_id: int, jpegs: Mapping[int, bytes]) -> None:
    await keep_pictures(tx, message_id, ())
    await tx.run_many(
        "INSERT INTO inbox_pictures (message_id, attachment_id, jpeg) VALUES (?, ?, ?)",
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
              AND turns.kind NOT IN {turns.PRIVATE}
              AND turns.id NOT IN (SELECT turn_id FROM unrecallable)""",
        *(timeline_id, *turn_ids),
    )
    return {row["post_id"]: turns.from_row(row) for row in rows}
