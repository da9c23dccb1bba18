"""Memories and their tellings. What may enter a prompt is decided here, by `recallable`."""

from collections.abc import Container, Iterable, Sequence

from bot.domain.base import new_id
from bot.domain.memories import MAX_MEMORIES, MemoryMode, Owner, Telling
from bot.domain.realms import Actor, Realm
from bot.domain.timelines import Timeline
from bot.domain.turns import Turn
from bot.store import recall_index
from bot.store.db.interface import Reader, Row, Writer, marks

# Takes a timeline and the last depth that counts.
_ON_PATH = """EXISTS (SELECT 1 FROM turns JOIN path ON path.depth = turns.depth
                      WHERE turns.id = tellings.turn_id AND path.turn_id = turns.id
                      AND path.timeline_id = ? AND path.depth <= ?)"""
_ON_ANY_PATH = """EXISTS (SELECT 1 FROM turns JOIN timelines ON timelines.story_id = turns.story_id
                          JOIN path ON path.timeline_id = timelines.id AND path.depth = turns.depth
                          WHERE turns.id = tellings.turn_id AND path.turn_id = turns.id)"""
_LIVE = f"((tellings.turn_id IS NULL AND held = 1 AND kept = 1) OR {_ON_ANY_PATH})"
_OF_USER = "user_id = ? AND realm = ?"
_ELSEWHERE = "COALESCE(story_id, 0) <> ?"


def _from_row(row: Row) -> Telling:
    plain = ("memory_id", "character_id", "text", "at", "kind", "feeling", "story_id", "turn_id")
    return Telling(
        owner=Owner(row["realm"], row["user_id"], row["persona_id"]),
        kept=bool(row["kept"]),
        pinned=bool(row["pinned"]),
        **{name: row[name] for name in (*plain, "source_id", "audience", "replaces_id", "due_at")},
        situations=row["situations"],
    )


async def _select(tx: Reader, condition: str, *values: object) -> list[Telling]:
    rows = await tx.all(
        f"""SELECT tellings.*, realm, user_id, persona_id, kept, pinned
            FROM memories JOIN tellings ON memory_id = memories.id
            WHERE {condition} ORDER BY at, tellings.id""",
        *values,
    )
    return [_from_row(row) for row in rows]


async def recallable(
    tx: Reader, owner: Owner, character_id: int, timeline: Timeline, depth: int, *, anywhere: bool
) -> list[Telling]:
    """Those on the path, and kept ones of other stories: from this audience, or from `anywhere`.

    A story that is reopened in another channel takes along only those of whoever did that.
    """
    place = timeline.place
    audience = place.audience if place else None
    mover = timeline.owner_id if timeline.moved_by is None else timeline.moved_by
    follow = anywhere or owner.user_id == mover or bool(place and place.private)
    return await _select(
        tx,
        f"""{_OF_USER} AND persona_id = ? AND character_id = ?
            AND (((? = 1 OR audience = ?) AND {_ON_PATH})
                 OR (kept = 1 AND {_ELSEWHERE} AND (? = 1 OR audience = ?) AND {_LIVE}))""",
        *(owner.user_id, owner.realm, owner.persona_id, character_id),
        *(int(follow), audience, timeline.id, depth, timeline.story_id, int(anywhere), audience),
    )


async def live(tx: Reader, actor: Actor | Owner, here: Timeline | None = None) -> list[Telling]:
    """A user's that have not been undone. Of the story `here`, only those on that branch."""
    story_id, *path = (here.story_id, here.id, here.depth) if here else (-1, -1, -1)
    return await _select(
        tx,
        f"{_OF_USER} AND ({_ON_PATH} OR ({_ELSEWHERE} AND {_LIVE}))",
        *(actor.user_id, actor.realm, *path, story_id),
    )


async def of_user(tx: Reader, actor: Actor | Owner) -> list[Telling]:
    """Undone ones too."""
    return await _select(tx, _OF_USER, actor.user_id, actor.realm)


