"""Timelines and their paths. Every change of a path goes through `extend` or `move`."""

import json
import time
from collections.abc import Mapping, Sequence

from bot.domain.base import new_id
from bot.domain.realms import Place, Realm
from bot.domain.story_settings import StorySettings
from bot.domain.timelines import Binding, PendingReply, Timeline
from bot.domain.turns import Turn
from bot.errors import NotFound
from bot.store import bookmarks, turns
from bot.store.db.interface import Reader, Row, Writer

MAX_REDO = 100

_SELECT = """SELECT timelines.*, stories.character_id,
                 EXISTS (SELECT 1 FROM writing_first WHERE timeline_id = timelines.id) AS first_on
             FROM timelines JOIN stories ON stories.id = timelines.story_id"""


class Stale(Exception):
    """The timeline changed after it was read."""


def _from_row(row: Row) -> Timeline:
    placed = row["place_id"] is not None
    settings = StorySettings.model_validate_json(row["settings"])
    return Timeline(
        id=row["id"],
        story_id=row["story_id"],
        realm=row["realm"],
        owner_id=row["owner_id"],
        character_id=row["character_id"],
        title=row["title"],
        place=Place(row["place_id"], row["audience"], bool(row["private"])) if placed else None,
        head_id=row["head_id"],
        depth=row["depth"],
        revision=row["revision"],
        redo=tuple(json.loads(row["redo"])),
        pending=PendingReply.model_validate_json(row["owed"]) if row["owed"] else None,
        undelivered=bool(row["undelivered"]),
        settings=settings.but(writes_first="on") if row["first_on"] else settings,
        played_at=row["played_at"],
        paused=bool(row["paused"]),
        binding=row["binding"],
        placed_at=row["placed_at"],
        moved_at=row["moved_at"],
        moved_by=row["moved_by"],
        answers={int(each): answers for each, answers in json.loads(row["answers"]).items()},
    )


async def _select(tx: Reader, condition: str, *values: object) -> list[Timeline]:
    return [_from_row(row) for row in await tx.all(f"{_SELECT} WHERE {condition}", *values)]


async def get(tx: Reader, timeline_id: int) -> Timeline:
    for timeline in await _select(tx, "timelines.id = ?", timeline_id):
        return timeline
    raise NotFound(turns.DELETED)


async def at_place(tx: Reader, realm: Realm, place_id: int) -> Timeline | None:
    found = await _select(tx, "timelines.realm = ? AND place_id = ?", realm, place_id)
    return found[0] if found else None


async def bound_in(tx: Reader, realm: Realm) -> list[Timeline]:
    """The one last played comes first."""
    condition = "timelines.realm = ? AND binding IS NOT NULL ORDER BY played_at DESC"
    return await _select(tx, condition, realm)


async def of_owner(tx: Reader, realm: Realm, owner_id: int) -> list[Timeline]:
    """The one last played comes first."""
    return await _select(
        tx, "timelines.realm = ? AND owner_id = ? ORDER BY played_at DESC", realm, owner_id
    )


async def of_guest(tx: Reader, realm: Realm, user_id: int) -> list[Timeline]:
    """Only those with a place, since nobody but the owner can reopen one."""
    return await _select(
        tx,
        """timelines.realm = ? AND owner_id <> ? AND place_id IS NOT NULL AND EXISTS
           (SELECT 1 FROM seats WHERE timeline_id = timelines.id AND seats.user_id = ?
            AND standing = 'seated') ORDER BY played_at DESC""",
        *(realm, user_id, user_id),
    )


async def of_story(tx: Reader, story_id: int) -> list[Timeline]:
    return await _select(tx, "story_id = ? ORDER BY timelines.id", story_id)


async def places_played_since(tx: Reader, since: float) -> list[tuple[Realm, int]]:
    """The one last played comes last."""
    rows = await tx.all(
        """SELECT realm, place_id FROM timelines WHERE place_id IS NOT NULL AND played_at > ?
           ORDER BY played_at""",
        since,
    )
    return [(row[0], row[1]) for row in rows]


