"""What admins and moderators have done. Record it in the transaction that does it."""

import time
from dataclasses import dataclass

from bot.domain.base import new_id
from bot.domain.realms import Actor, Realm
from bot.store.db.interface import Reader, Writer


@dataclass(frozen=True)
class AuditEntry:
    user_id: int
    at: float
    action: str
    subject: str


async def record(tx: Writer, actor: Actor, action: str, subject: str) -> None:
    """`subject` gives users as <@id>, roles as <@&id> and places as <#id>, and no story text."""
    await tx.run(
        "INSERT INTO audit (id, realm, user_id, at, action, subject) VALUES (?, ?, ?, ?, ?, ?)",
        *(new_id(), actor.realm, actor.user_id, time.time(), action, subject),
    )


async def latest(
    tx: Reader, realm: Realm, most: int, user_id: int | None = None
) -> list[AuditEntry]:
    """Newest first, by anyone or by that user."""
    whose, values = ("AND user_id = ?", [user_id]) if user_id else ("", [])
    rows = await tx.all(
        f"""SELECT user_id, at, action, subject FROM audit WHERE realm = ? {whose}
            ORDER BY id DESC LIMIT ?""",
        *(realm, *values, most),
    )
    return [AuditEntry(row[0], row[1], row[2], row[3]) for row in rows]
