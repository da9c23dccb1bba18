"""Players' reactions to what characters said, and the characters' own to players' posts."""

from dataclasses import dataclass

from bot.domain.reactions import Reaction
from bot.domain.timelines import Timeline
from bot.domain.turns import Turn
from bot.store.db.interface import Reader, Writer

KEPT = 20  # for each timeline, since only the latest are ever told


async def add(tx: Writer, timeline_id: int, message_id: int, reaction: Reaction) -> None:
    await tx.run(
        """INSERT INTO reactions
           (timeline_id, message_id, turn_id, user_id, emoji, at, piece, pieces)
           VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING""",
        *(timeline_id, message_id, reaction.turn_id, reaction.user_id, reaction.emoji),
        *(reaction.at, reaction.piece, reaction.pieces),
    )
    await tx.run(
        """DELETE FROM reactions WHERE timeline_id = ? AND at <=
           (SELECT at FROM reactions WHERE timeline_id = ? ORDER BY at DESC LIMIT 1 OFFSET ?)""",
        *(timeline_id, timeline_id, KEPT),
    )


async def any_on(tx: Reader, message_id: int) -> bool:
    return bool(await tx.value("SELECT 1 FROM reactions WHERE message_id = ? LIMIT 1", message_id))


async def remove(tx: Writer, message_id: int, user_id: int | None, emoji: str | None) -> int:
    """None is any. Returns how many there were."""
    return await tx.run(
        """DELETE FROM reactions WHERE message_id = ?
           AND user_id = COALESCE(?, user_id) AND emoji = COALESCE(?, emoji)""",
        *(message_id, user_id, emoji),
    )


async def of_timeline(tx: Reader, timeline_id: int) -> list[Reaction]:
    """Oldest first. Their turns may have been taken back."""
    rows = await tx.all(
        """SELECT turn_id, user_id, emoji, at, piece, pieces FROM reactions
           WHERE timeline_id = ? ORDER BY at""",
        timeline_id,
    )
    return [Reaction(*(row[n] for n in range(6))) for row in rows]


# A character's own stands in the inbox, beside the message that bears it.


@dataclass(frozen=True)
class OwnReaction:
    turn_id: int
    post_id: int
    message_id: int
    emoji: str


_SHOWN_BY = "CASE WHEN removed = 1 THEN COALESCE(repost_id, message_id) ELSE message_id END"
_OWN = f"SELECT reaction_id, turn_id, {_SHOWN_BY}, reaction FROM inbox"


async def message_of(tx: Reader, timeline: Timeline, post: Turn) -> int | None:
    """The one that shows a post, if that stands where the story is now."""
    if post.id < timeline.placed_at:
        return None
    found: int | None = await tx.value(
        f"SELECT {_SHOWN_BY} FROM inbox WHERE turn_id = ? AND timeline_id = ?", post.id, timeline.id
    )
    return found


async def note_own(tx: Writer, turn: Turn) -> None:
    await tx.run(
        "UPDATE inbox SET reaction_id = ?, reaction = ? WHERE turn_id = ?",
        *(turn.id, turn.text, turn.parent_id),
    )


async def own(tx: Reader, timeline: Timeline, turn: Turn) -> list[OwnReaction]:
    rows = await tx.all(
        f"{_OWN} WHERE turn_id = ? AND reaction_id = ? AND timeline_id = ?",
        *(turn.parent_id, turn.id, timeline.id),
    )
    return [OwnReaction(row[0], row[1], row[2], row[3]) for row in rows]


async def own_off_path(tx: Reader, timeline: Timeline) -> list[OwnReaction]:
    """The latest of those whose turns have been taken back."""
    rows = await tx.all(
        f"""{_OWN} WHERE timeline_id = ? AND reaction_id > ? AND NOT EXISTS
            (SELECT 1 FROM turns JOIN path ON path.depth = turns.depth AND path.turn_id = turns.id
             WHERE turns.id = inbox.reaction_id AND path.timeline_id = inbox.timeline_id)
            ORDER BY reaction_id DESC LIMIT 3""",
        *(timeline.id, timeline.placed_at),
    )
    return [OwnReaction(row[0], row[1], row[2], row[3]) for row in rows]


async def forget_own(tx: Writer, post_id: int | None, turn_id: int) -> None:
    await tx.run(
        "UPDATE inbox SET reaction_id = NULL, reaction = '' WHERE turn_id = ? AND reaction_id = ?",
        *(post_id, turn_id),
    )