async def unfinished(tx: Reader) -> list[Timeline]:
    """Those that were owed a reply, or its delivery, when the program last stopped."""
    return await _select(
        tx,
        """place_id IS NOT NULL AND (owed IS NOT NULL OR undelivered = 1 OR failed IS NOT NULL
           OR timelines.id IN (SELECT timeline_id FROM inbox WHERE waiting = 1))""",
    )


async def add(
    tx: Writer,
    realm: Realm,
    owner_id: int,
    title: str,
    head: Turn,
    settings: StorySettings,
    *,
    copying: int | None = None,
) -> Timeline:
    """A new timeline that ends at `head`. `copying` names one that shares some of its path."""
    timeline_id = new_id()
    await tx.run(
        """INSERT INTO timelines
           (id, story_id, realm, owner_id, title, head_id, depth, settings, played_at)
           VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)""",
        *(timeline_id, head.story_id, realm, owner_id, title),
        *(head.id, head.depth, settings.to_json(), time.time()),
    )
    await tx.run(
        """INSERT INTO path (timeline_id, depth, turn_id)
           SELECT ?, depth, turn_id FROM path WHERE timeline_id = ? AND depth <= ?""",
        timeline_id,
        copying,
        head.depth,
    )
    await _lay_path(tx, timeline_id, head)
    return await get(tx, timeline_id)


async def extend(tx: Writer, timeline: Timeline, turn: Turn) -> Timeline:
    """Stores a new turn and makes it the head."""
    await turns.add(tx, [turn])
    await tx.run("UPDATE turns SET written_in = ? WHERE id = ?", timeline.id, turn.id)
    return await move(tx, timeline, turn)


async def move(tx: Writer, timeline: Timeline, head: Turn, redo: Sequence[int] = ()) -> Timeline:
    """Makes any turn of the story the head, or raises Stale. No reply is owed afterwards."""
    if not await tx.run(
        """UPDATE timelines SET head_id = ?, depth = ?, revision = revision + 1, redo = ?,
                                owed = NULL, failed = NULL, undelivered = 0, played_at = ?
           WHERE id = ? AND revision = ?""",
        *(head.id, head.depth, json.dumps(list(redo[-MAX_REDO:])), time.time()),
        *(timeline.id, timeline.revision),
    ):
        raise Stale
    await _lay_path(tx, timeline.id, head)
    return await get(tx, timeline.id)


async def _lay_path(tx: Writer, timeline_id: int, head: Turn) -> None:
    await tx.run("DELETE FROM path WHERE timeline_id = ? AND depth > ?", timeline_id, head.depth)
    # Walks up from the head only until it meets the path that is already there. With `=` in place
    # of BETWEEN, SQLite would pass over the narrow index and read every turn's whole row. With
    # joins in place of the subqueries, PostgreSQL might read the whole story at each step.
    await tx.run(
        """WITH RECURSIVE walk (id, depth) AS (
               SELECT id, depth FROM turns WHERE id = ?
               UNION ALL
               SELECT (SELECT parent_id FROM turns WHERE turns.id BETWEEN walk.id AND walk.id),
                      depth - 1
               FROM walk WHERE id <> COALESCE(
                   (SELECT turn_id FROM path WHERE timeline_id = ? AND path.depth = walk.depth), 0))
           INSERT INTO path (timeline_id, depth, turn_id)
           SELECT ?, depth, id FROM walk WHERE id IS NOT NULL ORDER BY depth
           ON CONFLICT (timeline_id, depth) DO UPDATE SET turn_id = excluded.turn_id""",
        head.id,
        timeline_id,
        timeline_id,
    )


async def put_at(tx: Writer, timeline: Timeline, place: Place) -> Timeline:
    """Binds the timeline to a place. One that was there keeps its story and loses the place."""
    await vacate(tx, timeline.realm, place.id)
    await tx.run(
        """UPDATE timelines SET place_id = ?, audience = ?, private = ?, played_at = ?,
                                placed_at = ? WHERE id = ?""",
        *(place.id, place.audience, int(place.private), time.time(), new_id(), timeline.id),
    )
    await set_binding(tx, timeline.id, None)
    await tx.run("DELETE FROM writing_first WHERE timeline_id = ?", timeline.id)
    await bookmarks.begin_anew(tx, timeline.id)
    for table in ("posts", "shown_pictures"):  # they lie in the place that it had before
        await tx.run(f"DELETE FROM {table} WHERE timeline_id = ?", timeline.id)
    return await get(tx, timeline.id)


