"""A story's whole tree at once, for maps, exports, imports and pruning."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from bot.domain.realms import SHARED, Realm
from bot.domain.setups import Setup
from bot.domain.summaries import Summary
from bot.domain.turns import Turn
from bot.store import turns
from bot.store.db.interface import Reader, Writer


class Link(NamedTuple):
    parent_id: int | None
    depth: int
    author_id: int | None


class Origin(NamedTuple):
    parent_id: int | None
    written_in: int | None


class Pinned(NamedTuple):
    """A version of a character or a world, without its text."""

    id: int
    entry_id: int
    name: str
    hash: str


class StoredReading(NamedTuple):
    reading: str  # as JSON
    skipped: bool
    summaries: list[str]  # of the runs of beats that end with it, from level 1 up


async def shape(tx: Reader, story_id: int) -> dict[int, Link]:
    """By turn. Parents come before their children, and siblings oldest first."""
    rows = await tx.all(
        "SELECT id, parent_id, depth, author_id FROM turns WHERE story_id = ? ORDER BY depth, id",
        story_id,
    )
    return {row[0]: Link(row[1], row[2], row[3]) for row in rows}


def ancestry(links: Mapping[int, Link] | Mapping[int, Origin], turn_ids: Iterable[int]) -> set[int]:
    """Those turns and all that led to them."""
    found: set[int] = set()
    turn_id: int | None
    for turn_id in turn_ids:
        while turn_id is not None and turn_id in links and turn_id not in found:
            found.add(turn_id)
            turn_id = links[turn_id].parent_id
    return found


async def all_turns(tx: Reader, story_id: int) -> Iterator[Turn]:
    """In the order of `shape`. They are parsed as they are taken, which a thread can do."""
    rows = await tx.all("SELECT * FROM turns WHERE story_id = ? ORDER BY depth, id", story_id)
    return map(turns.from_row, rows)


async def setups(tx: Reader, story_id: int) -> dict[int, str]:
    """As JSON, by id."""
    rows = await tx.all("SELECT id, setup FROM setups WHERE story_id = ?", story_id)
    return {row[0]: row[1] for row in rows}


async def unrecallable(tx: Reader, story_id: int) -> set[int]:
    rows = await tx.all(
        "SELECT turn_id FROM unrecallable JOIN turns ON turns.id = turn_id WHERE story_id = ?",
        story_id,
    )
    return {row[0] for row in rows}


async def readings(tx: Reader, story_id: int) -> dict[int, StoredReading]:
    """By the turn that closes each beat."""
    rows = await tx.all(
        "SELECT turn_id, reading, skipped FROM chronicles WHERE story_id = ?", story_id
    )
    found = {row[0]: StoredReading(row[1], bool(row[2]), []) for row in rows}
    for row in await tx.all(
        "SELECT turn_id, level, text FROM summaries WHERE story_id = ? ORDER BY level", story_id
    ):
        if row[0] in found and len(found[row[0]].summaries) == row[1] - 1:
            found[row[0]].summaries.append(row[2])
    return found


async def versions(tx: Reader, realm: Realm) -> list[Pinned]:
    """All that the realm's stories can have pinned, oldest first."""
    rows = await tx.all(
        "SELECT id, entry_id, name, hash FROM versions WHERE realm IN (?, ?) ORDER BY id",
        realm,
        SHARED,
    )
    return [Pinned(row[0], row[1], row[2], row[3]) for row in rows]


async def add_story(tx: Writer, story_id: int, realm: Realm, character_id: int) -> None:
    await tx.run(
        "INSERT INTO stories (id, realm, character_id) VALUES (?, ?, ?)",
        *(story_id, realm, character_id),
    )


async def add_setups(tx: Writer, story_id: int, setups: Iterable[tuple[int, Setup]]) -> None:
    await tx.run_many(
        "INSERT INTO setups (id, story_id, setup) VALUES (?, ?, ?)",
        [(setup_id, story_id, setup.to_json()) for setup_id, setup in setups],
    )


async def add_unrecallable(tx: Writer, turn_ids: Iterable[int]) -> None:
    await tx.run_many("INSERT INTO unrecallable VALUES (?)", ((each,) for each in turn_ids))


async def plant_records(
    tx: Writer,
    story_id: int,
    readings: Iterable[tuple[Turn, str, bool]],
    summaries: Iterable[Summary],
) -> None:
    """Readings without snapshots, which the chronicler folds with no model call."""
    await tx.run_many(
        """INSERT INTO chronicles (turn_id, story_id, beat, depth, skipped, reading)
           VALUES (?, ?, ?, ?, ?, ?)""",
        ((t.id, story_id, t.beat, t.depth, int(skipped), text) for t, text, skipped in readings),
    )
    await tx.run_many(
        """INSERT INTO summaries (turn_id, story_id, level, beat, first_depth, depth, text)
           VALUES (?, ?, ?, ?, ?, ?, ?)""",
        ((s.turn_id, story_id, *s.span, s.first_depth, s.depth, s.text) for s in summaries),
    )


async def was_private(tx: Reader, timeline_id: int) -> bool:
    """Whether its place is private, or was when it last had one."""
    return bool(await tx.value("SELECT private FROM timelines WHERE id = ?", timeline_id))


async def last_audience(tx: Reader, timeline_id: int) -> int | None:
    """That of its place, or of the last one that it had."""
    audience: int | None = await tx.value(
        "SELECT audience FROM timelines WHERE id = ?", timeline_id
    )
    return audience


async def set_private(tx: Writer, story_id: int, private: bool) -> None:
    await tx.run("UPDATE timelines SET private = ? WHERE story_id = ?", int(private), story_id)
