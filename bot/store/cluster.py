"""Changes that one process has made to stories which others play."""

import time

from bot.domain.base import Value, new_id
from bot.domain.realms import Realm
from bot.store.db.interface import Reader, Writer

KEPT_SECONDS = 3600


class Touched(Value):
    timeline_id: int
    story_id: int
    realm: Realm


class ClusterEvent(Value):
    timelines: tuple[Touched, ...] = ()
    erased_user: int | None = None


async def post(tx: Writer, notice: ClusterEvent) -> int:
    notice_id = new_id()
    await tx.run(
        "INSERT INTO notices (id, at, notice) VALUES (?, ?, ?)",
        notice_id,
        time.time(),
        notice.to_json(),
    )
    return notice_id


async def times(tx: Reader) -> dict[int, float]:
    """All of them, since ids do not come in the order of the commits."""
    return {row[0]: row[1] for row in await tx.all("SELECT id, at FROM notices")}


async def get(tx: Reader, notice_id: int) -> ClusterEvent:
    stored = await tx.value("SELECT notice FROM notices WHERE id = ?", notice_id)
    return ClusterEvent.model_validate_json(stored)


async def drop_before(tx: Writer, at: float) -> None:
    await tx.run("DELETE FROM notices WHERE at < ?", at)
