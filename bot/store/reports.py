"""Reported messages. They refer to turns, and copy no story text."""

import time
from collections.abc import Iterable

from bot.domain.realms import Realm
from bot.domain.reports import THE_BOT, Decision, Report, Ruling, Shown
from bot.store.db.interface import Reader, Row, Writer

# Blocking a user does not settle a report that a story is still stopped for.
_OPEN = """(NOT EXISTS (SELECT 1 FROM report_decisions WHERE report_id = reports.id)
            OR id IN (SELECT report_id FROM stops))"""
_SELECT = """SELECT reports.*, (SELECT owner_id FROM entries WHERE entries.id = character_id
                                AND entries.realm LIKE 'server:%') AS maker_id FROM reports"""


def _from_row(row: Row, rulings: tuple[Ruling, ...] = ()) -> Report:
    posted = row["posted_channel_id"], row["posted_message_id"]
    return Report(
        id=row["id"],
        realm=row["realm"],
        user_id=row["user_id"],
        at=row["at"],
        reason=row["reason"],
        shown=Shown(row["place_id"], row["message_id"], bool(row["ours"]), row["webhook_id"]),
        turn_id=row["turn_id"],
        accused_id=row["accused_id"],
        character_id=row["character_id"],
        posted=Shown(*posted, ours=True) if all(posted) else None,
        rulings=rulings,
        undeleted=bool(row["undeleted"]),
        maker_id=row["maker_id"],
    )


async def add(tx: Writer, report: Report, quoted_users: Iterable[int]) -> None:
    shown = report.shown
    await tx.run(
        """INSERT INTO reports (id, realm, user_id, at, reason, place_id, message_id, ours,
                                webhook_id, turn_id, accused_id, character_id)
           VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
        *(report.id, report.realm, report.user_id, report.at, report.reason),
        *(shown.place_id, shown.message_id, int(shown.ours), shown.webhook_id),
        *(report.turn_id, report.accused_id, report.character_id),
    )
    await tx.run_many(
        "INSERT INTO report_quotes (report_id, user_id) VALUES (?, ?)",
        [(report.id, user_id) for user_id in set(quoted_users)],
    )


async def get(tx: Reader, report_id: int) -> Report | None:
    row = await tx.one(f"{_SELECT} WHERE id = ?", report_id)
    made = await tx.all(
        "SELECT decision, user_id, at FROM report_decisions WHERE report_id = ? ORDER BY at",
        report_id,
    )
    rulings = tuple(Ruling(Decision(each[0]), each[1], each[2]) for each in made)
    return None if row is None else _from_row(row, rulings)


async def waiting(tx: Reader, realm: Realm, *, with_dms: bool = False) -> list[Report]:
    """Oldest first."""
    dms = "OR SUBSTR(realm, 1, 3) = 'dm:'" if with_dms else ""
    rows = await tx.all(f"{_SELECT} WHERE (realm = ? {dms}) AND {_OPEN} ORDER BY id", realm)
    return [_from_row(row) for row in rows]


async def unposted(tx: Reader) -> list[Report]:
    """The open ones that the bot has made, and has yet to put before the moderators."""
    rows = await tx.all(
        f"""{_SELECT} WHERE user_id = ? AND posted_message_id IS NULL AND {_OPEN}
            ORDER BY id""",
        THE_BOT,
    )
    return [_from_row(row) for row in rows]


async def reporters(tx: Reader, message_id: int, turn_id: int | None) -> list[int]:
    """One message can show several takes in turn, and each can be reported."""
    rows = await tx.all(
        "SELECT user_id FROM reports WHERE message_id = ? AND COALESCE(turn_id, ?) = ?",
        *(message_id, turn_id or 0, turn_id or 0),
    )
    return [row[0] for row in rows]


async def count_since(tx: Reader, realm: Realm, user_id: int, since: float) -> int:
    count: int = await tx.value(
        "SELECT COUNT(*) FROM reports WHERE user_id = ? AND at > ? AND realm = ?",
        *(user_id, since, realm),
    )
    return count


async def set_posted(tx: Writer, report_id: int, channel_id: int, message_id: int) -> None:
    await tx.run(
        "UPDATE reports SET posted_channel_id = ?, posted_message_id = ? WHERE id = ?",
        *(channel_id, message_id, report_id),
    )


async def is_copy(tx: Reader, message_id: int) -> bool:
    return bool(await tx.value("SELECT 1 FROM reports WHERE posted_message_id = ?", message_id))


async def set_undeleted(tx: Writer, report_id: int) -> None:
    await tx.run("UPDATE reports SET undeleted = 1 WHERE id = ?", report_id)


async def decide(tx: Writer, report_id: int, decision: Decision, user_id: int) -> None:
    await tx.run(
        "INSERT INTO report_decisions (report_id, decision, user_id, at) VALUES (?, ?, ?, ?)",
        *(report_id, decision.value, user_id, time.time()),
    )


async def was_removed(tx: Reader, message_id: int, repost_id: int | None) -> bool:
    return bool(
        await tx.value(
            """SELECT 1 FROM reports JOIN report_decisions ON report_id = reports.id
               WHERE message_id IN (?, ?) AND decision = ?""",
            *(message_id, repost_id or message_id, Decision.REMOVE.value),
        )
    )


async def copies(tx: Reader, turn_id: int, story_id: int) -> list[Shown]:
    """Every message that shows a character's turn, on any branch that has a place."""
    rows = await tx.all(
        """SELECT place_id, message_id, webhook_id FROM timelines
           JOIN posts ON posts.timeline_id = timelines.id
           WHERE story_id = ? AND turn_id = ? AND place_id IS NOT NULL""",
        *(story_id, turn_id),
    )
    return [Shown(row[0], row[1], True, row[2]) for row in rows]
