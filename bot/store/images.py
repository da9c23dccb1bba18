"""The pictures that were drawn for stories, by turn."""

from collections.abc import Mapping

from bot.domain.turns import Drawing
from bot.store.db.interface import Reader, Writer


async def add(tx: Writer, drawings: Mapping[int, Drawing]) -> None:
    await tx.run_many(
        "INSERT INTO drawings (turn_id, rating, caveat, jpeg) VALUES (?, ?, ?, ?)",
        ((turn_id, each.rating, each.caveat, each.jpeg) for turn_id, each in drawings.items()),
    )


async def get(tx: Reader, turn_id: int) -> Drawing | None:
    row = await tx.one("SELECT jpeg, rating, caveat FROM drawings WHERE turn_id = ?", turn_id)
    return Drawing(bytes(row[0]), row[1], row[2]) if row else None


async def of_story(tx: Reader, story_id: int) -> list[int]:
    """Their turns, the newest first."""
    rows = await tx.all(
        """SELECT turn_id FROM drawings JOIN turns ON turns.id = turn_id
           WHERE story_id = ? ORDER BY turn_id DESC""",
        story_id,
    )
    return [row[0] for row in rows]


async def drop_blanked(tx: Writer, story_id: int) -> None:
    await tx.run(
        """DELETE FROM drawings WHERE turn_id IN
           (SELECT id FROM turns WHERE story_id = ? AND kind = 'picture' AND text = '')""",
        story_id,
    )
