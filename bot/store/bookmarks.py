"""How far each story's place has been read, so that what was missed can be fetched."""

import time
from collections.abc import Iterable
from dataclasses import dataclass

from bot.domain.realms import Realm
from bot.store.db.interface import Reader, Writer


@dataclass(frozen=True)
class Bookmark:
    timeline_id: int
    realm: Realm
    place_id: int
    read_to: int  # a message
    since: float  # nothing earlier is this story's to fetch or to tidy
    played_at: float


async def _select(tx: Reader, condition: str, *values: object) -> list[Bookmark]:
    rows = await tx.all(
        f"""SELECT id, realm, place_id, read_to, listening_since, played_at FROM timelines
            WHERE place_id IS NOT NULL AND listening_since IS NOT NULL AND {condition}""",
        *values,
    )
    return [Bookmark(row[0], row[1], row[2], row[3], row[4], row[5]) for row in rows]


async def at_place(tx: Reader, realm: Realm, place_id: int) -> Bookmark | None:
    return next(iter(await _select(tx, "realm = ? AND place_id = ?", realm, place_id)), None)


async def of_realm(tx: Reader, realm: Realm) -> list[Bookmark]:
    return await _select(tx, "realm = ? ORDER BY played_at DESC", realm)


async def of_dms(tx: Reader, played_since: float, limit: int) -> list[Bookmark]:
    condition = "realm LIKE 'dm:%' AND played_at > ? ORDER BY played_at DESC LIMIT ?"
    return await _select(tx, condition, played_since, limit)


async def advance(tx: Writer, read: Iterable[tuple[Realm, int, int]]) -> None:
    """Each is a realm, a place and a message."""
    await tx.run_many(
        "UPDATE timelines SET read_to = ? WHERE realm = ? AND place_id = ? AND read_to < ?",
        [(message_id, realm, place_id, message_id) for realm, place_id, message_id in read],
    )


async def begin_where_unset(tx: Writer) -> None:
    await tx.run(
        "UPDATE timelines SET listening_since = ? WHERE listening_since IS NULL", time.time()
    )


async def begin_anew(tx: Writer, timeline_id: int) -> None:
    await tx.run("UPDATE timelines SET listening_since = ? WHERE id = ?", time.time(), timeline_id)


async def begin_anew_for(tx: Writer, user_id: int, realm: Realm | None = None) -> None:
    """In their stories. It keeps no record of who they are, so it also serves an erasure."""
    await tx.run(
        """UPDATE timelines SET listening_since = ? WHERE realm LIKE ?
           AND (owner_id = ? OR id IN (SELECT timeline_id FROM inbox WHERE author_id = ?))""",
        *(time.time(), realm or "%", user_id, user_id),
    )
