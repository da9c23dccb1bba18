"""Who has rewritten a character's turn."""

from collections.abc import Sequence

from bot.store.db.interface import Reader, Writer, marks


async def add(tx: Writer, turn_id: int, user_id: int, source_id: int) -> None:
    """The turn may keep words of those who had rewritten its source, so they count too."""
    await tx.run_many(
        "INSERT INTO editors (turn_id, user_id) VALUES (?, ?) ON CONFLICT DO NOTHING",
        [(turn_id, each) for each in {user_id, *await of_turns(tx, [source_id])}],
    )


async def of_turns(tx: Reader, turn_ids: Sequence[int]) -> list[int]:
    sql = f"SELECT user_id FROM editors WHERE turn_id IN ({marks(turn_ids)})"
    return [row[0] for row in await tx.all(sql, *turn_ids)]


async def edited_by(tx: Reader, user_id: int, turn_ids: Sequence[int]) -> set[int]:
    sql = f"SELECT turn_id FROM editors WHERE user_id = ? AND turn_id IN ({marks(turn_ids)})"
    return {row[0] for row in await tx.all(sql, user_id, *turn_ids)}