async def set_moved(tx: Writer, timeline_id: int, at: int, by: int | None) -> None:
    await tx.run(
        "UPDATE timelines SET moved_at = ?, moved_by = ? WHERE id = ?", at, by, timeline_id
    )


async def vacate(tx: Writer, realm: Realm, place_id: int) -> None:
    await tx.run(
        """DELETE FROM writing_first
           WHERE timeline_id IN (SELECT id FROM timelines WHERE realm = ? AND place_id = ?)""",
        *(realm, place_id),
    )
    await tx.run(
        """UPDATE timelines SET place_id = NULL, owed = NULL, undelivered = 0, binding = NULL,
                                revision = revision + 1
           WHERE realm = ? AND place_id = ?""",
        realm,
        place_id,
    )


async def owe(tx: Writer, timeline_id: int, pending: PendingReply | None) -> None:
    await tx.run(
        "UPDATE timelines SET owed = ? WHERE id = ?",
        pending.to_json() if pending else None,
        timeline_id,
    )


async def give_up(tx: Writer, timeline_id: int) -> None:
    """The reply is no longer owed, unless the program stops before `settle_failure`."""
    await tx.run(
        "UPDATE timelines SET failed = COALESCE(owed, failed), owed = NULL WHERE id = ?",
        timeline_id,
    )


async def settle_failure(tx: Writer, timeline_id: int, *, owe_again: bool) -> None:
    owed = "COALESCE(owed, failed)" if owe_again else "owed"
    await tx.run(
        f"UPDATE timelines SET owed = {owed}, failed = NULL WHERE id = ? AND failed IS NOT NULL",
        timeline_id,
    )


async def touch(tx: Writer, timeline_id: int) -> None:
    await tx.run("UPDATE timelines SET played_at = ? WHERE id = ?", time.time(), timeline_id)


async def set_undelivered(tx: Writer, timeline_id: int, undelivered: bool) -> None:
    await tx.run("UPDATE timelines SET undelivered = ? WHERE id = ?", int(undelivered), timeline_id)


async def set_settings(tx: Writer, timeline_id: int, settings: StorySettings) -> None:
    await tx.run("UPDATE timelines SET settings = ? WHERE id = ?", settings.to_json(), timeline_id)


async def set_paused(tx: Writer, timeline_id: int, paused: bool) -> None:
    await tx.run("UPDATE timelines SET paused = ? WHERE id = ?", int(paused), timeline_id)
    if not paused:  # what was written during the pause is no part of the story
        await bookmarks.begin_anew(tx, timeline_id)


async def set_owner(tx: Writer, timeline_id: int, owner_id: int) -> None:
    timeline = await get(tx, timeline_id)
    if timeline.owner_id != owner_id and not timeline.binding:
        await set_settings(tx, timeline_id, timeline.settings.for_others())
        await tx.run("DELETE FROM writing_first WHERE timeline_id = ?", timeline_id)
    await tx.run("UPDATE timelines SET owner_id = ? WHERE id = ?", owner_id, timeline_id)


async def set_binding(
    tx: Writer,
    timeline_id: int,
    binding: Binding | None,
    answers: Mapping[int, Binding] | None = None,
) -> None:
    await tx.run(
        "UPDATE timelines SET binding = ?, answers = ? WHERE id = ?",
        *(binding, json.dumps(answers or {}), timeline_id),
    )


async def delete(tx: Writer, timeline: Timeline, heir: int | None = None) -> None:
    """Its turns stay, for `pruning`. Checkpoints that were saved in it pass to the `heir`."""
    await tx.run("DELETE FROM timelines WHERE id = ?", timeline.id)
    await tx.run(
        "UPDATE checkpoints SET saved_in = ? WHERE story_id = ? AND saved_in = ?",
        *(heir or timeline.id, timeline.story_id, timeline.id),
    )
    await turns.note_change(tx, timeline.story_id)
