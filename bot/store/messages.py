"""Which Discord messages show which turns."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.store.db.interface import Reader, Writer, marks


@dataclass(frozen=True)
class ShownMessage:
    message_id: int
    webhook_id: int | None
    timeline_id: int
    turn_id: int | None = None  # None: a partial reply
    has_buttons: bool = False
    recording: bool = False  # it plays the turn aloud, and shows none of its words
    pieces: int = 0  # in a chat, how many messages the turn takes


async def _select(tx: Reader, condition: str, *values: object) -> list[ShownMessage]:
    rows = await tx.all(
        f"""SELECT message_id, webhook_id, timeline_id, turn_id, has_buttons, recording, pieces
            FROM posts WHERE {condition} ORDER BY message_id""",
        *values,
    )
    return [
        ShownMessage(row[0], row[1], row[2], row[3], bool(row[4]), bool(row[5]), row[6])
        for row in rows
    ]


async def get(tx: Reader, message_id: int) -> ShownMessage | None:
    return next(iter(await _select(tx, "message_id = ?", message_id)), None)


async def of_turn(tx: Reader, timeline_id: int, turn_id: int) -> list[ShownMessage]:
    """Leaves out copies above a cut, which are no longer part of the story as it reads."""
    condition = "timeline_id = ? AND turn_id = ? AND above_cut = 0 AND recording = 0"
    return await _select(tx, condition, timeline_id, turn_id)


async def recordings(tx: Reader, timeline_id: int, turn_id: int) -> list[ShownMessage]:
    condition = "timeline_id = ? AND turn_id = ? AND recording = 1"
    return await _select(tx, condition, timeline_id, turn_id)


async def partial_replies(tx: Reader, timeline_id: int) -> list[ShownMessage]:
    return await _select(tx, "timeline_id = ? AND turn_id IS NULL", timeline_id)


async def live_partial_replies(tx: Reader) -> list[ShownMessage]:
    """The partial replies that the bot has not itself begun to delete."""
    return await _select(tx, "turn_id IS NULL AND live = 1")


async def live_partial_reply(tx: Reader, message_id: int) -> ShownMessage | None:
    return next(iter(await _select(tx, "message_id = ? AND live = 1", message_id)), None)


async def between(tx: Reader, timeline_id: int, first_id: int, last_id: int) -> list[ShownMessage]:
    """Those that show a turn."""
    condition = "message_id BETWEEN ? AND ? AND timeline_id = ? AND turn_id IS NOT NULL"
    return await _select(tx, condition, first_id, last_id, timeline_id)


async def with_buttons(tx: Reader, timeline_id: int) -> list[ShownMessage]:
    return await _select(tx, "timeline_id = ? AND has_buttons = 1", timeline_id)


async def with_stale_buttons(tx: Reader, timeline_id: int) -> list[ShownMessage]:
    return await _select(tx, "timeline_id = ? AND stale_buttons = 1", timeline_id)


async def off_path(tx: Reader, timeline_id: int) -> list[ShownMessage]:
    """Those that still show a turn that has been taken back."""
    condition = """timeline_id = ? AND above_cut = 0 AND turn_id IS NOT NULL AND NOT EXISTS
        (SELECT 1 FROM turns JOIN path ON path.depth = turns.depth AND path.turn_id = turns.id
         WHERE turns.id = posts.turn_id AND path.timeline_id = posts.timeline_id)"""
    return await _select(tx, condition, timeline_id)


async def untidy(tx: Reader) -> set[int]:
    """The timelines that have a partial reply, or buttons to take off."""
    rows = await tx.all("SELECT timeline_id FROM posts WHERE turn_id IS NULL OR stale_buttons = 1")
    return {row[0] for row in rows}


async def known(tx: Reader, ids: Sequence[int]) -> set[int]:
    """Those of the messages that are on record, as posts or as title cards."""
    rows = await tx.all(
        f"""SELECT message_id FROM posts WHERE message_id IN ({marks(ids)})
            UNION SELECT message_id FROM shown_pictures WHERE message_id IN ({marks(ids)})""",
        *ids,
        *ids,
    )
    return {row[0] for row in rows}


async def save(tx: Writer, posts: Sequence[ShownMessage]) -> None:
    await tx.run_many(
        """INSERT INTO posts
           (message_id, webhook_id, timeline_id, turn_id, has_buttons, recording, pieces)
           VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (message_id)
           DO UPDATE SET turn_id = excluded.turn_id, has_buttons = excluded.has_buttons,
                         pieces = excluded.pieces, stale_buttons = 0, live = 0""",
        [
            (
                p.message_id,
                p.webhook_id,
                p.timeline_id,
                p.turn_id,
                int(p.has_buttons),
                int(p.recording),
                p.pieces,
            )
            for p in posts
        ],
    )


async def save_partial_reply(tx: Writer, post: ShownMessage) -> None:
    await tx.run(
        """INSERT INTO posts (message_id, webhook_id, timeline_id, has_buttons, live)
           VALUES (?, ?, ?, 0, 1) ON CONFLICT DO NOTHING""",
        *(post.message_id, post.webhook_id, post.timeline_id),
    )


async def condemn(tx: Writer, posts: Sequence[ShownMessage]) -> None:
    """Parts them from their turns: deleting them blanks none, and a crash does not spare them."""
    await tx.run_many(
        """UPDATE posts SET turn_id = NULL, has_buttons = 0, recording = 0, live = 0
           WHERE message_id = ?""",
        [(post.message_id,) for post in posts],
    )


async def set_buttons_stale(tx: Writer, posts: Sequence[ShownMessage]) -> None:
    await tx.run_many(
        "UPDATE posts SET has_buttons = 0, stale_buttons = 1 WHERE message_id = ?",
        [(post.message_id,) for post in posts],
    )


async def buttons_cleared(tx: Writer, post: ShownMessage) -> None:
    await tx.run("UPDATE posts SET stale_buttons = 0 WHERE message_id = ?", post.message_id)


async def forget(tx: Writer, posts: Sequence[ShownMessage]) -> None:
    ids = [post.message_id for post in posts]
    await tx.run(f"DELETE FROM posts WHERE message_id IN ({marks(ids)})", *ids)


async def hand_over(tx: Writer, timeline_id: int, old_id: int, new_id: int) -> None:
    """What showed a turn now stands for its copy."""
    await tx.run(
        "UPDATE posts SET turn_id = ? WHERE timeline_id = ? AND turn_id = ?",
        *(new_id, timeline_id, old_id),
    )


async def cut(tx: Writer, timeline_id: int) -> None:
    await tx.run(
        "UPDATE posts SET above_cut = 1 WHERE timeline_id = ? AND above_cut = 0", timeline_id
    )


async def picture_urls(tx: Reader, timeline_id: int) -> dict[str, str]:
    rows = await tx.all(
        "SELECT picture, url FROM shown_pictures WHERE timeline_id = ?", timeline_id
    )
    return {row[0]: row[1] for row in rows}


async def pictures_named(tx: Reader, timeline_id: int, prefix: str) -> set[int]:
    """The messages that hold those whose names begin so."""
    rows = await tx.all(
        "SELECT picture, message_id FROM shown_pictures WHERE timeline_id = ?", timeline_id
    )
    return {row[1] for row in rows if row[0].startswith(prefix)}


async def save_picture(
    tx: Writer, timeline_id: int, picture: str, message_id: int, url: str
) -> None:
    await tx.run(
        """INSERT INTO shown_pictures (timeline_id, picture, message_id, url)
           VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING""",
        *(timeline_id, picture, message_id, url),
    )


async def forget_picture(tx: Writer, message_id: int) -> None:
    await tx.run("DELETE FROM shown_pictures WHERE message_id = ?", message_id)


async def shows_picture(tx: Reader, message_id: int) -> bool:
    return bool(await tx.value("SELECT 1 FROM shown_pictures WHERE message_id = ?", message_id))