async def read_with(tx: Reader, turn: Turn) -> list[Telling]:
    """Those that come from the turn, or from a beat that may hold it."""
    return await _select(
        tx,
        """story_id = ? AND (source_id = ? OR EXISTS (SELECT 1 FROM turns
           WHERE turns.id = tellings.turn_id AND beat = ? AND turns.kind <> 'memory'))""",
        *(turn.story_id, turn.id, turn.beat),
    )


async def make_room(tx: Writer, owner: Owner) -> bool:
    """At the limit, the oldest memory that was never kept gives way."""
    who = (owner.user_id, owner.realm)
    if await tx.value(f"SELECT COUNT(*) FROM memories WHERE {_OF_USER}", *who) < MAX_MEMORIES:
        return True
    oldest = f"SELECT MIN(id) FROM memories WHERE {_OF_USER} AND kept = 0"
    return bool(await tx.run(f"DELETE FROM memories WHERE id = ({oldest})", *who))


async def add(tx: Writer, new: Telling) -> None:
    """Adds a telling, and its memory if this is the first. One that is there adds nothing."""
    await tx.run(
        """INSERT INTO memories (id, realm, user_id, persona_id, kept, pinned)
           VALUES (?, ?, ?, ?, ?, 0) ON CONFLICT DO NOTHING""",
        *(new.memory_id, new.owner.realm, new.owner.user_id, new.owner.persona_id, int(new.kept)),
    )
    await tx.run(
        """INSERT INTO tellings (id, memory_id, character_id, story_id, turn_id, source_id, held,
               audience, replaces_id, at, due_at, kind, feeling, text, situations)
           SELECT ?, ?, ?, ?, ?, ?, 1, ?, (SELECT id FROM memories WHERE id = ?), ?, ?, ?, ?, ?, ?
           WHERE NOT EXISTS (SELECT 1 FROM tellings
                             WHERE memory_id = ? AND character_id = ? AND turn_id IN (?, ?))""",
        *(new_id(), new.memory_id, new.character_id, new.story_id, new.turn_id, new.source_id),
        *(new.audience, new.replaces_id, new.at, new.due_at, new.kind, new.feeling, new.text),
        *(new.situations, new.memory_id, new.character_id, new.turn_id, new.source_id),
    )


async def keep(tx: Writer, memory_id: int) -> None:
    """It then hangs on the post that said it, so another take of a later reply does not lose it.

    Not where the story has a second audience, whose branch may share that post and no more.
    """
    await tx.run("UPDATE memories SET kept = 1 WHERE id = ?", memory_id)
    await tx.run(
        f"""UPDATE tellings SET turn_id = source_id
            WHERE memory_id = ? AND source_id IS NOT NULL AND {_ON_ANY_PATH}
            AND (SELECT kind FROM turns WHERE id = tellings.turn_id) <> 'memory'
            AND NOT EXISTS (SELECT 1 FROM timelines WHERE story_id = tellings.story_id
                            AND timelines.audience <> COALESCE(tellings.audience, 0))""",
        memory_id,
    )


async def set_pinned(tx: Writer, memory_id: int, pinned: bool) -> None:
    await tx.run("UPDATE memories SET pinned = ? WHERE id = ?", int(pinned), memory_id)


async def reword(tx: Writer, memory_id: int, text: str) -> None:
    await drop_situations(tx, memory_id)
    await tx.run("UPDATE tellings SET text = ? WHERE memory_id = ?", text, memory_id)
    await tx.run("UPDATE memories SET reworded = 1 WHERE id = ?", memory_id)


async def reworded(tx: Reader, memory_ids: Sequence[int]) -> set[int]:
    sql = f"SELECT id FROM memories WHERE reworded = 1 AND id IN ({marks(memory_ids)})"
    return {row[0] for row in await tx.all(sql, *memory_ids)}


