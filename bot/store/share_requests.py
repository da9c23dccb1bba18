"""Members' requests to share one version of a character with their server."""

import time
from dataclasses import dataclass
from typing import Literal

from bot.domain.base import DAY, new_id
from bot.domain.realms import Actor, Realm
from bot.store.db.interface import Reader, Writer

Outcome = Literal["waiting", "approved", "declined", "withdrawn"]

KEPT_SECONDS = 30 * DAY  # of one that is settled


@dataclass(frozen=True)
class ShareRequest:
    id: int
    realm: Realm
    user_id: int
    entry_id: int
    version_id: int
    at: float
    outcome: Outcome = "waiting"
    decided_by: int | None = None
    posted_channel_id: int | None = None
    posted_message_id: int | None = None


async def _select(tx: Reader, realm: Realm, condition: str, *values: object) -> list[ShareRequest]:
    """Oldest first."""
    rows = await tx.all(
        f"SELECT * FROM share_requests WHERE realm = ? AND {condition} ORDER BY id", realm, *values
    )
    return [ShareRequest(*(row[name] for name in ShareRequest.__match_args__)) for row in rows]


async def get(tx: Reader, realm: Realm, request_id: int) -> ShareRequest | None:
    return next(iter(await _select(tx, realm, "id = ?", request_id)), None)


async def waiting(tx: Reader, realm: Realm) -> list[ShareRequest]:
    return await _select(tx, realm, "outcome = 'waiting'")


async def of_user(tx: Reader, actor: Actor) -> list[ShareRequest]:
    return await _select(tx, actor.realm, "user_id = ?", actor.user_id)


async def settled_but_posted(tx: Reader, realm: Realm) -> list[ShareRequest]:
    return await _select(tx, realm, "outcome <> 'waiting' AND posted_message_id IS NOT NULL")


async def add(tx: Writer, actor: Actor, entry_id: int, version_id: int) -> ShareRequest:
    made = ShareRequest(new_id(), actor.realm, actor.user_id, entry_id, version_id, time.time())
    await tx.run(
        """DELETE FROM share_requests WHERE realm = ? AND at < ?
           AND outcome <> 'waiting' AND posted_message_id IS NULL""",
        *(actor.realm, made.at - KEPT_SECONDS),
    )
    await tx.run(
        """INSERT INTO share_requests (id, realm, user_id, entry_id, version_id, at, outcome)
           VALUES (?, ?, ?, ?, ?, ?, ?)""",
        *(made.id, made.realm, made.user_id, entry_id, version_id, made.at, made.outcome),
    )
    return made


async def settle(tx: Writer, request_id: int, outcome: Outcome, by: int) -> None:
    await tx.run(
        "UPDATE share_requests SET outcome = ?, decided_by = ? WHERE id = ?",
        *(outcome, by, request_id),
    )


async def withdraw(tx: Writer, realm: Realm, entry_id: int) -> int | None:
    """Returns the version that was waiting, if one was."""
    version_id: int | None = await tx.value(
        """UPDATE share_requests SET outcome = 'withdrawn'
           WHERE realm = ? AND entry_id = ? AND outcome = 'waiting' RETURNING version_id""",
        *(realm, entry_id),
    )
    return version_id


async def set_posted(
    tx: Writer, request_id: int, channel_id: int | None, message_id: int | None
) -> None:
    await tx.run(
        "UPDATE share_requests SET posted_channel_id = ?, posted_message_id = ? WHERE id = ?",
        *(channel_id, message_id, request_id),
    )
