from bot.domain.turns import Turn
from bot.store.db.interface import Writer


async def retell(tx: Writer, turn: Turn) -> None:
    """Stores a proxy's name and wording. Unlike a correction, it makes no reply stale."""
    await tx.run(
        "UPDATE turns SET speaker = ?, text = ?, direction = ? WHERE id = ?",
        *(turn.speaker, turn.text, turn.direction, turn.id),
    )
    await tx.run("UPDATE stories SET changes = changes + 1 WHERE id = ?", turn.story_id)