async def drop_situations(tx: Writer, memory_id: int) -> None:
    """For when the words that they were drawn from change or go."""
    await recall_index.forget_memory(tx, memory_id)
    await tx.run("UPDATE tellings SET situations = '' WHERE memory_id = ?", memory_id)


async def remove(tx: Writer, tellings: Sequence[Telling]) -> None:
    await tx.run_many(
        """DELETE FROM tellings
           WHERE memory_id = ? AND character_id = ? AND COALESCE(turn_id, 0) = ?""",
        [(each.memory_id, each.character_id, each.turn_id or 0) for each in tellings],
    )
    await tx.run_many(
        """DELETE FROM memories
           WHERE id = ? AND NOT EXISTS (SELECT 1 FROM tellings WHERE memory_id = memories.id)""",
        [(each.memory_id,) for each in tellings],
    )


async def tidy(tx: Writer, story_id: int) -> None:
    """Notes which tellings would outlive their turns, and removes those that have not."""
    held = f"CASE WHEN {_ON_ANY_PATH} THEN 1 ELSE 0 END"
    await tx.run(
        f"""UPDATE tellings SET held = {held}
            WHERE story_id = ? AND turn_id IS NOT NULL AND held <> {held}""",
        story_id,
    )
    if lost := await _select(tx, f"story_id = ? AND turn_id IS NULL AND NOT {_LIVE}", story_id):
        await remove(tx, lost)


async def let_go(tx: Writer, story_id: int, going: Container[int]) -> None:
    """Takes tellings off turns that are about to be deleted, while `held` is still true of them."""
    rows = await tx.all("SELECT id, turn_id FROM tellings WHERE story_id = ?", story_id)
    loose = [(row[0],) for row in rows if row[1] in going]
    await tx.run_many("UPDATE tellings SET turn_id = NULL WHERE id = ?", loose)
    await tidy(tx, story_id)


async def cue(tx: Writer, telling: Telling, head: Turn, now: float) -> None:
    await tx.run(
        """INSERT INTO memory_cues (memory_id, story_id, turn_id, character_id, at)
           SELECT memories.id, story_id, turns.id, ?, ? FROM memories, turns
           WHERE memories.id = ? AND turns.id = ? ON CONFLICT DO NOTHING""",
        *(telling.character_id, now, telling.memory_id, head.id),
    )


async def raised(
    tx: Reader, memory_ids: Sequence[int], character_id: int, timeline: Timeline, depth: int
) -> set[int]:
    """Those whose cue was answered: on this path up to `depth`, or on any of another story."""
    rows = await tx.all(
        f"""SELECT memory_id FROM memory_cues cue
            WHERE memory_id IN ({marks(memory_ids)}) AND character_id = ? AND (turn_id IS NULL
            OR EXISTS (SELECT 1 FROM turns reply
                       JOIN timelines ON timelines.story_id = reply.story_id
                       JOIN path ON path.timeline_id = timelines.id AND path.depth = reply.depth
                       WHERE reply.parent_id = cue.turn_id AND path.turn_id = reply.id
                       AND reply.kind = 'reply' AND reply.character_id = cue.character_id
                       AND reply.at >= cue.at
                       AND (cue.story_id <> ? OR (timelines.id = ? AND reply.depth <= ?))))""",
        *(*memory_ids, character_id, timeline.story_id, timeline.id, depth),
    )
    return {row[0] for row in rows}


async def source_message(tx: Reader, telling: Telling) -> tuple[int, int] | None:
    """The place and the id of the post that said it."""
    row = await tx.one(
        """SELECT place_id, COALESCE(repost_id, message_id)
           FROM timelines JOIN inbox ON timeline_id = timelines.id
           WHERE story_id = ? AND turn_id = ? AND place_id IS NOT NULL""",
        *(telling.story_id, telling.source_id),
    )
    return (row[0], row[1]) if row else None


