"""Making a report. Anyone may, blocked or not."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from bot.domain.base import new_id
from bot.domain.messages_posted import check_length
from bot.domain.realms import Actor, Realm
from bot.domain.reports import MAX_REASON, THE_BOT, Report, Shown
from bot.domain.safety.filter import Topic
from bot.domain.state_readings import Beat, Label
from bot.domain.turns import Kind
from bot.engine.moderation.reports_cases import (
    Case,
    ancestors,
    case_of,
    context,
    prompter,
    turn_shown,
)
from bot.errors import Refusal
from bot.store import editors, inbox, messages, realms, reports, stops, timelines, turns
from bot.store.db.interface import Database, Reader, Writer

PER_HOUR = 10
PER_MESSAGE = 3
MAX_OPEN_PER_USER = 20
MAX_OPEN = 500

_FOUND = {
    Topic.MINORS: "sexual content together with a minor",
    Topic.REAL_PERSON: "sexual content about a real person",
    Topic.SELF_HARM: "encouragement of self-harm",
}


@dataclass(frozen=True)
class Filed:
    case: Case
    channel_id: int | None  # where it is to be posted


class Reporting:
    def __init__(self, db: Database, operator_channel: int | None) -> None:
        self._db = db
        self._operator_channel = operator_channel

    def has_readers(self, actor: Actor) -> bool:
        """A server always has its admins. A DM has only the operator's channel."""
        return self._moderated(actor.realm)

    def _moderated(self, realm: Realm) -> bool:
        has_channel = realm.startswith("dm:") and self._operator_channel is not None
        return has_channel or realm.startswith("server:")

    async def check(self, actor: Actor, message_id: int) -> None:
        """Lets a surface refuse before it asks for a reason."""
        async with self._db.read() as tx:
            await self._require_room(tx, actor, message_id)

    async def file(self, actor: Actor, shown: Shown, author_id: int | None, reason: str) -> Filed:
        """`author_id` is the person whom the surface shows as the message's writer, if any."""
        reason = check_length(reason, MAX_REASON)
        async with self._db.write() as tx:
            await self._require_room(tx, actor, shown.message_id)
            turn_id = await turn_shown(tx, shown.message_id)
            turn = await turns.get(tx, turn_id) if turn_id else None
            earlier = await ancestors(tx, turn) if turn else []
            as_character = turn and (turn.by_character or turn.kind is Kind.PICTURE)
            character_id = turn.character_id if turn and as_character else None
            if letter := await inbox.get(tx, shown.message_id):
                author_id = letter.author_id  # a proxy bot's repost hides them
            elif turn:
                author_id = turn.author_id if turn.kind is Kind.PICTURE else prompter(earlier)
            elif draft := await messages.get(tx, shown.message_id):
                timeline = await timelines.get(tx, draft.timeline_id)
                head = await turns.get(tx, timeline.head_id)
                earlier = [head, *await ancestors(tx, head)]
                author_id = prompter(earlier)
            report = Report(
                *(new_id(), actor.realm, actor.user_id, time.time(), reason),
                *(shown, turn_id, author_id, character_id),
            )
            case = Case(report, turn, context(earlier))
            await _add(tx, case)
            return Filed(case, await self._channel_for(tx, report))

    async def file_label(self, tx: Writer, beat: Beat, label: Label, user_id: int) -> int | None:
        """Returns the report's id. Nothing is filed where nobody would read it."""
        timeline, turn = beat.timeline, label.turn
        if not self._moderated(timeline.realm):
            return None
        reason = (
            f"A model read this as {_FOUND[label.topic]}, and may be wrong. "
            "The story is stopped until you press Dismiss or Remove."
        )
        shown = await stops.message_of(tx, timeline, turn)
        report = Report(
            *(new_id(), timeline.realm, THE_BOT, time.time(), reason),
            *(shown, turn.id, user_id, turn.character_id if turn.by_character else None),
        )
        await _add(tx, await case_of(tx, report))
        await stops.note_reported(tx, report.id, beat.turns)
        return report.id

    async def unposted(self, owns: Callable[[Realm], bool]) -> list[tuple[int, Case]]:
        """The reports of labels that have yet to be posted, each with its channel."""
        async with self._db.read() as tx:
            return [
                (channel_id, await case_of(tx, report))
                for report in await reports.unposted(tx)
                if owns(report.realm) and (channel_id := await self._channel_for(tx, report))
            ]

    async def _channel_for(self, tx: Reader, report: Report) -> int | None:
        if report.from_dm:
            return self._operator_channel
        return (await realms.settings(tx, report.realm)).report_channel_id

    async def posted(self, report: Report, channel_id: int, message_id: int) -> None:
        async with self._db.write() as tx:
            await reports.set_posted(tx, report.id, channel_id, message_id)

    async def _require_room(self, tx: Reader, actor: Actor, message_id: int) -> None:
        if not self.has_readers(actor):
            raise Refusal("Nobody reads reports from DMs. Write to whoever runs me.")
        if await reports.is_copy(tx, message_id):  # erasure could not follow a copy of a copy
            raise Refusal("That is itself a report. Settle it with its buttons.")
        reporters = await reports.reporters(tx, message_id, await turn_shown(tx, message_id))
        if actor.user_id in reporters:
            raise Refusal("You have already reported that message. Once is enough.")
        if len(reporters) >= PER_MESSAGE:
            raise Refusal("Several people have already reported that message. Thank you.")
        urgent = "If this cannot wait, tell a moderator, or use Discord's own Report Message."
        since = time.time() - 3600
        if await reports.count_since(tx, actor.realm, actor.user_id, since) >= PER_HOUR:
            raise Refusal(f"You have made {PER_HOUR} reports in the last hour. {urgent}")
        waiting = await reports.waiting(tx, actor.realm)
        if sum(each.user_id == actor.user_id for each in waiting) >= MAX_OPEN_PER_USER:
            raise Refusal(f"{MAX_OPEN_PER_USER} of your reports are still waiting. {urgent}")
        if sum(not each.automatic for each in waiting) >= MAX_OPEN:
            raise Refusal(f"{MAX_OPEN} reports are waiting here, which is the most. {urgent}")


async def _add(tx: Writer, case: Case) -> None:
    report = case.report
    quoted = [report.user_id, report.accused_id, *(each.author_id for each in case.before)]
    quoted += await editors.of_turns(tx, [each.id for each in case.before])
    await reports.add(tx, report, filter(None, quoted))
