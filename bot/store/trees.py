"""A story's whole tree at once, for maps, exports and imports, and who may see its parts."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from bot.domain.realms import SHARED, Realm
from bot.domain.setups import Setup
from bot.domain.summaries import Summary
from bot.domain.timelines import Timeline
from bot.domain.turns import Turn
from bot.store import seats, turns
from bot.store.db.interface import Reader, Writer

# A timeline that the user plays in, or can read from here.
_READABLE = """(owner_id = ? OR audience = ? OR EXISTS (SELECT 1 FROM seats WHERE
    timeline_id = timelines.id AND seats.user_id = ? AND standing = 'seated'))"""
# An imported turn, or a first scene, is its first timeline's.
_HOME = "COALESCE(written_in, (SELECT MIN(id) FROM timelines WHERE story_id = turns.story_id))"
# A turn off this path, from no such timeline.
_UNSEEN = f"""written_in <> ?
    AND NOT EXISTS (SELECT 1 FROM path WHERE timeline_id = ? AND path.depth = turns.depth
                    AND turn_id = turns.id)
    AND NOT EXISTS (SELECT 1 FROM timelines WHERE timelines.id = written_in AND {_READABLE})"""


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
    """All that the realm's stories can have pinned, oldest first. Shared ones come last."""
    rows = await tx.all(
        """SELECT id, entry_id, name, hash FROM versions WHERE realm IN (?, ?)
           ORDER BY private DESC, id""",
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
    await tx.run_many(
        "INSERT INTO unrecallable (turn_id) VALUES (?)", ((each,) for each in turn_ids)
    )


async def plant_records(
    tx: Writer,
    story_id: int,
    readings: Iterable[tuple[Turn, str, bool]],
    summaries: Iterable[Summary],
) -> None:
    """Readings without snapshots, which the state worker folds with no model call."""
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


# A story's branches share one tree, but not their readers.


async def _unseen(
    tx: Reader, here: Timeline, user_id: int, among: str, key: int | None
) -> set[int]:
    rows = await tx.all(
        f"SELECT id FROM turns WHERE {among} AND {_UNSEEN}",
        *(key, here.id, here.id, user_id, here.place.audience if here.place else None, user_id),
    )
    return {row[0] for row in rows}


async def unseen_turns(tx: Reader, here: Timeline, user_id: int) -> set[int]:
    return await _unseen(tx, here, user_id, "story_id = ?", here.story_id)


async def unseen_saved(tx: Reader, here: Timeline, user_id: int) -> set[int]:
    """Of the turns that checkpoints name."""
    saved = "id IN (SELECT turn_id FROM checkpoints WHERE checkpoints.story_id = ?)"
    return await _unseen(tx, here, user_id, saved, here.story_id)


async def closed_timelines(tx: Reader, here: Timeline, user_id: int) -> set[int]:
    """The story's other timelines that the user can neither play in nor read."""
    rows = await tx.all(
        f"""SELECT id FROM timelines WHERE story_id = ? AND id <> ?
            AND NOT COALESCE({_READABLE}, FALSE)""",
        *(here.story_id, here.id, user_id, here.place.audience if here.place else None, user_id),
    )
    return {row[0] for row in rows}


async def home_timeline(tx: Reader, turn: Turn) -> int | None:
    """The timeline in which it was written, which may since have been deleted."""
    found: int | None = await tx.value(f"SELECT {_HOME} FROM turns WHERE id = ?", turn.id)
    return found


async def others_built_on(tx: Reader, turn: Turn, user_id: int) -> bool:
    """Whether another player did anything from that turn on, outside the user's own timelines.

    Undone turns count, since a redo or a checkpoint brings them back.
    """
    return bool(
        await tx.value(
            f"""WITH RECURSIVE later (id) AS (
                    SELECT id FROM turns WHERE id = ?
                    UNION ALL
                    SELECT turns.id FROM later JOIN turns ON turns.parent_id = later.id)
                SELECT 1 FROM later JOIN turns ON turns.id = later.id
                WHERE author_id <> ?
                AND {_HOME} IN (SELECT id FROM timelines WHERE story_id = ? AND owner_id <> ?)
                LIMIT 1""",
            *(turn.id, user_id, turn.story_id, user_id),
        )
    )


async def takes(tx: Reader, here: Timeline, turn: Turn) -> list[int]:
    """Those that the whole table may see: one from elsewhere may tell a player's own memories."""
    found = await turns.takes(tx, turn)
    if len(found) > 1:
        for user_id in {here.owner_id, *(each.user_id for each in await seats.seated(tx, here.id))}:
            unseen = await _unseen(tx, here, user_id, "parent_id = ?", turn.parent_id)
            found = [each for each in found if each == turn.id or each not in unseen]
    return found


# Where a story's turns were written and shown.


class Written(NamedTuple):
    setup_id: int
    timeline_id: int | None  # None for the opening, and for imported turns


async def written_places(tx: Reader, story_id: int) -> dict[int, Written]:
    """By turn, oldest first."""
    rows = await tx.all(
        "SELECT id, setup_id, written_in FROM turns WHERE story_id = ? ORDER BY id", story_id
    )
    return {row[0]: Written(row[1], row[2]) for row in rows}


async def shown_turns(tx: Reader, story_id: int) -> dict[int, list[int]]:
    """By timeline, the turns that the bot has posted in its latest place, in that order."""
    rows = await tx.all(
        """SELECT timeline_id, turn_id FROM posts WHERE turn_id IS NOT NULL AND timeline_id IN
           (SELECT id FROM timelines WHERE story_id = ?) ORDER BY message_id""",
        story_id,
    )
    found: dict[int, list[int]] = {}
    for row in rows:
        found.setdefault(row[0], []).append(row[1])
    return found
