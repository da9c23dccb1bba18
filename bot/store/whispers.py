"""The whispers on a timeline's path, and characters' private replies to them."""

from bot.domain.turns import Turn
from bot.domain.whispers import copy_of
from bot.store import turns
from bot.store.db.interface import Reader, Writer
from bot.store.turns import PRIVATE

MOST = 400  # the newest; older ones are only in the player's export


async def _on_path(tx: Reader, timeline_id: int, condition: str, *values: int) -> list[Turn]:
    rows = await tx.all(
        f"""SELECT * FROM turns
            WHERE story_id = (SELECT story_id FROM timelines WHERE id = ?) AND kind IN {PRIVATE}
            AND text <> '' AND {condition}
            AND id = (SELECT turn_id FROM path WHERE timeline_id = ? AND path.depth = turns.depth)
            ORDER BY depth DESC LIMIT ?""",
        *(timeline_id, *values, timeline_id, MOST),
    )
    return [turns.from_row(row) for row in reversed(rows)]


async def of_player(tx: Reader, timeline_id: int, user_id: int) -> list[Turn]:
    """Sent or received, oldest first."""
    return await _on_path(tx, timeline_id, "? IN (author_id, to_player)", user_id)


async def of_character(
    tx: Reader, timeline_id: int, character_id: int, first: int, last: int
) -> list[Turn]:
    """Between two depths, both included, oldest first."""
    between = "character_id = ? AND depth BETWEEN ? AND ?"
    return await _on_path(tx, timeline_id, between, character_id, first, last)


async def copies(tx: Reader, turn: Turn, parent_id: int | None = None) -> list[Turn]:
    """The turn and its copies: all, or only those under that parent."""
    column, key = ("parent_id", parent_id) if parent_id else ("story_id", turn.story_id)
    rows = await tx.all(f"SELECT * FROM turns WHERE {column} = ? AND at = ?", key, turn.at)
    return [each for each in map(turns.from_row, rows) if copy_of(turn, [each])]


async def forget_listener(tx: Writer, story_id: int, user_id: int) -> None:
    """What others whispered to an erased player stays theirs."""
    await tx.run(
        f"""UPDATE turns SET to_player = NULL
            WHERE story_id = ? AND kind IN {PRIVATE} AND to_player = ?""",
        *(story_id, user_id),
    )
