"""Who may not play in a realm."""

import time
from dataclasses import dataclass

from bot.domain.realms import Realm
from bot.store.db.interface import Reader, Writer


@dataclass(frozen=True)
class Block:
    user_id: int
    reason: str
    at: float


async def holds(tx: Reader, realm: Realm, user_id: int) -> bool:
    return bool(
        await tx.value("SELECT 1 FROM blocks WHERE realm = ? AND user_id = ?", realm, user_id)
    )


async def of_realm(tx: Reader, realm: Realm) -> list[Block]:
    rows = await tx.all(
        "SELECT user_id, reason, at FROM blocks WHERE realm = ? ORDER BY at DESC", realm
    )
    return [Block(row[0], row[1], row[2]) for row in rows]


async def add(tx: Writer, realm: Realm, user_id: int, reason: str) -> bool:
    """False if they were blocked already."""
    await tx.run(
        """DELETE FROM writing_first
           WHERE user_id = ? AND timeline_id IN (SELECT id FROM timelines WHERE realm = ?)""",
        *(user_id, realm),
    )
    return bool(
        await tx.run(
            """INSERT INTO blocks (realm, user_id, reason, at) VALUES (?, ?, ?, ?)
               ON CONFLICT DO NOTHING""",
            *(realm, user_id, reason, time.time()),
        )
    )


async def lift(tx: Writer, realm: Realm, user_id: int) -> bool:
    return bool(await tx.run("DELETE FROM blocks WHERE realm = ? AND user_id = ?", realm, user_id))
