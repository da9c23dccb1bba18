"""Versions' pictures besides their portraits."""

from bot.domain.cards_gallery import Gallery
from bot.store.db.interface import Reader, Writer


async def hashes(tx: Reader, version_id: int) -> dict[str, str]:
    """By role."""
    rows = await tx.all(
        "SELECT role, picture FROM version_pictures WHERE version_id = ? ORDER BY role", version_id
    )
    return {row[0]: row[1] for row in rows}


async def load(tx: Reader, version_id: int) -> Gallery:
    rows = await tx.all(
        """SELECT role, png FROM version_pictures JOIN pictures ON hash = picture
           WHERE version_id = ? ORDER BY role""",
        version_id,
    )
    return {row[0]: row[1] for row in rows}


async def add(tx: Writer, version_id: int, role: str, picture_hash: str) -> None:
    await tx.run("INSERT INTO version_pictures VALUES (?, ?, ?)", version_id, role, picture_hash)