async def stories_with(tx: Reader, actor: Actor, character_ids: Sequence[int]) -> list[int]:
    """The stories that a user may have played in, and in which these characters have spoken."""
    rows = await tx.all(
        f"""SELECT id FROM stories WHERE realm = ? AND id IN (
                SELECT story_id FROM timelines WHERE realm = ? AND (owner_id = ?
                    OR id IN (SELECT timeline_id FROM inbox WHERE author_id = ?)
                    OR id IN (SELECT timeline_id FROM seats WHERE user_id = ?))
                UNION SELECT story_id FROM memories JOIN tellings ON memory_id = memories.id
                    WHERE user_id = ?)
            AND EXISTS (SELECT 1 FROM turns WHERE story_id = stories.id
                        AND turns.character_id IN ({marks(character_ids)}))""",
        *(actor.realm, actor.realm, *[actor.user_id] * 4, *character_ids),
    )
    return [row[0] for row in rows]


async def answers_to(tx: Reader, turn_id: int) -> list[int]:
    """The first run of replies after a turn, on every branch."""
    rows = await tx.all(
        """WITH RECURSIVE later (id, kind) AS (
               SELECT id, kind FROM turns WHERE parent_id = ?
               UNION ALL
               SELECT turns.id, turns.kind FROM later JOIN turns ON turns.parent_id = later.id
               WHERE later.kind <> 'reply' OR (turns.kind = 'reply' AND turns.field = ''))
           SELECT id FROM later WHERE kind = 'reply'""",
        turn_id,
    )
    return [row[0] for row in rows]


# What players have decided about their memories. None of it is ever rewound.


async def mode(tx: Reader, realm: Realm, user_id: int) -> MemoryMode:
    chosen: MemoryMode | None = await tx.value(
        "SELECT mode FROM memory_modes WHERE user_id = ? AND realm = ?", user_id, realm
    )
    return chosen or "ask"


async def set_mode(tx: Writer, realm: Realm, user_id: int, chosen: MemoryMode) -> None:
    await tx.run(
        """INSERT INTO memory_modes (user_id, realm, mode)
           VALUES (?, ?, ?)
           ON CONFLICT (user_id, realm) DO UPDATE SET mode = excluded.mode""",
        *(user_id, realm, chosen),
    )


async def consents(tx: Reader, timeline: Timeline, user_id: int) -> bool:
    return timeline.place is not None and bool(
        await tx.value(
            "SELECT 1 FROM memory_consents WHERE timeline_id = ? AND user_id = ? AND audience = ?",
            *(timeline.id, user_id, timeline.place.audience),
        )
    )


async def set_consent(tx: Writer, timeline: Timeline, user_id: int, given: bool) -> None:
    who = (timeline.id, user_id)
    await tx.run("DELETE FROM memory_consents WHERE timeline_id = ? AND user_id = ?", *who)
    if given and timeline.place:
        await tx.run(
            "INSERT INTO memory_consents (timeline_id, user_id, audience) VALUES (?, ?, ?)",
            *who,
            timeline.place.audience,
        )


async def dismiss(tx: Writer, owner: Owner, character_id: int, hashes: Iterable[str]) -> None:
    await tx.run_many(
        """INSERT INTO dismissals (user_id, realm, persona_id, character_id, mark)
           VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING""",
        [(owner.user_id, owner.realm, owner.persona_id, character_id, each) for each in hashes],
    )


async def is_dismissed(tx: Reader, owner: Owner, character_id: int, hashes: Sequence[str]) -> bool:
    return bool(
        await tx.value(
            f"""SELECT 1 FROM dismissals WHERE user_id = ? AND realm = ? AND persona_id = ?
                AND character_id = ? AND mark IN ({marks(hashes)}) LIMIT 1""",
            *(owner.user_id, owner.realm, owner.persona_id, character_id, *hashes),
        )
    )
