"""A report together with the words that it concerns, read afresh from the story."""

from dataclasses import dataclass

from bot.domain.reports import Report
from bot.domain.turns import Kind, Turn
from bot.store import inbox, messages, turns
from bot.store.db.interface import Reader

CONTEXT = 4  # turns
LONGEST_WALK = 40


@dataclass(frozen=True)
class Case:
    report: Report
    turn: Turn | None  # None: the message is no part of a story, or that is deleted
    before: list[Turn]  # oldest first


async def turn_shown(tx: Reader, message_id: int) -> int | None:
    found = await messages.get(tx, message_id) or await inbox.get(tx, message_id)
    return found.turn_id if found else None


async def turn_of(tx: Reader, report: Report) -> Turn | None:
    """A draft or a waiting post may have become a turn since it was reported."""
    turn_id = report.turn_id or await turn_shown(tx, report.shown.message_id)
    return next(iter(await turns.get_many(tx, [turn_id] if turn_id else [])), None)


async def case_of(tx: Reader, report: Report) -> Case:
    turn = await turn_of(tx, report)
    return Case(report, turn, context(await ancestors(tx, turn)) if turn else [])


async def ancestors(tx: Reader, turn: Turn) -> list[Turn]:
    """Nearest first. By parents, since the turn may have left every path."""
    found: list[Turn] = []
    while turn.parent_id and len(found) < LONGEST_WALK:
        found.append(turn := await turns.get(tx, turn.parent_id))
    return found


def context(earlier: list[Turn]) -> list[Turn]:
    worded = [each for each in earlier if each.spoken and (each.text or each.direction)]
    return worded[:CONTEXT][::-1]


def prompter(earlier: list[Turn]) -> int | None:
    return next((each.author_id for each in earlier if each.kind is Kind.POST), None)
