"""Players' messages, stored under their Discord ids before anything else is done with them."""

from dataclasses import dataclass, replace

from bot.store.sql import Reader, Row, Writer


@dataclass(frozen=True)
class Letter:
    message_id: int
    timeline_id: int
    author_id: int
    text: str
    direction: str
    at: float
    turn_id: int | None = None
    addressee: int | None = None
    continues: bool = False


def _from_row(row: Row) -> Letter:
    columns = ("message_id", "timeline_id", "author_id", "text", "direction", "at", "turn_id")
    letter = Letter(*(row[column] for column in columns))
    return replace(letter, addressee=row["addressee"], continues=bool(row["continues"]))


async def add(tx: Writer, letter: Letter, *, waiting: bool = True) -> bool:
    """False if that message has been seen before."""
    return bool(
        await tx.run(
            """INSERT INTO inbox (message_id, timeline_id, author_id, text, direction, at, waiting,
                                  addressee, continues)
               VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (message_id) DO NOTHING""",
            *(letter.message_id, letter.timeline_id, letter.author_id),
            *(letter.text, letter.direction, letter.at, int(waiting)),
            *(letter.addressee, int(letter.continues)),
        )
    )


async def get(tx: Reader, message_id: int) -> Letter | None:
    row = await tx.one("SELECT * FROM inbox WHERE message_id = ?", message_id)
    return None if row is None else _from_row(row)


async def waiting(tx: Reader, timeline_id: int) -> list[Letter]:
    rows = await tx.all(
        "SELECT * FROM inbox WHERE timeline_id = ? AND waiting = 1 ORDER BY at, message_id",
        timeline_id,
    )
    return [_from_row(row) for row in rows]


async def close(tx: Writer, message_id: int, turn_id: int | None) -> None:
    await tx.run(
        "UPDATE inbox SET waiting = 0, text = '', direction = '', turn_id = ? WHERE message_id = ?",
        turn_id,
        message_id,
    )


async def reword(tx: Writer, message_id: int, text: str, direction: str) -> None:
    await tx.run(
        "UPDATE inbox SET text = ?, direction = ? WHERE message_id = ? AND waiting = 1",
        *(text, direction, message_id),
    )
