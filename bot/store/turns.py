"""Stories, their setups and their trees of turns."""

from collections.abc import Callable, Iterable, Sequence

from bot.domain.base import new_id
from bot.domain.setups import Setup
from bot.domain.turns import Carried, Kind, Traits, Turn
from bot.errors import NotFound
from bot.store.db.interface import Reader, Row, Writer, marks

DELETED = "That story has been deleted. Begin another with /play."


def kinds(wanted: Callable[[Traits], bool]) -> str:
    """The kinds of turn that have a trait, as a list for SQL's `IN`."""
    return f"({', '.join(repr(kind.value) for kind in Kind if wanted(kind.traits))})"


BY_PLAYER = kinds(lambda each: each.by_player)
PRIVATE = kinds(lambda each: each.private)  # an index has the same list
_BY_CHARACTER = kinds(lambda each: each.by_character)


def from_row(row: Row) -> Turn:
    return Turn(
        id=row["id"],
        story_id=row["story_id"],
        parent_id=row["parent_id"],
        depth=row["depth"],
        kind=Kind(row["kind"]),
        speaker=row["speaker"],
        text=row["text"],
        direction=row["direction"],
        field=row["field"],
        author_id=row["author_id"],
        character_id=row["character_id"],
        setup_id=row["setup_id"],
        beat=row["beat"],
        beat_start=row["beat_start"],
        closes_beat=bool(row["closes_beat"]),
        carried=Carried.model_validate_json(row["carried"]),
        at=row["at"],
        for_model=row["for_model"],
        to_player=row["to_player"],
    )


async def changes(tx: Reader, story_id: int) -> int | None:
    """How often the story's text has been corrected; None once it is deleted."""
    count: int | None = await tx.value("SELECT changes FROM stories WHERE id = ?", story_id)
    return count


async def note_change(tx: Writer, story_id: int) -> None:
    """Whatever background work has read of the story can no longer be committed."""
    await tx.run("UPDATE stories SET changes = changes + 1 WHERE id = ?", story_id)


async def ids_after(tx: Reader, story_id: int, after: int) -> list[int]:
    """Oldest first, of every branch."""
    rows = await tx.all(
        "SELECT id FROM turns WHERE story_id = ? AND id > ? ORDER BY id", story_id, after
    )
    return [row[0] for row in rows]


async def posters(tx: Reader, timeline_id: int, first: int) -> set[str]:
    """The names under which players have posted on the path, from that depth on."""
    rows = await tx.all(
        f"""SELECT DISTINCT speaker FROM path JOIN turns ON turns.id = path.turn_id
            WHERE timeline_id = ? AND path.depth >= ? AND kind IN {BY_PLAYER}""",
        *(timeline_id, first),
    )
    return {row[0] for row in rows}


async def add_setup(tx: Writer, story_id: int, setup: Setup) -> int:
    setup_id = new_id()
    await tx.run(
        "INSERT INTO setups (id, story_id, setup) VALUES (?, ?, ?)",
        setup_id,
        story_id,
        setup.to_json(),
    )
    return setup_id


async def setup(tx: Reader, setup_id: int) -> Setup:
    stored = await tx.value("SELECT setup FROM setups WHERE id = ?", setup_id)
    return Setup.model_validate_json(stored)


async def setups(tx: Reader, setup_ids: Sequence[int]) -> dict[int, Setup]:
    rows = await tx.all(
        f"SELECT id, setup FROM setups WHERE id IN ({marks(setup_ids)})", *setup_ids
    )
    return {row[0]: Setup.model_validate_json(row[1]) for row in rows}


async def players_on_path(tx: Reader, timeline_id: int) -> set[int]:
    rows = await tx.all(
        """SELECT setup FROM setups WHERE id IN (SELECT setup_id FROM path
           JOIN turns ON turns.id = path.turn_id WHERE timeline_id = ?)""",
        timeline_id,
    )
    return {each.user_id for row in rows for each in Setup.model_validate_json(row[0]).players}


