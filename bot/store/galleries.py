"""Versions' pictures besides their portraits."""

from bot.store.sql import Reader


async def hashes(tx: Reader, version_id: int) -> dict[str, str]:
    """By role."""
    rows = await tx.all(
        "SELECT role, picture FROM version_pictures WHERE version_id = ? ORDER BY role", version_id
    )
    return {row[0]: row[1] for row in rows}