async def add(tx: Writer, turns: Iterable[Turn]) -> None:
    await tx.run_many(
        """INSERT INTO turns (id, story_id, parent_id, depth, kind, author_id, setup_id, beat,
                              beat_start, closes_beat, at, carried, character_id, speaker, field,
                              direction, text, for_model, to_player)
           VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
        (
            (
                *(t.id, t.story_id, t.parent_id, t.depth, t.kind.value, t.author_id, t.setup_id),
                *(t.beat, t.beat_start, int(t.closes_beat), t.at, t.carried.to_json()),
                *(t.character_id, t.speaker, t.field, t.direction, t.text, t.for_model),
                t.to_player,
            )
            for t in turns
        ),
    )


async def get(tx: Reader, turn_id: int) -> Turn:
    row = await tx.one("SELECT * FROM turns WHERE id = ?", turn_id)
    if row is None:
        raise NotFound(DELETED)
    return from_row(row)


async def get_many(tx: Reader, turn_ids: Sequence[int]) -> list[Turn]:
    rows = await tx.all(
        f"SELECT * FROM turns WHERE id IN ({marks(turn_ids)}) ORDER BY depth", *turn_ids
    )
    return [from_row(row) for row in rows]


async def on_path(tx: Reader, timeline_id: int, first: int, last: int) -> list[Turn]:
    """The timeline's turns between two depths, both included, oldest first."""
    rows = await tx.all(
        """SELECT turns.* FROM path JOIN turns ON turns.id = path.turn_id
           WHERE path.timeline_id = ? AND path.depth BETWEEN ? AND ? ORDER BY path.depth""",
        timeline_id,
        first,
        last,
    )
    return [from_row(row) for row in rows]


async def path_ids(tx: Reader, timeline_id: int) -> list[int]:
    rows = await tx.all(
        "SELECT turn_id FROM path WHERE timeline_id = ? ORDER BY depth", timeline_id
    )
    return [row[0] for row in rows]


async def is_on_path(tx: Reader, timeline_id: int, turn: Turn) -> bool:
    found = await tx.value(
        "SELECT turn_id FROM path WHERE timeline_id = ? AND depth = ?", timeline_id, turn.depth
    )
    return bool(found == turn.id)


async def takes(tx: Reader, turn: Turn) -> list[int]:
    """A reply and its sibling replies, oldest first."""
    rows = await tx.all(
        """SELECT id FROM turns
           WHERE id = ? OR (parent_id = ? AND kind = 'reply' AND text <> '') ORDER BY id""",
        turn.id,
        turn.parent_id,
    )
    return [row[0] for row in rows]


async def correct(tx: Writer, turn: Turn, text: str, direction: str = "") -> None:
    """Changes a turn's words on every branch. The caller drops what was derived from them."""
    await tx.run(
        "UPDATE turns SET text = ?, direction = ?, for_model = '' WHERE id = ?",
        *(text, direction, turn.id),
    )
    await note_change(tx, turn.story_id)
    await tx.run(
        """UPDATE timelines SET revision = revision + 1 WHERE story_id = ? AND EXISTS
           (SELECT 1 FROM path WHERE timeline_id = timelines.id AND depth = ? AND turn_id = ?)""",
        turn.story_id,
        turn.depth,
        turn.id,
    )


async def latest_by_character(tx: Reader, timeline_id: int) -> Turn | None:
    row = await tx.one(
        f"""SELECT turns.* FROM path JOIN turns ON turns.id = path.turn_id
            WHERE timeline_id = ? AND kind IN {_BY_CHARACTER} AND text <> ''
            ORDER BY path.depth DESC LIMIT 1""",
        timeline_id,
    )
    return None if row is None else from_row(row)


async def latest_in_the_open(tx: Reader, timeline_id: int) -> Turn:
    row = await tx.one(
        f"""SELECT turns.* FROM path JOIN turns ON turns.id = path.turn_id
            WHERE timeline_id = ? AND kind NOT IN {PRIVATE} ORDER BY path.depth DESC LIMIT 1""",
        timeline_id,
    )
    if row is None:
        raise NotFound(DELETED)
    return from_row(row)


async def setup_at(tx: Reader, turn_id: int) -> Setup:
    stored = await tx.value(
        "SELECT setup FROM turns JOIN setups ON setups.id = setup_id WHERE turns.id = ?", turn_id
    )
    if stored is None:
        raise NotFound(DELETED)
    return Setup.model_validate_json(stored)


async def fork_depth(tx: Reader, timeline_id: int, turn: Turn) -> int:
    """The depth of the first turn that the timeline would lose by moving to `turn`."""
    shared: int = await tx.value(
        """WITH RECURSIVE walk (id, depth) AS (
               SELECT id, depth FROM turns WHERE id = ?
               UNION ALL
               SELECT (SELECT parent_id FROM turns WHERE turns.id = walk.id), depth - 1
               FROM walk WHERE id <> COALESCE(
                   (SELECT turn_id FROM path WHERE timeline_id = ? AND path.depth = walk.depth), 0))
           SELECT MIN(depth) FROM walk WHERE id IS NOT NULL""",
        turn.id,
        timeline_id,
    )
    return shared + 1


async def others_wrote(
    tx: Reader, timeline_id: int, user_id: int, depth: int, *, whispers: bool = True
) -> bool:
    """Whether another player did anything on the path at that depth or later."""
    return bool(
        await tx.value(
            f"""SELECT 1 FROM path JOIN turns ON turns.id = path.turn_id
                WHERE timeline_id = ? AND path.depth >= ? AND author_id <> ?
                {"" if whispers else f"AND kind NOT IN {PRIVATE}"} LIMIT 1""",
            *(timeline_id, depth, user_id),
        )
    )


async def latest_post_depth(tx: Reader, timeline_id: int, before: int) -> int | None:
    depth: int | None = await tx.value(
        f"""SELECT path.depth FROM path JOIN turns ON turns.id = path.turn_id
            WHERE timeline_id = ? AND path.depth < ? AND kind IN {BY_PLAYER}
            ORDER BY path.depth DESC LIMIT 1""",
        timeline_id,
        before,
    )
    return depth


async def retell(tx: Writer, turn: Turn) -> None:
    """Stores a proxy's name and wording. Unlike a correction, it makes no reply stale."""
    await tx.run(
        "UPDATE turns SET speaker = ?, text = ?, direction = ? WHERE id = ?",
        *(turn.speaker, turn.text, turn.direction, turn.id),
    )
    await tx.run("UPDATE stories SET changes = changes + 1 WHERE id = ?", turn.story_id)
